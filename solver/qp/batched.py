"""The outer loop of two-level SMO for many small machines at once, on arrays of (machines, rows).

It gives only a starting point. Each machine is then certified alone, and finished alone if need be.
"""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from svmd.solver.control import Deadline
from svmd.solver.kernels.backend import Gram
from svmd.solver.matrices import Floats, Indices, Precision, cached_slices
from svmd.solver.qp.batched_smo import BlockBatch
from svmd.solver.qp.problem import Dual
from svmd.solver.threads import Threads

MIN_MACHINES = 8  # with fewer, stepping each alone is faster
VIOLATORS = 56
MAX_BLOCK_ROWS = 384
MAX_ROUNDS = 30
STEPS_PER_ROW = 8
INNER_REDUCTION = 0.2
TOL_SHARE = 0.5  # of tol
SHRINK_BUFFER = 0.1


class Start(NamedTuple):
    beta: Floats
    steps: int


class BatchedDecomposition:
    def __init__(
        self,
        gram: Gram,
        rows: list[Indices],
        duals: list[Dual],
        precision: Precision,
        threads: Threads,
        deadline: Deadline,
    ) -> None:
        self._gram, self._precision, self._threads, self._deadline = gram, precision, threads, deadline
        self._goal = TOL_SHARE * duals[0].options.tol
        self._sizes = [len(members) for members in rows]
        # Active rows come first. Shrunk rows, and the padding of a short machine, have empty boxes.
        self._active = np.array(self._sizes)
        self._rows = np.full((len(rows), max(self._sizes)), rows[0][0])
        self._result, self._beta, self._gradient, self._low, self._high, self._ridge = np.zeros(
            (6, *self._rows.shape)
        )
        for machine, (members, dual) in enumerate(zip(rows, duals, strict=True)):
            own = machine, slice(len(members))
            self._rows[own], self._gradient[own], self._ridge[own] = members, dual.y, dual.ridge
            self._low[own], self._high[own] = dual.low, dual.high
        self._places = np.arange(self._rows.size).reshape(self._rows.shape)  # in the result
        self._steps = np.zeros(len(rows), np.intp)
        self.progress = 0.0

    def solve(self) -> Generator[None, None, list[Start]]:
        """Yields once a round, and gives a feasible β for each machine."""
        for _ in range(MAX_ROUNDS):
            if self._deadline.passed or not self._round():
                break
            yield
        self._result[~np.isfinite(self._result).all(axis=1)] = 0
        found = zip(self._result, self._sizes, self._steps.tolist(), strict=True)
        return [Start(beta[:size], steps) for beta, size, steps in found]

    @np.errstate(over="ignore", invalid="ignore")
    def _round(self) -> bool:
        """False once the machines are solved, or need larger blocks or more steps than a batch allows."""
        priority, violations = self._priority()
        unsolved = np.flatnonzero(violations >= self._goal)
        if len(unsolved) < MIN_MACHINES:
            return False
        self.progress = max(self.progress, 1 - len(unsolved) * self._active.mean() / self._result.size)
        return self._solve_blocks(
            self._shrink(unsolved, priority[unsolved], violations[unsolved]), violations[unsolved]
        )

    def _priority(self) -> tuple[Floats, Floats]:
        """How far each row violates the middle of its machine's gradients; infinite for a free row."""
        rises, falls = self._beta < self._high, self._beta > self._low
        rising, falling = np.where(rises, self._gradient, -np.inf), np.where(falls, self._gradient, np.inf)
        top, bottom = rising.max(axis=1, keepdims=True), falling.min(axis=1, keepdims=True)
        middle = (top + bottom) / 2
        self._gradient -= middle  # float32 is finest near zero
        priority = np.where(rises & falls, np.inf, np.maximum(rising - middle, middle - falling))
        return priority, (top - bottom)[:, 0]

    def _shrink(self, unsolved: Indices, priority: Floats, violations: Floats) -> Floats:
        """Keeps the unsolved machines and their active rows, and returns the priorities of these."""
        shrunk = priority < -(violations[:, None] / 2 + SHRINK_BUFFER)
        active = (~shrunk).sum(axis=1)
        if len(unsolved) == len(self._active) and active.sum() > 0.8 * self._active.sum():
            return priority
        order = np.argsort(shrunk, axis=1, kind="stable")[:, : active.max()]
        kept = unsolved[:, None] * priority.shape[1] + order
        for name in ("_rows", "_places", "_beta", "_gradient", "_low", "_high", "_ridge"):
            setattr(self, name, getattr(self, name).take(kept))
        self._active, shrunk = active, np.arange(order.shape[1]) >= active[:, None]
        self._low[shrunk] = self._high[shrunk] = self._beta[shrunk]
        return np.where(shrunk, -np.inf, np.take_along_axis(priority, order, axis=1))

    def _solve_blocks(self, priority: Floats, violations: Floats) -> bool:
        count, width = priority.shape
        size = int(np.quantile((priority == np.inf).sum(axis=1), 0.95)) + VIOLATORS
        size = width if width <= max(size + VIOLATORS, 4 * VIOLATORS) else size
        if size > MAX_BLOCK_ROWS:
            return False
        # At first every row has the same priority, and the block must hold both classes.
        chosen = (
            _best(priority + np.arange(width) * 0.618034 % 1 * 1e-9, size) + np.arange(count)[:, None] * width
        )
        rows, before = self._rows.take(chosen), self._beta.take(chosen)
        K = np.empty((count, size, size), self._precision)

        def fill(part: slice) -> None:
            K[part] = self._gram.batch(rows[part], rows[part], self._precision)

        self._threads.each(fill, cached_slices(count, size * size))
        K.reshape(count, -1)[:, :: size + 1] += self._ridge.take(chosen)
        gradient = self._gradient.take(chosen).astype(self._precision)
        blocks = BlockBatch(K, gradient, before, self._low.take(chosen), self._high.take(chosen))
        goals = np.maximum(0.8 * self._goal, 0 if size == width else INNER_REDUCTION * violations)
        solved = blocks.solve(goals, STEPS_PER_ROW * size + 100)

        beta = blocks.beta()
        self._beta.put(chosen, beta)
        self._result.put(self._places.take(chosen), beta)
        self._steps[self._places[:, 0] // self._result.shape[1]] += blocks.steps
        if size < width:
            self._update(rows, beta - before)
            self._gradient.reshape(-1)[chosen] -= self._ridge.take(chosen) * (beta - before)
        else:
            self._gradient.put(chosen, gradient)
        return solved

    def _update(self, rows: Indices, change: Floats) -> None:
        moved_first = np.argsort(change == 0, axis=1, kind="stable")
        rows, change = np.take_along_axis(rows, moved_first, 1), np.take_along_axis(change, moved_first, 1)
        counts, weights = np.count_nonzero(change, axis=1), change.astype(self._precision)[:, None]

        def update(part: slice) -> None:
            moved, active = slice(counts[part].max()), slice(self._active[part].max())
            K = self._gram.batch(rows[part, moved], self._rows[part, active], self._precision)
            self._gradient[part, active] -= (weights[part, :, moved] @ K)[:, 0]

        self._threads.each(update, cached_slices(len(rows), self._active.mean() * counts.mean()))


def _best(priority: Floats, count: int) -> Indices:
    """The positions of each machine's `count` largest priorities, ascending."""
    return np.sort(np.argpartition(-priority, count - 1, axis=1)[:, :count], axis=1)
