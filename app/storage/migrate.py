"""Brings the database's tables up to date."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from filelock import FileLock
from sqlalchemy import Engine


def migrate(engine: Engine) -> None:
    """Safe when several processes start together, and when one of them is killed halfway."""
    file = Path(str(engine.url.database))
    file.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{file}.lock"), engine.connect() as connection:
        connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        connection.exec_driver_sql("BEGIN IMMEDIATE")  # sqlite3 opens no transaction for DDL by itself
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", "migrations:.")
        command.upgrade(config, "head")
        connection.commit()
