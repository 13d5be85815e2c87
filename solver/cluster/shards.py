"""Pieces of data, divided among the workers, and one round of calls on them."""

import time
import weakref
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_EXCEPTION, wait
from typing import Any, NamedTuple, TypeAlias

from svmd.solver.cluster.agent import Task, pack
from svmd.solver.cluster.connection import Cluster, Round
from svmd.solver.cluster.link import Link, new_key
from svmd.solver.cluster.sizing import Sizing

MAX_ATTEMPTS = 3

Load: TypeAlias = Callable[[list[int]], Iterable[bytes]]


class Assignment(NamedTuple):
    worker: Link
    key: int
    pieces: list[int]


class Shards:
    """A worker is sent its pieces on first use, and again whenever the workers change.

    `load` packs the pieces with the given numbers, and a task receives what it yields as a list. The workers
    free their pieces when this object is collected.
    """

    def __init__(self, cluster: Cluster, count: int, load: Load) -> None:
        self._cluster, self._count, self._load, self._sizing = cluster, count, load, Sizing(count)
        cluster.open()
        self._assigned: list[Assignment] = []
        weakref.finalize(self, _release, self._assigned)

    def map(
        self, task: Task, work: float, own_bytes: int, own: Callable[[list[int]], object] = list
    ) -> list[tuple[list[int], Any]] | None:
        """Each worker's pieces and result. None if the workers would be slower, are gone or keep failing.

        `own` gives the task's own argument for a worker, from its pieces. `work` is the round's
        multiply-adds, and `own_bytes` is about the size of all those arguments and the results.
        """
        started, packed = time.perf_counter(), pack(task)
        threads = [worker.threads for worker in self._cluster.workers]
        max_workers = self._sizing.choose(work, len(packed), own_bytes, threads) if threads else 0
        for _ in range(MAX_ATTEMPTS):
            if not (workers := self._cluster.workers[:max_workers]):
                return None
            if changed := workers != [each.worker for each in self._assigned]:
                self._assign(workers)
            before = sum(worker.own_bytes for worker in workers)
            calls = [
                worker.start(key, packed, pack(own(pieces)), self._load(pieces) if changed else ())
                for worker, key, pieces in self._assigned
            ]
            finished = False
            try:
                finished = not any(call.exception() for call in wait(calls, None, FIRST_EXCEPTION).done)
            finally:
                if not finished:  # this stops the other calls too
                    _release(self._assigned)
            if finished:
                seconds = time.perf_counter() - started
                moved = sum(worker.own_bytes for worker in workers) - before
                if changed:
                    self._sizing.held_bytes = moved
                self._cluster.rounds.append(Round(seconds, len(calls), max_workers, len(packed), moved))
                self._cluster.on_use()
                return [
                    (each.pieces, call.result()) for each, call in zip(self._assigned, calls, strict=True)
                ]
        return None

    def _assign(self, workers: list[Link]) -> None:
        """Round robin over the workers' threads, since neighbouring pieces take about as long."""
        _release(self._assigned)
        self._assigned += [Assignment(worker, new_key(), []) for worker in workers]
        most = max(worker.threads for worker in workers)
        slots = [each for thread in range(most) for each in self._assigned if thread < each.worker.threads]
        for piece in range(self._count):
            slots[piece % len(slots)].pieces.append(piece)


def _release(assigned: list[Assignment]) -> None:
    while assigned:
        worker, key, _ = assigned.pop()
        worker.release(key)
