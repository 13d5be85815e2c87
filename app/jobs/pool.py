"""The processes that run jobs. They start in advance, are killed to cancel a job, and are replaced."""

import asyncio
import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from functools import partial
from typing import Any, TypeAlias

from pebble import ProcessExpired, ProcessPool
from sqlalchemy import make_url

from svmd.app.db.failures import DATABASE_FAILURES
from svmd.app.errors import Problem, ProblemError
from svmd.app.jobs import child, memory
from svmd.app.jobs.fork_server import ForkServer
from svmd.app.settings import Settings
from svmd.solver.open_placement import open_placement

REPORT_SECONDS = 0.2
RETRY_TIMEOUTS = 6  # for how many node timeouts a job retries starting a process, or storing its outcome
MAIN_MODULE = "svmd.app.cli"  # multiprocessing runs the `svmd` script again in each process
NO_PROCESS = "The node could not start a training process. Its log holds the cause."

Report: TypeAlias = Callable[[float], Awaitable[bool]]

logger = logging.getLogger(__name__)


class ProcessDiedError(Exception):
    pass


class Pool:
    def __init__(self, settings: Settings, size: int, handlers: Mapping[str, child.Handler]) -> None:
        self._context: Any = multiprocessing.get_context("forkserver")
        modules = [MAIN_MODULE, child.__name__, *(each.__module__ for each in handlers.values())]
        # With the database's driver loaded too, a replaced process is ready at once.
        dialect = make_url(settings.database_url).get_dialect()
        self._fork_server = ForkServer([*modules, dialect.__module__, dialect.import_dbapi().__name__])
        self._settings, self.size, self._handlers = settings, size, handlers
        self.retry_seconds = RETRY_TIMEOUTS * settings.node_timeout_seconds
        self._memory_cap = settings.job_memory_bytes or memory.default_cap()
        self._shared = child.SharedState(
            progress=self._context.RawArray("d", size),
            reports=self._context.RawArray("q", size),
            pids=self._context.RawArray("q", size),
            memory_at_start=self._context.RawArray("q", size),
            running=self._context.RawValue("i"),
        )
        self._free_slots: asyncio.Queue[int] = asyncio.Queue()
        for slot in range(size):
            self._free_slots.put_nowait(slot)
        self._lock = threading.Lock()
        self._processes: ProcessPool | None = None

    def ensure_running(self) -> ProcessPool:
        """Returns a running pool. pebble marks a pool as broken when an idle process or a thread dies."""
        with self._lock:
            # Running jobs do not need the fork server's socket, so its loss is repaired once they end.
            server, busy = self._fork_server, self._shared.running.value
            server_works = server.is_running() if busy else server.is_reachable()
            if not (server_works and self._processes and self._processes.active):
                self._stop_processes()
                server.ensure_reachable()
                self._processes = self._start_processes()
            return self._processes

    async def run(self, kind: str, job_id: str, report: Report) -> Problem | None:
        """Runs the job, and returns its error if it has one.

        Calls `report(progress)` periodically, and kills the job if that returns False.
        """
        slot = await self._free_slots.get()
        self._shared.progress[slot] = self._shared.pids[slot] = 0
        self._shared.running.value += 1
        tasks = [  # separate tasks, since a progress report can block on the database
            asyncio.create_task(self._run_in_slot(kind, job_id, slot, report)),
            asyncio.create_task(memory.enforce(self._shared, slot, self._memory_cap)),
        ]
        try:
            return await next(asyncio.as_completed(tasks))
        finally:
            for task in tasks:
                task.cancel()
            self._shared.running.value -= 1
            self._free_slots.put_nowait(slot)

    def close(self) -> None:
        with self._lock:
            self._stop_processes()

    async def _run_in_slot(self, kind: str, job_id: str, slot: int, report: Report) -> Problem | None:
        """Retries a failure that comes before the job reaches a process, without counting an attempt."""
        retries = round(self.retry_seconds / REPORT_SECONDS)  # counted, as one slow start can take that long
        while True:
            try:
                return await self._supervise(kind, job_id, slot, report)
            except (ProcessExpired, BrokenProcessPool, OSError) as error:
                if pid := self._shared.pids[slot]:
                    with suppress(ProcessLookupError):  # it lives on if only the fork server died
                        os.kill(pid, signal.SIGKILL)
                    raise ProcessDiedError(getattr(error, "exitcode", "unknown")) from error
                if (retries := retries - 1) < 0:
                    logger.exception("No process could be started for job %s.", job_id)
                    return ProblemError("internal_error", NO_PROCESS).problem
            if not await self._report(slot, report):
                return None
            await asyncio.sleep(REPORT_SECONDS)

    async def _supervise(self, kind: str, job_id: str, slot: int, report: Report) -> Problem | None:
        processes = await asyncio.to_thread(self.ensure_running)
        try:
            future = asyncio.wrap_future(processes.schedule(child.run, (self._handlers[kind], job_id, slot)))
        except RuntimeError as error:  # the pool broke after the check
            raise BrokenProcessPool from error
        try:
            while not (await asyncio.wait([future], timeout=REPORT_SECONDS))[0]:
                if not processes.active:  # pebble never resolves a task that a broken pool had not started
                    raise BrokenProcessPool
                if not await self._report(slot, report):
                    return None
            return future.result()
        finally:
            future.cancel()

    async def _report(self, slot: int, report: Report) -> bool:
        try:
            wanted = await report(self._shared.progress[slot])
        except DATABASE_FAILURES:  # the fit needs no database, so it goes on
            return True
        self._shared.reports[slot] += 1
        return wanted

    def _start_processes(self) -> ProcessPool:
        settings = self._settings
        arguments = (
            settings.database_url,
            self._shared,
            self.retry_seconds,
            settings.effective_log_level,
            settings.training_niceness,
            partial(open_placement, settings.device, settings.dask_scheduler),
        )
        processes = ProcessPool(
            self.size, initializer=child.initialize, initargs=arguments, context=self._context
        )
        try:
            if not processes.active:  # the first check starts it
                raise BrokenProcessPool
        except BaseException:
            _stop(processes)  # closes its pipes, and ends the processes that did start
            raise
        return processes

    def _stop_processes(self) -> None:
        processes, self._processes = self._processes, None
        if processes:
            _stop(processes)


def _stop(processes: ProcessPool) -> None:
    processes.stop()  # type: ignore[no-untyped-call]
    processes.join()
