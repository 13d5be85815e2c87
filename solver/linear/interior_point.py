"""The interior-point method, with the intercept penalised."""

import numpy as np

from svmd.solver.linear.problem import LinearProblem
from svmd.solver.qp.certify import Solution
from svmd.solver.qp.interior_point import InteriorPoint, Iterate
from svmd.solver.svm.methods import FitContext

MIN_CONSTANT = 1e-100  # stands in for 0, which makes the intercept's penalty infinite


class PenalisedInteriorPoint(InteriorPoint):
    """The context's points must not be centred."""

    def __init__(self, problem: LinearProblem, context: FitContext) -> None:
        super().__init__(context.points, problem.rows, problem.dual, context.threads, context.deadline)
        self._problem, self._constant = problem, max(problem.data.constant, MIN_CONSTANT)
        self._penalised[-1] = self._constant**-2

    def _certify(self, point: Iterate, before: Iterate) -> Solution:
        v = np.append(point.v[:-2], point.v[-1] / self._constant)
        found = self._problem.certify(self._y * point.alpha, v)
        if found.certificate.converged:
            return found
        return min(
            found, self._problem.certify(self._snap(point, before), v), key=lambda each: each.error_ratio
        )

    def _reconcile(self, found: Solution) -> Solution:
        """The model keeps no α, so Σβx need not give its w."""
        return found
