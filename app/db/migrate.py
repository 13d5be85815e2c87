"""Brings the database's tables up to date."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from filelock import FileLock
from sqlalchemy import Connection, Engine, func, select

ADVISORY_LOCK = int.from_bytes(b"svmd")


class MigrationError(Exception):
    pass


def migrate(engine: Engine) -> None:
    """Safe when several processes start together, and when one of them is killed halfway."""
    lock = _lock_sqlite if engine.dialect.name == "sqlite" else _lock_postgres
    with lock(engine) as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", "svmd.migrations:.")
        try:
            command.upgrade(config, "head")
        except CommandError as error:
            raise MigrationError(str(error)) from error
        connection.commit()


@contextmanager
def _lock_sqlite(engine: Engine) -> Iterator[Connection]:
    file = Path(str(engine.url.database))
    file.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{file}.lock"), engine.connect() as connection:
        connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        connection.exec_driver_sql("BEGIN IMMEDIATE")  # sqlite3 opens no transaction for DDL by itself
        yield connection


@contextmanager
def _lock_postgres(engine: Engine) -> Iterator[Connection]:
    with engine.connect() as connection:
        connection.execute(select(func.pg_advisory_xact_lock(ADVISORY_LOCK)))
        yield connection
