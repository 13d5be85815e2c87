"""The outer loop of two-level SMO for many small machines at once, on arrays of (machines, rows).

It only has to come close. Each machine is then certified on its own, and finished on its own if need be.
"""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from svmd.solver.control import Deadline
from svmd.solver.kernels.gram import Gram
from svmd.solver.matrices import Floats, Indices, Precision, cached_slices
from svmd.solver.qp.batched_smo import Stack
from svmd.solver.qp.problem import Dual
from svmd.solver.threads import Threads

FEWEST_MACHINES = 8  # with fewer, stepping each alone is faster
VIOLATORS = 56
MOST_BLOCK_ROWS = 384
MOST_ROUNDS = 30
STEPS_PER_ROW = 8
INNER_REDUCTION = 0.2
AIM = 0.5  # of tol
SHRINK_BUFFER = 0.1


class Start(NamedTuple):
    beta: Floats
    steps: int


class Lockstep:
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
        self._goal = AIM * duals[0].options.tol
        self._sizes = [len(members) for members in rows]
        # A machine's busy rows come first. The others, and the padding of a short machine, have empty boxes.
        self._busy = np.array(self._sizes)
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
        for _ in range(MOST_ROUNDS):
            if self._deadline.passed or not self._round():
                break
            yield
        self._result[~np.isfinite(self._result).all(axis=1)] = 0
        found = zip(self._result, self._sizes, self._steps.tolist(), strict=True)
        return [Start(beta[:size], steps) for beta, size, steps in found]

    @np.errstate(over="ignore", invalid="ignore")
    def _round(self) -> bool:
        """False once the machines are solved, or need more than lockstep has."""
        merit, violations = self._merit()
        live = np.flatnonzero(violations >= self._goal)
        if len(live) < FEWEST_MACHINES:
            return False
        self.progress = max(self.progress, 1 - len(live) * self._busy.mean() / self._result.size)
        return self._solve_blocks(self._shrink(live, merit[live], violations[live]), violations[live])

    def _merit(self) -> tuple[Floats, Floats]:
        """How far each row violates the middle of its machine's gradients; infinite for a free row."""
        rises, falls = self._beta < self._high, self._beta > self._low
        rising, falling = np.where(rises, self._gradient, -np.inf), np.where(falls, self._gradient, np.inf)
        top, bottom = rising.max(axis=1, keepdims=True), falling.min(axis=1, keepdims=True)
        middle = (top + bottom) / 2
        self._gradient -= middle  # float32 is finest near zero
        merit = np.where(rises & falls, np.inf, np.maximum(rising - middle, middle - falling))
        return merit, (top - bottom)[:, 0]

    def _shrink(self, live: Indices, merit: Floats, violations: Floats) -> Floats:
        """Keeps the live machines and their busy rows, and returns the merits of these."""
        idle = merit < -(violations[:, None] / 2 + SHRINK_BUFFER)
        busy = (~idle).sum(axis=1)
        if len(live) == len(self._busy) and busy.sum() > 0.8 * self._busy.sum():
            return merit
        order = np.argsort(idle, axis=1, kind="stable")[:, : busy.max()]
        kept = live[:, None] * merit.shape[1] + order
        for name in ("_rows", "_places", "_beta", "_gradient", "_low", "_high", "_ridge"):
            setattr(self, name, getattr(self, name).take(kept))
        self._busy, idle = busy, np.arange(order.shape[1]) >= busy[:, None]
        self._low[idle] = self._high[idle] = self._beta[idle]
        return np.where(idle, -np.inf, np.take_along_axis(merit, order, axis=1))

    def _solve_blocks(self, merit: Floats, violations: Floats) -> bool:
        count, width = merit.shape
        size = int(np.quantile((merit == np.inf).sum(axis=1), 0.95)) + VIOLATORS
        size = width if width <= max(size + VIOLATORS, 4 * VIOLATORS) else size
        if size > MOST_BLOCK_ROWS:
            return False
        # At first every row has the same merit, and the block must hold both classes.
        chosen = (
            _best(merit + np.arange(width) * 0.618034 % 1 * 1e-9, size) + np.arange(count)[:, None] * width
        )
        rows, before = self._rows.take(chosen), self._beta.take(chosen)
        K = np.empty((count, size, size), self._precision)

        def fill(part: slice) -> None:
            K[part] = self._gram.stacked(rows[part], rows[part], self._precision)

        self._threads.each(fill, cached_slices(count, size * size))
        K.reshape(count, -1)[:, :: size + 1] += self._ridge.take(chosen)
        gradient = self._gradient.take(chosen).astype(self._precision)
        stack = Stack(K, gradient, before, self._low.take(chosen), self._high.take(chosen))
        goals = np.maximum(0.8 * self._goal, 0 if size == width else INNER_REDUCTION * violations)
        solved = stack.solve(goals, STEPS_PER_ROW * size + 100)

        beta = stack.beta()
        self._beta.put(chosen, beta)
        self._result.put(self._places.take(chosen), beta)
        self._steps[self._places[:, 0] // self._result.shape[1]] += stack.steps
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
            moved, busy = slice(counts[part].max()), slice(self._busy[part].max())
            K = self._gram.stacked(rows[part, moved], self._rows[part, busy], self._precision)
            self._gradient[part, busy] -= (weights[part, :, moved] @ K)[:, 0]

        self._threads.each(update, cached_slices(len(rows), self._busy.mean() * counts.mean()))


def _best(merit: Floats, count: int) -> Indices:
    """The positions of each machine's `count` largest merits, ascending."""
    return np.sort(np.argpartition(-merit, count - 1, axis=1)[:, :count], axis=1)
