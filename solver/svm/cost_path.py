"""One machine for a rising series of C, each warm-started from the last.

The solutions only rank the cells of a grid, so they are approximate and have no certificate.
"""

from collections.abc import Generator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from svmd.solver.kernels.backend import Gram
from svmd.solver.matrices import Floats, Indices
from svmd.solver.qp.decomposition import Decomposition
from svmd.solver.qp.descent import SMALL_ROWS, Descent, Outcome
from svmd.solver.qp.problem import Dual, svc_dual
from svmd.solver.qp.working_set import ActiveSet
from svmd.solver.svm.methods import FitContext
from svmd.solver.svm.warm_start import cost_factor

PATH_TOL = 0.06  # of the spread of f, or of the margin if that is less


class Machine(NamedTuple):
    rows: Indices
    y: Floats  # ±1
    weights: Floats


class Approximation(NamedTuple):
    beta: Floats
    intercept: float


class CostPath:
    def __init__(self, context: FitContext, gram: Gram, machine: Machine, Cs: Sequence[float]) -> None:
        self._context, self._gram, self._machine, self._Cs = context, gram, machine, Cs
        self._beta: Floats = np.zeros(len(machine.rows))
        self._scores: Floats = np.zeros(len(machine.rows))
        self.progress = 0.0

    def solve(self) -> Generator[None, None, list[Approximation]]:
        """Yields once a round. The list stops at the C that the deadline cut short."""
        found: list[Approximation] = []
        options, machine, last = self._context.options, self._machine, None
        for C in self._Cs:
            dual = svc_dual(options, machine.y, C * machine.weights)
            if last:
                self._warm(last, dual)
            intercept = yield from self._solve(dual)
            if intercept is None:
                break
            found.append(Approximation(self._beta.copy(), intercept))
            last, self.progress = dual, len(found) / len(self._Cs)
        return found

    def _warm(self, last: Dual, dual: Dual) -> None:
        boxes, wider = last.high + last.low, dual.high + dual.low
        bounded = (self._beta == boxes) & (boxes != 0)
        if not dual.options.kernel.definite:  # another start may lead to another optimum than the refit's
            self._beta[:] = self._scores[:] = 0
        elif (ratio := cost_factor(self._beta, bounded, dual.costs.max() / last.costs.max())) != 1:
            self._beta = np.where(bounded, wider, (ratio * self._beta).clip(dual.low, dual.high))
            self._scores *= ratio

    def _goal(self) -> float:
        """With a small C all of f is much smaller than the margin, and needs a finer tolerance."""
        spread = float(self._scores[self._machine.weights > 0].std())
        return max(PATH_TOL * min(spread, 1), self._context.options.tol)

    def _solve(self, dual: Dual) -> Generator[None, None, float | None]:
        """Gives the intercept, or None if the deadline came first."""
        context, rows = self._context, self._machine.rows
        descent = Descent(self._gram, context.backend.rounding, rows, dual, context.deadline)
        descent.beta, outcome = self._beta, Outcome.REACHED
        goal = self._goal() if self._beta.any() else PATH_TOL
        while outcome is Outcome.REACHED and not context.deadline.passed:
            if descent.rounding.errors(self._beta, descent.rounding.precision).mean() > goal:
                break
            active, start = descent.activate(np.arange(len(rows)), self._scores), self._beta.copy()
            if active.violation <= goal:
                return active.intercept
            outcome = yield from descent.run(active, goal, shrink=len(rows) > SMALL_ROWS)
            self._update_scores(dual, active, self._beta - start)
            goal = self._goal()
        if context.deadline.passed:
            return None
        # Rounding error is near the goal, so only float64 scores can tell when it is reached.
        descent.dual = replace(dual, options=replace(dual.options, tol=goal))
        solution = yield from Decomposition(descent).solve()
        self._scores = dual.y * solution.margins - solution.intercept
        return None if solution.certificate.stop_reason == "time_limit" else solution.intercept

    def _update_scores(self, dual: Dual, active: ActiveSet, change: Floats) -> None:
        rows, moved = self._machine.rows, np.flatnonzero(change)
        shrunk = np.setdiff1d(np.flatnonzero(dual.costs), active.places, assume_unique=True)
        if len(shrunk) and len(moved):
            self._scores[shrunk] += self._gram.product(rows[shrunk], active.precision)(
                rows[moved], change[moved]
            )
        self._scores[active.places] = dual.y[active.places] - active.ridge * active.beta - active.gradient
