"""Brings the database's tables up to date."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from filelock import FileLock
from sqlalchemy import Connection, Engine, func, inspect, select

ADVISORY_LOCK = int.from_bytes(b"svmd")

logger = logging.getLogger(__name__)


class MigrationError(Exception):
    """svmd cannot use this database. The message says why, and what to do."""


def migrate(engine: Engine) -> None:
    """Safe when several processes start together, and when one of them is killed halfway."""
    lock = _lock_sqlite if engine.dialect.name == "sqlite" else _lock_postgres
    with lock(engine) as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", "svmd.migrations:.")
        try:
            command.upgrade(config, "head")
        except CommandError as error:
            raise MigrationError(f"a newer svmd may have written it: {error}.") from error
        connection.commit()


@contextmanager
def _lock_sqlite(engine: Engine) -> Iterator[Connection]:
    file = Path(str(engine.url.database))
    file.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{file}.lock"), engine.connect() as connection:
        _check_not_foreign(connection)  # before changing the file's mode
        connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        connection.exec_driver_sql("BEGIN IMMEDIATE")  # sqlite3 opens no transaction for DDL by itself
        yield connection


@contextmanager
def _lock_postgres(engine: Engine) -> Iterator[Connection]:
    with engine.connect() as connection:
        connection.execute(select(func.pg_advisory_xact_lock(ADVISORY_LOCK)))
        _check_not_foreign(connection)
        _check_encoding(connection)
        yield connection


def _has_our_tables(connection: Connection) -> bool:
    return all(map(inspect(connection).has_table, ("catalogue", "chunks")))


def _check_not_foreign(connection: Connection) -> None:
    if inspect(connection).has_table("alembic_version") and not _has_our_tables(connection):
        raise MigrationError(
            "its table alembic_version belongs to another program. Give svmd a database of its own."
        )


def _check_encoding(connection: Connection) -> None:
    """svmd 0.1.0 accepted any encoding, so a database that is already in use only gets a warning."""
    if (encoding := connection.scalar(select(func.current_setting("server_encoding")))) == "UTF8":
        return
    reason = f"its encoding is {encoding}, and svmd needs UTF8 to store any name"
    remedy = "createdb --encoding=UTF8 --template=template0"
    if not _has_our_tables(connection):
        raise MigrationError(f"{reason}. Create a database with `{remedy}`.")
    logger.warning("Dump this database, and restore it into one made by `%s`: %s.", remedy, reason)
