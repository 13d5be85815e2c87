"""The processes that run jobs. They start in advance, are killed to cancel a job, and are replaced."""

import asyncio
import multiprocessing
import os
import threading
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from pebble import ProcessExpired, ProcessPool

from svmd.app.jobs import child, memory
from svmd.app.settings import Settings

REPORT_SECONDS = 0.2
DISK_FULL_TIMEOUTS = 6  # how many node timeouts a finished model waits for disk space
MAIN_MODULE = "svmd.app.cli"  # multiprocessing runs the `svmd` script again in each process


class ProcessDiedError(Exception):
    pass


class Pool:
    def __init__(self, settings: Settings, size: int, tasks: Mapping[str, child.Task]) -> None:
        # The fork server runs as `python -c`, which would find an app.py in the user's folder before ours.
        os.environ["PYTHONSAFEPATH"] = "1"
        self._context: Any = multiprocessing.get_context("forkserver")
        modules = [MAIN_MODULE, child.__name__, *(task.__module__ for task in tasks.values())]
        self._context.set_forkserver_preload(modules)
        self._settings, self.size, self._tasks = settings, size, tasks
        self._memory_cap = settings.job_memory_bytes or memory.default_cap()
        self._shared = child.SharedState(
            progress=self._context.RawArray("d", size),
            pids=self._context.RawArray("q", size),
            memory_at_start=self._context.RawArray("q", size),
            running=self._context.RawValue("i"),
        )
        self._free_slots: asyncio.Queue[int] = asyncio.Queue()
        for slot in range(size):
            self._free_slots.put_nowait(slot)
        self._lock = threading.Lock()
        self._processes = self._new_processes()

    def ensure_running(self) -> ProcessPool:
        """Returns a running pool. pebble marks a pool as broken when an idle process is killed."""
        with self._lock:
            while not self._processes.active:
                self._stop_processes()
                self._processes = self._new_processes()
            return self._processes

    async def run(self, kind: str, job_id: str, report: Callable[[float], Awaitable[bool]]) -> None:
        """Runs the job, calling `report(progress)` periodically. Kills the job if that returns False."""
        slot = await self._free_slots.get()
        self._shared.progress[slot] = self._shared.pids[slot] = 0
        self._shared.running.value += 1
        tasks = [  # separate tasks, since a progress report can block on the database
            asyncio.create_task(self._supervise(kind, job_id, slot, report)),
            asyncio.create_task(memory.enforce(self._shared, slot, self._memory_cap)),
        ]
        try:
            await next(asyncio.as_completed(tasks))
        except (ProcessExpired, BrokenProcessPool) as error:
            raise ProcessDiedError from error
        finally:
            for task in tasks:
                task.cancel()
            self._shared.running.value -= 1
            self._free_slots.put_nowait(slot)

    def close(self) -> None:
        with self._lock:
            self._stop_processes()

    async def _supervise(
        self, kind: str, job_id: str, slot: int, report: Callable[[float], Awaitable[bool]]
    ) -> None:
        processes = await asyncio.to_thread(self.ensure_running)
        try:
            future = asyncio.wrap_future(processes.schedule(child.run, (self._tasks[kind], job_id, slot)))
        except RuntimeError as error:  # the pool broke after the check
            raise BrokenProcessPool from error
        try:
            while not (await asyncio.wait([future], timeout=REPORT_SECONDS))[0]:
                if not processes.active:  # pebble never resolves a task that a broken pool had not started
                    raise BrokenProcessPool
                if not await report(self._shared.progress[slot]):
                    return
            future.result()
        finally:
            future.cancel()

    def _new_processes(self) -> ProcessPool:
        settings = self._settings
        disk_full_seconds = DISK_FULL_TIMEOUTS * settings.node_timeout_seconds
        arguments = (settings.database_url, self._shared, disk_full_seconds, settings.effective_log_level)
        return ProcessPool(self.size, initializer=child.initialize, initargs=arguments, context=self._context)

    def _stop_processes(self) -> None:
        self._processes.stop()  # type: ignore[no-untyped-call]
        self._processes.join()
