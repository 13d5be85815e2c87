"""Brings the database's tables up to date."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from alembic import command
from alembic.config import Config
from filelock import FileLock
from sqlalchemy import Connection, Engine, func, select

ADVISORY_LOCK = int.from_bytes(b"svmd")


def migrate(engine: Engine) -> None:
    """Safe when several processes start together, and when one of them is killed halfway."""
    alone = _alone_on_sqlite if engine.dialect.name == "sqlite" else _alone_on_postgres
    with alone(engine) as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", "migrations:.")
        command.upgrade(config, "head")
        connection.commit()


@contextmanager
def _alone_on_sqlite(engine: Engine) -> Iterator[Connection]:
    file = Path(str(engine.url.database))
    file.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{file}.lock"), engine.connect() as connection:
        connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        connection.exec_driver_sql("BEGIN IMMEDIATE")  # sqlite3 opens no transaction for DDL by itself
        yield connection


@contextmanager
def _alone_on_postgres(engine: Engine) -> Iterator[Connection]:
    with engine.connect() as connection:
        connection.execute(select(func.pg_advisory_xact_lock(ADVISORY_LOCK)))
        yield connection
