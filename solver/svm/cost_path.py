"""One machine for a rising series of C, each warm-started from the last (DeCoste and Wagstaff, 2000).

The solutions only rank the cells of a grid, so they are approximate and have no certificate.
"""

from collections.abc import Generator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from svmd.solver.kernels.backend import Gram
from svmd.solver.kernels.stored import StoredGram
from svmd.solver.matrices import Floats, Indices
from svmd.solver.qp.decomposition import FREE_ROWS, VIOLATORS, Decomposition
from svmd.solver.qp.newton import newton_cost, run_newton
from svmd.solver.qp.problem import Dual, svc_dual
from svmd.solver.qp.smo import run_smo
from svmd.solver.qp.working_set import ActiveSet
from svmd.solver.svm.methods import FitContext, Machine

PATH_TOL = 0.03  # of the spread of f, or of the margin if that is less
INNER_REDUCTION = 0.2
STEPS_PER_ROW = 2  # a block that needs more goes on with Newton steps
JITTER = 3e-6  # of the diagonal: keeps a block that was rounded to float32 definite
WHOLE_ROWS = 1500  # a stored matrix this small is one block: rounds would cost more than its steps
SMALL_ROWS = 6000  # a smaller machine takes smaller blocks, and gains nothing by shrinking
MAX_ROUNDS = 100  # and one more for every hundred rows


class Approximation(NamedTuple):
    beta: Floats
    intercept: float


class CostPath:
    """A C that needs more precision or more rounds than are allowed here is solved by `Decomposition`."""

    def __init__(self, context: FitContext, gram: Gram, machine: Machine, Cs: Sequence[float]) -> None:
        self._context, self._gram, self._machine, self._Cs = context, gram, machine, Cs
        self._rounding = context.backend.rounding.of_rows(machine.rows)
        self._precision = context.backend.rounding.precision
        self._beta: Floats = np.zeros(len(machine.rows))
        self._scores: Floats = np.zeros(len(machine.rows))
        self._large = len(machine.rows) > SMALL_ROWS
        self.progress = 0.0

    def solve(self) -> Generator[None, None, list[Approximation]]:
        """Yields once a round. The list stops at the C that the deadline cut short."""
        found: list[Approximation] = []
        options, machine, last = self._context.options, self._machine, None
        for C in self._Cs:
            dual = svc_dual(options, machine.y, C * machine.weights)
            if last:
                self._warm(last, dual)
            intercept = yield from self._descend(dual)
            if intercept is None and not self._context.deadline.passed:
                intercept = yield from self._solve_certified(dual)
            if intercept is None:
                break
            found.append(Approximation(self._beta.copy(), intercept))
            last, self.progress = dual, len(found) / len(self._Cs)
        return found

    def _warm(self, last: Dual, dual: Dual) -> None:
        """Rows at a bound tend to stay there, and free rows to keep their α. The larger kind decides."""
        boxes, wider = last.high + last.low, dual.high + dual.low
        bounded = (self._beta == boxes) & (boxes != 0)
        if not dual.options.kernel.definite:  # another start may lead to another optimum than the refit's
            self._beta[:] = self._scores[:] = 0
        elif 2 * np.count_nonzero(bounded) > np.count_nonzero(self._beta):
            ratio = dual.costs.max() / last.costs.max()
            self._beta = np.where(bounded, wider, (ratio * self._beta).clip(dual.low, dual.high))
            self._scores *= ratio

    def _goal(self) -> float:
        """With a small C all of f is much smaller than the margin, and needs a finer tolerance."""
        spread = float(self._scores[self._machine.weights > 0].std())
        return max(PATH_TOL * min(spread, 1), self._context.options.tol)

    def _descend(self, dual: Dual) -> Generator[None, None, float | None]:
        """Gives the intercept, or None if it stopped short."""
        rows = self._machine.rows
        active, goal = self._activate(dual), self._goal()
        whole, start = len(active.rows), self._beta.copy()
        for rounds in range(MAX_ROUNDS + len(rows) // 100):
            if active.violation <= goal and len(active.rows) < whole:
                self._scores += self._product(rows, self._beta - start)
                active, goal, start = self._activate(dual), self._goal(), self._beta.copy()
            if self._rounding.errors(self._beta, self._precision).mean() > goal:
                break
            if active.violation <= goal:
                free = active.gradient[(active.beta > active.low) & (active.beta < active.high)]
                return float(free.mean()) if len(free) else (active.top + active.bottom) / 2
            if self._context.deadline.passed:
                break
            if self._large and rounds % 2:
                active.shrink()
            self._round(active, goal)
            if len(active.rows) == whole:
                pull = dual.y[active.places] - active.ridge * active.beta
                self._scores[active.places] = pull - active.gradient
                goal, start = self._goal(), self._beta.copy()
            yield
        return None

    def _activate(self, dual: Dual) -> ActiveSet:
        gradient = dual.gradient(self._beta, self._scores)
        return ActiveSet(self._gram, self._machine.rows, dual, self._beta, gradient, self._precision)

    def _product(self, rows: Indices, change: Floats) -> Floats:
        moved = np.flatnonzero(change)
        return self._gram.product(rows, self._precision)(rows[moved], change[moved])

    def _round(self, active: ActiveSet, goal: float) -> None:
        chosen: Indices
        if isinstance(self._gram, StoredGram) and len(self._beta) <= WHOLE_ROWS:
            chosen, reduction = np.arange(len(active.rows)), PATH_TOL / 3
        else:
            chosen = active.select(VIOLATORS if self._large else VIOLATORS // 3, FREE_ROWS)
            reduction = INNER_REDUCTION
        aim = max(0.9 * goal, reduction * active.violation)
        block = active.block(chosen, aim, STEPS_PER_ROW * len(chosen) + 100 + newton_cost(active.n_free))
        run_smo(block)
        if not block.solved and self._context.options.kernel.definite:
            block.K, block.gradient = block.K.astype(float, copy=False), block.gradient.astype(float)
            if self._precision is np.float32:
                block.K.reshape(-1)[:: len(chosen) + 1] *= 1 + JITTER
            run_newton(block)
        active.move(chosen, block.beta)
        active.write_back()

    def _solve_certified(self, dual: Dual) -> Generator[None, None, float | None]:
        context, rows = self._context, self._machine.rows
        dual = replace(dual, options=replace(dual.options, tol=self._goal()))
        exact = Decomposition(context.backend, context.backend.rounding, rows, dual, context.deadline)
        exact.start_from(self._beta, 1)
        solution = yield from exact.solve()
        self._beta, self._scores = solution.beta, dual.y * solution.margins - solution.intercept
        return None if solution.certificate.stop_reason == "time_limit" else solution.intercept
