"""Makes queries fail, instead of hanging, when the database stops responding."""

import os
import socket
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any
from weakref import WeakSet

from sqlalchemy import Engine, event, select

from svmd.app.db.database import connect
from svmd.app.db.failures import DATABASE_FAILURES

TICK_SECONDS = 0.25


@contextmanager
def database_timeout(engine: Engine, seconds: float) -> Iterator[dict[Callable[[], object], float]]:
    """Yields the tasks that the caller must repeat, each with the seconds between its runs."""
    if engine.dialect.name == "sqlite":
        _set_busy_timeout(engine, 2 * seconds)  # a large upload holds the write lock for a while
        yield {}
        return
    with closing(_Watchdog(engine, seconds)) as watchdog:
        yield {watchdog.ping: TICK_SECONDS, watchdog.tick: TICK_SECONDS}


def _set_busy_timeout(engine: Engine, seconds: float) -> None:
    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        connection.execute(f"PRAGMA busy_timeout = {round(1000 * seconds)}")

    engine.dispose()  # existing connections still have the default timeout


class _Watchdog:
    """Detects a frozen Postgres, which neither TCP timeouts nor server-side timeouts catch.

    A timeout on each query would also abort healthy long ones. Instead, a separate connection pings the
    server. When no ping succeeds in time, all connections are closed, and new ones fail until one does.
    """

    def __init__(self, engine: Engine, seconds: float) -> None:
        self._ping_engine = connect(engine.url.render_as_string(hide_password=False))
        self._error_class = engine.dialect.loaded_dbapi.OperationalError
        # Ticks instead of clock time, so that a pause of this process does not count as an outage.
        self._ticks_since_ping, self._max_ticks = 0, round(seconds / TICK_SECONDS)
        self._connections: WeakSet[Any] = WeakSet()
        self._lock = threading.Lock()
        event.listen(engine, "do_connect", self._refuse_if_timed_out)
        event.listen(engine, "connect", self._track)
        event.listen(self._ping_engine, "connect", self._track)
        engine.dispose()  # existing connections are not tracked

    def ping(self) -> None:
        with suppress(*DATABASE_FAILURES), self._ping_engine.connect() as connection:
            connection.execute(select(1))
            self._ticks_since_ping = 0

    def tick(self) -> None:
        self._ticks_since_ping += 1
        if self._ticks_since_ping % self._max_ticks == 0 and self._ticks_since_ping:
            self._close_connections()

    def close(self) -> None:
        self._ping_engine.dispose()

    def _close_connections(self) -> None:
        with self._lock:
            connections = list(self._connections)
        for connection in connections:
            with (
                suppress(self._error_class, OSError),
                socket.socket(fileno=os.dup(connection.fileno())) as duplicate,
            ):
                duplicate.shutdown(socket.SHUT_RDWR)

    def _track(self, connection: Any, _: object) -> None:
        with self._lock:
            self._connections.add(connection)

    def _refuse_if_timed_out(self, *_: object) -> None:
        if self._ticks_since_ping >= self._max_ticks:
            raise self._error_class("it has stopped answering")
