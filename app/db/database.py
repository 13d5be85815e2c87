"""The connection to the database, and the conventions of its tables."""

import secrets
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import TypeVar

from sqlalchemy import (
    Connection,
    DateTime,
    Dialect,
    Engine,
    MetaData,
    TypeDecorator,
    create_engine,
    event,
    exc,
    func,
    make_url,
    select,
)

from svmd.app.db import postgres
from svmd.app.db.failures import cause

SQLITE_CANNOT_GROW = ("SQLITE_FULL", "SQLITE_IOERR_WRITE")

Result = TypeVar("Result")

metadata = MetaData(
    naming_convention={"pk": "pk_%(table_name)s", "uq": "uq_%(table_name)s_%(column_0_N_name)s"}
)


class UtcTime(TypeDecorator[datetime]):
    """Stored without a time zone, which SQLite would drop and Postgres would convert."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def now(connection: Connection) -> datetime:
    """The time by the database's clock, since the clocks of the nodes may disagree."""
    if connection.dialect.name == "sqlite":  # all nodes on a SQLite file run on one host
        return datetime.now(UTC)
    moment: datetime = connection.execute(select(func.clock_timestamp())).scalar_one()
    return moment.astimezone(UTC)


def new_id(connection: Connection) -> str:
    """Ids sort by creation time. They begin with a digit, so they never collide with a model's name."""
    return f"{round(now(connection).timestamp() * 1e6):016x}{secrets.token_hex(8)}"


def connect(url: str) -> Engine:
    if not url.startswith("sqlite"):
        return postgres.connect(make_url(url).set(drivername="postgresql+psycopg"))
    # An IMMEDIATE transaction waits for the write lock. A deferred one could fail halfway through.
    engine = create_engine(
        url,
        connect_args={"timeout": 30, "isolation_level": "IMMEDIATE"},
        max_overflow=-1,
        hide_parameters=True,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        connection.execute("PRAGMA journal_size_limit = 67108864")
        connection.execute("PRAGMA foreign_keys = ON")

    return engine


def commit(engine: Engine, change: Callable[..., Result], *arguments: object) -> Result:
    """Calls `change(connection, *arguments)` in a new transaction."""
    with making_room(engine), engine.begin() as connection:
        return change(connection, *arguments)


@contextmanager
def making_room(engine: Engine) -> Iterator[None]:
    """If a write fails because SQLite's files cannot grow, frees what it can for the next one."""
    try:
        yield
    except exc.OperationalError as error:
        if getattr(cause(error), "sqlite_errorname", None) in SQLITE_CANNOT_GROW:
            _empty_write_ahead_log(engine)
        raise


def _empty_write_ahead_log(engine: Engine) -> None:
    """SQLite does this only after a commit, so a log that has no room for one would block all writes."""
    with suppress(exc.OperationalError), engine.connect() as connection:
        connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
