"""Tries a search's cells on the workers of a Dask cluster, a group of cells and a fold to each.

Spare workers start on later folds speculatively. Their work on a group is discarded if pruning changes that
group, so the result is the same on any number of workers.
"""

from collections import Counter
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from svmd.app.learning.algorithms.interface import Cell, Learner, Results
from svmd.app.learning.options import Options
from svmd.app.learning.tuning.parallel import MIN_ROWS, CellRunner, group_cells, has_many_classes
from svmd.solver.cluster.agent import WatchedThreads, pack
from svmd.solver.cluster.connection import Cluster
from svmd.solver.cluster.link import Link, new_key
from svmd.solver.control import Budget, Control
from svmd.solver.matrices import byte_size
from svmd.solver.svm.grid import FoldArrays

MAX_FOLD_BYTES = 1 << 28  # a larger fold stays here, and each of its fits shards the rows
MAX_FOLDS_AHEAD, MAX_BYTES_AHEAD = 16, 1 << 29
MAX_LOSSES = 2  # a group that has lost this many workers is tried here
RECOUNT_SECONDS = 0.5

Piece: TypeAlias = tuple[int, tuple[Cell, ...]]  # a fold's number, and a group


class Folds(NamedTuple):
    total: int
    prepare: Callable[[int], FoldArrays]


class Call(NamedTuple):
    worker: Link
    key: int
    reply: Future[list[tuple[Cell, Any]]]


class ClusterRunner(CellRunner):
    """Must be given the folds in order. It prepares the next ones itself, for the workers that run ahead."""

    def __init__(
        self,
        learner: Learner[Any, Any],
        options: Options,
        cores: Callable[[], int],
        cluster: Cluster,
        folds: Folds,
    ) -> None:
        super().__init__(learner, options, cores)
        self._cluster, self._folds, self._at = cluster, folds, -1
        self._calls: dict[Piece, Call] = {}
        self._packed: dict[int, bytes] = {}
        self._losses: Counter[Piece] = Counter()

    def close(self) -> None:
        self._keep_only([])
        super().close()

    def try_cells(self, fold: FoldArrays, cells: list[Cell], control: Control) -> Results[Any]:
        self._packed.pop(self._at, None)
        self._at += 1
        size = byte_size(fold.X) + byte_size(fold.held_out)
        if len(fold.y) < MIN_ROWS or size > MAX_FOLD_BYTES or has_many_classes(fold):
            self._keep_only([])
            yield from super().try_cells(fold, cells, control)
            return
        budget, groups = Budget(control), [tuple(group) for group in group_cells(cells)]
        self._cluster.open()
        self._packed[self._at] = pack(fold)
        last = min(self._at + 1 + min(MAX_FOLDS_AHEAD, MAX_BYTES_AHEAD // max(size, 1)), self._folds.total)
        left = [(self._at, group) for group in groups]
        ahead = [(at, group) for at in range(self._at + 1, last) for group in groups]
        self._keep_only(left + ahead)
        while left:
            self._start(left + ahead, budget)
            if (piece := self._next_settled(left, budget)) is None:
                continue
            left.remove(piece)
            part = budget.part(len(piece[1]) / len(cells))
            if call := self._calls.pop(piece, None):
                self._cluster.on_use()
                part.report(1)
                yield from call.reply.result()
            elif not budget.spent:
                yield from super().try_cells(fold, list(piece[1]), part)

    def _start(self, pieces: list[Piece], budget: Budget) -> None:
        """Gives the first of the pieces to the idle workers."""
        busy = {call.worker for call in self._calls.values() if not call.reply.done()}
        idle = [worker for worker in self._cluster.workers if worker not in busy]
        waiting = [piece for piece in pieces if piece not in self._calls and self._losses[piece] < MAX_LOSSES]
        for worker, (at, group) in zip(idle, waiting, strict=False):
            if budget.spent:
                return
            if at not in self._packed:
                self._packed[at] = pack(self._folds.prepare(at))
            task = partial(_try_group, self._learner, self._options, list(group), budget.part(0).time_limit)
            key = new_key()
            self._calls[at, group] = Call(worker, key, worker.start(key, pack(task), self._packed[at]))

    def _next_settled(self, left: list[Piece], budget: Budget) -> Piece | None:
        """A piece that a worker has finished, or that none will take. Otherwise waits a moment for one."""
        running = [call.reply for call in self._calls.values() if not call.reply.done()]
        for piece in left:
            if not (call := self._calls.get(piece)):
                if budget.spent or self._losses[piece] >= MAX_LOSSES or not self._cluster.workers:
                    return piece
            elif call.reply not in running:
                if not call.reply.exception():
                    return piece
                self._losses[piece] += 1
                del self._calls[piece]
                return None
        budget.part(0).report(0)  # progress also follows the clock
        wait(running, RECOUNT_SECONDS, FIRST_COMPLETED)
        return None

    def _keep_only(self, pieces: list[Piece]) -> None:
        for piece in self._calls.keys() - set(pieces):
            worker, key, _ = self._calls.pop(piece)
            worker.release(key)


def _try_group(
    learner: Learner[Any, Any],
    options: Options,
    cells: list[Cell],
    time_limit: float | None,
    threads: WatchedThreads,
    _: list[Any],
    fold: FoldArrays,
) -> list[tuple[Cell, Any]]:
    def count() -> int:
        threads.check()
        return threads.count

    control = Control(time_limit, on_progress=lambda _: threads.check(), threads=count)
    return list(learner.try_cells(fold, options, cells, control))
