"""Limits the threads and connections of requests that write, so that waiting writers never starve reads."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from anyio import CapacityLimiter, to_thread
from sqlalchemy import Connection, Engine, exc

from svmd.app.db.database import making_room

THREADS = 40  # as many as AnyIO gives to all other requests
POSTGRES_CONNECTIONS = 4
CONNECTION_WAIT_SECONDS = 30
SQLITE_PAUSE = 0.25  # after a short transaction, as a share of the time that it took

Result = TypeVar("Result")

_threads = CapacityLimiter(THREADS)
_connections = threading.BoundedSemaphore(POSTGRES_CONNECTIONS)


async def run_writer(function: Callable[..., Result], *arguments: object) -> Result:
    """Calls a blocking function that uses `write_transaction`, in a thread that no read needs."""
    return await to_thread.run_sync(function, *arguments, limiter=_threads)


async def write(engine: Engine, change: Callable[..., Result], *arguments: object) -> Result:
    """Calls `change(connection, *arguments)` in a new transaction."""

    def commit() -> Result:
        with write_transaction(engine) as connection:
            return change(connection, *arguments)

    return await run_writer(commit)


@contextmanager
def write_transaction(engine: Engine) -> Iterator[Connection]:
    """Postgres accepts a limited number of connections, so writers take turns with a few of them."""
    limited = engine.dialect.name == "postgresql"
    if limited and not _connections.acquire(timeout=CONNECTION_WAIT_SECONDS):
        raise exc.TimeoutError("Other writes hold all the connections for writing.")
    try:
        with making_room(engine), engine.begin() as connection:
            yield connection
    finally:
        if limited:
            _connections.release()


@contextmanager
def short_transaction(engine: Engine) -> Iterator[Connection]:
    """SQLite's writers poll for the lock and form no queue, so a series of transactions must leave gaps."""
    started = time.monotonic()
    with write_transaction(engine) as connection:
        yield connection
    if engine.dialect.name == "sqlite":
        time.sleep(SQLITE_PAUSE * (time.monotonic() - started))
