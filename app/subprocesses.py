"""Runs a job's tasks in forked processes, and kills one whose time is up. scikit-learn cannot stop a fit.

A forked process shares the job's data and imports, so it starts in milliseconds.
"""

import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from typing import Generic, TypeVar

from svmd.solver.control import Deadline

RECOUNT_SECONDS = 1.0  # how often the number of processes may grow, when another job has freed a core

Task = TypeVar("Task")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Failure:
    reason: str


class Subprocesses(Generic[Task, Result]):
    """Calls `work` on up to `count()` tasks at once. Tasks and results are pickled, and `work` is not."""

    def __init__(self, work: Callable[[Task], Result], count: Callable[[], int]) -> None:
        self._work, self._count = work, count
        self._processes: dict[Connection, multiprocessing.process.BaseProcess] = {}

    def run(self, tasks: Iterator[tuple[Task, float]]) -> Iterator[tuple[Task, Result | Failure | None]]:
        """Takes a task and its seconds only when it can start. The result is None if time ran out."""
        busy: dict[Connection, tuple[Task, Deadline]] = {}
        while True:
            while len(busy) < self._count() and (following := next(tasks, None)):
                pipe = next((pipe for pipe in self._processes if pipe not in busy), None) or self._fork()
                busy[pipe] = following[0], Deadline(following[1])
                with suppress(BrokenPipeError):  # it died while idle, which `_receive` reports
                    pipe.send(following[0])
            if not busy:
                return
            ready = wait(busy, min(RECOUNT_SECONDS, *(deadline.remaining for _, deadline in busy.values())))
            for pipe, (task, deadline) in list(busy.items()):
                if pipe in ready:
                    del busy[pipe]
                    yield task, self._receive(pipe)
                elif deadline.passed:
                    del busy[pipe]
                    self._kill(pipe)
                    yield task, None

    def close(self) -> None:
        for pipe in list(self._processes):
            self._kill(pipe)

    def _fork(self) -> Connection:
        # multiprocessing forbids a daemon, such as a pool's process, to have children, which could outlive
        # it. These cannot, because of `die_with_parent`.
        multiprocessing.current_process().daemon = False
        ours, theirs = multiprocessing.Pipe()
        process = multiprocessing.get_context("fork").Process(target=self._serve, args=(theirs,))
        with theirs:
            process.start()
        self._processes[ours] = process
        return ours

    def _serve(self, pipe: Connection) -> None:
        threading.Thread(target=die_with_parent, daemon=True).start()
        while True:
            pipe.send(self._work(pipe.recv()))

    def _receive(self, pipe: Connection) -> Result | Failure:
        try:
            result: Result = pipe.recv()
        except (EOFError, OSError):
            self._kill(pipe)
            return Failure("Its process died, most likely for want of memory.")
        return result

    def _kill(self, pipe: Connection) -> None:
        process = self._processes.pop(pipe)
        process.kill()
        process.join()
        pipe.close()


def die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        try:
            parent.join()
        finally:
            os._exit(1)
