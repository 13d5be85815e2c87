"""Brings the database's tables up to date."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from sqlalchemy import Connection, Engine, func, inspect, select

from svmd import migrations

ADVISORY_LOCK = int.from_bytes(b"svmd")


class MigrationError(Exception):
    pass


def migrate(engine: Engine) -> None:
    """Safe when several processes start together, and when one of them is killed halfway."""
    alone = _alone_on_sqlite if engine.dialect.name == "sqlite" else _alone_on_postgres
    with alone(engine) as connection:
        if not _is_current(connection):
            _upgrade(connection)
        connection.commit()


def _is_current(connection: Connection) -> bool:
    """Spares most starts the loading of Alembic. A file's name begins with its revision."""
    if not inspect(connection).has_table("alembic_version"):
        return False
    files = Path(migrations.__file__).with_name("versions").glob("[0-9]*.py")
    newest = max(file.name.partition("_")[0] for file in files)
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar() == newest


def _upgrade(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "svmd.migrations:.")
    try:
        command.upgrade(config, "head")
    except CommandError as error:
        raise MigrationError(str(error)) from error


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
