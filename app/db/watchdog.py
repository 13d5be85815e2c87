"""Turns a database that does not answer into one that fails."""

import os
import socket
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from weakref import WeakSet

from sqlalchemy import Engine, event, select

from svmd.app.db.database import connect
from svmd.app.db.failures import DATABASE_FAILURES

TICK_SECONDS = 0.25


@contextmanager
def database_timeout(engine: Engine, seconds: float) -> Iterator[None]:
    if engine.dialect.name == "sqlite":
        _bound_lock_waits(engine, 2 * seconds)  # a large upload rightly holds the one lock for a while
        yield
        return
    watchdog, stop = _Watchdog(engine, seconds), threading.Event()
    for duty in (watchdog.ask, watchdog.count):
        threading.Thread(target=duty, args=[stop], name="watchdog", daemon=True).start()
    try:
        yield
    finally:
        stop.set()


def _bound_lock_waits(engine: Engine, seconds: float) -> None:
    @event.listens_for(engine, "connect")
    def bound(connection: sqlite3.Connection, _: object) -> None:
        connection.execute(f"PRAGMA busy_timeout = {round(1000 * seconds)}")

    engine.dispose()  # the connections made so far have the longer wait of a migration


class _Watchdog:
    """No timeout covers a frozen Postgres: its kernel acknowledges packets, and it enforces the rest itself.

    A limit on each query would also end the long ones that are well. So a connection of our own keeps asking,
    and when it has had no answer for too long the others are cut, and new ones refused until it has.
    """

    def __init__(self, engine: Engine, seconds: float) -> None:
        self._own = connect(engine.url.render_as_string(hide_password=False))
        self._failure = engine.dialect.loaded_dbapi.OperationalError
        # Counted in ticks, so that time in which this process stood still is not held against the database.
        self._silent_ticks, self._most_ticks = 0, round(seconds / TICK_SECONDS)
        self._connections: WeakSet[Any] = WeakSet()
        self._lock = threading.Lock()
        event.listen(engine, "do_connect", self._refuse_while_silent)
        event.listen(engine, "connect", self._track)
        event.listen(self._own, "connect", self._track)
        engine.dispose()  # the connections made so far are not tracked

    def ask(self, stop: threading.Event) -> None:
        while not stop.wait(TICK_SECONDS):
            with suppress(*DATABASE_FAILURES), self._own.connect() as connection:
                connection.execute(select(1))
                self._silent_ticks = 0
        self._own.dispose()

    def count(self, stop: threading.Event) -> None:
        while not stop.wait(TICK_SECONDS):
            self._silent_ticks += 1
            if self._silent_ticks % self._most_ticks == 0 and self._silent_ticks:
                self._cut()

    def _cut(self) -> None:
        with self._lock:
            connections = list(self._connections)
        for connection in connections:
            with suppress(self._failure, OSError), socket.socket(fileno=os.dup(connection.fileno())) as line:
                line.shutdown(socket.SHUT_RDWR)

    def _track(self, connection: Any, _: object) -> None:
        with self._lock:
            self._connections.add(connection)

    def _refuse_while_silent(self, *_: object) -> None:
        if self._silent_ticks >= self._most_ticks:
            raise self._failure("it has stopped answering")
