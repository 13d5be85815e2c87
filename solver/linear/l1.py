"""The interior-point method for ‖v‖₁, on a working set of columns.

|v| is the sum of two hinges at zero. So each weight becomes two more rows, and no other penalty is left.
"""

from collections.abc import Generator
from dataclasses import replace

import numpy as np
from scipy.sparse import diags_array, vstack

from svmd.solver.kernels.functions import Linear
from svmd.solver.kernels.points import Points
from svmd.solver.linear.interior_point import MIN_CONSTANT
from svmd.solver.linear.problem import LinearProblem, Rows, better, joined
from svmd.solver.matrices import Floats, Indices, Matrix
from svmd.solver.qp.certify import Solution
from svmd.solver.qp.interior_point import InteriorPoint, Iterate
from svmd.solver.qp.problem import Dual, svc_dual
from svmd.solver.svm.methods import MAX_INTERIOR_FEATURES, NARROW_FEATURES, FitContext

MAX_ROUNDS = 30


class L1InteriorPoint:
    def __init__(
        self, problem: LinearProblem, context: FitContext, start: Solution, max_steps: float
    ) -> None:
        self._problem, self._context, self._start, self._max_steps = problem, context, start, max_steps
        self.progress = 0.0

    def solve(self) -> Generator[None, None, Solution]:
        problem, steps = self._problem, 0
        found = best = self._start
        columns: Indices = np.flatnonzero(problem.data.largest)
        for _ in range(MAX_ROUNDS):
            if len(problem.data.largest) > NARROW_FEATURES:
                columns = problem.likely_columns(found.beta, np.asarray(found.weights, bool))
                columns = columns[problem.data.largest[columns] > 0]
            spent = steps >= self._max_steps or self._context.deadline.passed
            if spent or not 0 < len(columns) <= MAX_INTERIOR_FEATURES:
                break
            part = yield from _OnColumns(problem, columns, self._context, self._max_steps - steps).solve()
            assert part.weights is not None
            v, steps = np.zeros(len(problem.data.largest)), steps + part.certificate.iterations
            v[columns] = part.weights[:-1]
            found = problem.certify(part.beta, v)
            best, self.progress = better(found, best), (1 + self.progress) / 2
            if np.delete(problem.correlations(found.beta), columns).max(initial=0) <= 1:
                break
        return best.stopped("precision", steps)


class _OnColumns(InteriorPoint):
    def __init__(self, whole: LinearProblem, columns: Indices, context: FitContext, max_steps: float) -> None:
        A, self._sizes = whole.data.A[:, columns], whole.data.largest[columns]
        self._problem, self._n_rows = replace(whole, data=Rows(A, 0.0)), A.shape[0]
        # Scaled by its column's size, a weight's hinge is in the units of f, as the other rows' are.
        hinges = diags_array(self._sizes, format="csr")
        stacked: Matrix = (
            np.vstack([A, *[hinges.toarray()] * 2])
            if isinstance(A, np.ndarray)
            else vstack([A, hinges, hinges], format="csr")
        )
        points = Points(stacked, Linear(), np.zeros(len(columns)), context.threads)
        dual = _with_hinges(whole.dual, 1 / self._sizes, max_steps)
        super().__init__(points, np.arange(len(dual.y)), dual, context.threads, context.deadline)
        self._penalised[:-2], self._penalised[-1] = 0, MIN_CONSTANT**-2

    def _primal(self, v: Floats, margins: Floats) -> float:
        return self._problem.primal(v, (self._y * margins)[: self._n_rows])

    def _certify(self, point: Iterate, before: Iterate) -> Solution:
        """A weight is zero unless its two hinges' β add up to a bound."""
        snapped, own = self._snap(point, before), slice(self._n_rows)
        slopes = snapped[self._n_rows :].reshape(2, -1).sum(axis=0) * self._sizes
        v = np.append(np.where((np.abs(slopes) > 1 - 1e-12) | bool(self._spent), point.v[:-2], 0), 0)
        found = (self._problem.certify(beta[own], v) for beta in (self._y * point.alpha, snapped))
        return min(found, key=lambda each: each.error_ratio)

    def _reconcile(self, found: Solution) -> Solution:
        return found


def _with_hinges(dual: Dual, costs: Floats, max_steps: float) -> Dual:
    y, costs = np.repeat([-1.0, 1.0], len(costs)), np.tile(costs, 2)
    hinges = svc_dual(replace(dual.options, loss="hinge"), y, costs)
    return replace(
        joined(dual, replace(hinges, linear=0 * y)), options=replace(dual.options, max_iter=max_steps)
    )
