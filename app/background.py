"""Runs a node's periodic tasks, and notices when any of its threads or tasks stops working.

A periodic task survives an exception. If it keeps raising, or a thread dies that nothing will replace, the
node is marked as broken: its health checks fail, and a worker exits.
"""

import asyncio
import logging
import re
import threading
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from typing import TypeAlias

from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError

from svmd.app.db.failures import DATABASE_FAILURES, cause
from svmd.app.db.watchdog import database_timeout
from svmd.app.errors import ProblemError

MAX_CONSECUTIVE_FAILURES = 20
# The names of threads that are replaced when they die: DBOS's pollers by DBOS, and pebble's by the pool.
REPLACED_THREADS = re.compile(r"^queue-worker-|\((task_scheduler|pool_manager|message_manager)_loop\)$")

Schedule: TypeAlias = Mapping[Callable[[], object], float]  # each task, and the seconds between its runs

logger = logging.getLogger(__name__)
broken = threading.Event()


def check_health() -> None:
    if broken.is_set():
        detail = "A background task of this node has stopped. Restart the node. Its log holds the cause."
        raise ProblemError("needs_restart", detail)


def watch_threads() -> None:
    """Covers every thread of the process, including those that libraries start."""

    def on_death(death: threading.ExceptHookArgs) -> None:
        name = death.thread.name if death.thread else "unknown"
        if REPLACED_THREADS.search(name):
            logger.error("The thread %s died, and is replaced.", name, exc_info=death.exc_value)
        else:
            _mark_broken(f"The thread {name} died", death.exc_value)

    threading.excepthook = on_death


@contextmanager
def repeating(schedule: Schedule, stop_seconds: float) -> Iterator[None]:
    """Runs each task in its own thread, so that one waiting for a lock cannot delay the others.

    On exit, waits up to `stop_seconds` for the runs in progress.
    """
    stop = threading.Event()

    def repeat(task: Callable[[], object], seconds: float) -> None:
        guard = _Guard(task.__qualname__)
        while not stop.is_set():
            with guard.run():
                task()
            stop.wait(seconds)

    threads = [
        threading.Thread(target=repeat, args=(task, seconds), name=task.__qualname__, daemon=True)
        for task, seconds in schedule.items()
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        deadline = time.monotonic() + stop_seconds
        for thread in threads:
            thread.join(max(deadline - time.monotonic(), 0))


@contextmanager
def watching_database(engine: Engine, seconds: float) -> Iterator[None]:
    """Makes queries fail once the database has been unresponsive for this long."""
    with database_timeout(engine, seconds) as watchdog, repeating(watchdog, stop_seconds=0):
        yield


@asynccontextmanager
async def repeating_on_loop(task: Callable[[], Awaitable[object]], seconds: float) -> AsyncIterator[None]:
    async def repeat() -> None:
        guard = _Guard(task.__qualname__)
        while True:
            with guard.run():
                await task()
            await asyncio.sleep(seconds)

    def on_end(ended: asyncio.Task[None]) -> None:
        _mark_broken(f"The task {task.__qualname__} ended", None if ended.cancelled() else ended.exception())

    running = asyncio.create_task(repeat())
    running.add_done_callback(on_end)
    try:
        yield
    finally:
        running.remove_done_callback(on_end)
        running.cancel()


class _Guard:
    """Catches a task's exceptions, and logs only the first of a series of the same type."""

    def __init__(self, name: str) -> None:
        self._name, self._failures = name, 0
        self._last_type: type[Exception] | None = None

    @contextmanager
    def run(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if type(error) is not self._last_type:
                self._log(error)
            self._last_type = type(error)
            if not isinstance(error, (DBAPIError, *DATABASE_FAILURES)):  # a restart would not cure these
                self._failures += 1
                if self._failures == MAX_CONSECUTIVE_FAILURES:
                    _mark_broken(f"The task {self._name} keeps failing", error)
        else:
            self._failures, self._last_type = 0, None

    def _log(self, error: Exception) -> None:
        if isinstance(error, DATABASE_FAILURES):
            logger.error("The database failed: %s", cause(error))
        else:
            logger.error("The task %s failed, and will run again.", self._name, exc_info=error)


def _mark_broken(reason: str, error: BaseException | None) -> None:
    logger.error("%s, so this node must be restarted.", reason, exc_info=error)
    broken.set()
