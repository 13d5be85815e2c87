"""The connection to the database, and the conventions of its tables."""

import secrets
import sqlite3
import time
from datetime import UTC, datetime

from sqlalchemy import DateTime, Dialect, Engine, MetaData, TypeDecorator, create_engine, event

metadata = MetaData(
    naming_convention={"pk": "pk_%(table_name)s", "uq": "uq_%(table_name)s_%(column_0_N_name)s"}
)


class UtcTime(TypeDecorator[datetime]):
    """SQLite drops the time zone, so it is put back on reading."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def now() -> datetime:
    return datetime.now(UTC)


def new_id() -> str:
    """Ids sort by age. They begin with a digit, which no model's name may."""
    return f"{time.time_ns() // 1000:016x}{secrets.token_hex(8)}"


def connect(url: str) -> Engine:
    # IMMEDIATE makes a writer wait its turn, where a deferred one could fail halfway through.
    engine = create_engine(
        url,
        connect_args={"timeout": 30, "isolation_level": "IMMEDIATE"},
        max_overflow=-1,
        hide_parameters=True,
    )

    @event.listens_for(engine, "connect")
    def bound_the_log(connection: sqlite3.Connection, _: object) -> None:
        connection.execute("PRAGMA journal_size_limit = 67108864")

    return engine
