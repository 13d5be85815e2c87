"""Pieces of data, dealt out among the workers, and one round of calls on them."""

import math
import time
import weakref
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_EXCEPTION, wait
from typing import Any, NamedTuple, TypeAlias

from svmd.solver.cluster.agent import Task, pack
from svmd.solver.cluster.connection import Cluster, Round
from svmd.solver.cluster.link import Link, new_key

MIN_ROWS = 20_000  # a fit of fewer takes a second or so, and stays local
CALL_WORK = 4e7  # multiply-adds in the time that it takes to call one more worker
MAX_ATTEMPTS = 3

Load: TypeAlias = Callable[[list[int]], Iterable[bytes]]


def useful_workers(work: float) -> int:
    """The w that minimises work/w + w·CALL_WORK, or 0 if so few multiply-adds are quicker here."""
    count = int(math.sqrt(work / CALL_WORK))
    return count if count > 1 else 0


class Hand(NamedTuple):
    worker: Link
    key: int
    pieces: list[int]


class Shards:
    """A worker is sent its pieces on first use, and again whenever the workers change.

    `load` gives some pieces as packed parts, which a task gets as a list. The workers drop them with this.
    """

    def __init__(self, cluster: Cluster, count: int, load: Load, max_workers: int) -> None:
        self._cluster, self._count, self._load = cluster, count, load
        self._max_workers = min(count, max_workers)
        cluster.open()
        self._hands: list[Hand] = []
        weakref.finalize(self, _release, self._hands)

    def map(
        self, task: Task, own: Callable[[list[int]], object] = list
    ) -> list[tuple[list[int], Any]] | None:
        """Each worker's pieces and result. None if the workers are all gone or keep failing.

        `own` gives the task's own argument for a worker, from its pieces.
        """
        started, packed = time.perf_counter(), pack(task)
        for _ in range(MAX_ATTEMPTS):
            if not (workers := self._cluster.workers[: self._max_workers]):
                return None
            if dealt := workers != [hand.worker for hand in self._hands]:
                self._deal(workers)
            before = sum(worker.own_bytes for worker in workers)
            calls = [
                worker.start(key, packed, pack(own(pieces)), self._load(pieces) if dealt else ())
                for worker, key, pieces in self._hands
            ]
            finished = False
            try:
                finished = not any(call.exception() for call in wait(calls, None, FIRST_EXCEPTION).done)
            finally:
                if not finished:  # this stops the other calls too
                    _release(self._hands)
            if finished:
                seconds = time.perf_counter() - started
                moved = sum(worker.own_bytes for worker in workers) - before
                self._cluster.rounds.append(Round(seconds, len(calls), self._max_workers, len(packed), moved))
                self._cluster.on_use()
                return [(hand.pieces, call.result()) for hand, call in zip(self._hands, calls, strict=True)]
        return None

    def _deal(self, workers: list[Link]) -> None:
        """One piece for each thread in turn, since neighbouring pieces take about as long."""
        _release(self._hands)
        self._hands += [Hand(worker, new_key(), []) for worker in workers]
        most = max(worker.threads for worker in workers)
        turns = [hand for thread in range(most) for hand in self._hands if thread < hand.worker.threads]
        for piece in range(self._count):
            turns[piece % len(turns)].pieces.append(piece)


def _release(hands: list[Hand]) -> None:
    while hands:
        worker, key, _ = hands.pop()
        worker.release(key)
