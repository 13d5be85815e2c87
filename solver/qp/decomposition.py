"""Two-level SMO for one machine, in passes.

A pass descends on a shrinking set of rows. Then every row's score is computed in float64, which removes
the float32 error, covers the shrunk rows again and gives the certificate. If the certificate fails, another
pass starts from there.
"""

from collections.abc import Generator

import numpy as np

from svmd.solver.matrices import Floats
from svmd.solver.qp.certify import Candidate, Solution, certify
from svmd.solver.qp.descent import Descent, Outcome
from svmd.solver.qp.growth import grow

TOL_SHARE = 0.7  # of tol, which leaves room for rounding error
MIN_TOL_SHARE = 1e-9  # a violation of zero meets every goal, yet rounding error may fail its certificate


class Decomposition:
    """Starts from the descent's β, which must be feasible."""

    def __init__(self, descent: Descent) -> None:
        self.descent = descent
        self._scores: Floats = np.zeros(len(descent.rows))
        self._scored: Floats = np.zeros(len(descent.rows))  # the β that they are the scores of

    @property
    def progress(self) -> float:
        return self.descent.progress

    def solve(self) -> Generator[None, None, Solution]:
        """Yields once a round."""
        descent, tol = self.descent, self.descent.dual.options.tol
        tolerance, failures, outcome = TOL_SHARE * tol, 0, Outcome.REACHED
        if not descent.beta.any():
            active = yield from grow(descent)
            outcome = yield from descent.run(active, tolerance, shrink=True, close_gap=True)
        while True:
            solution = self._certify()
            if solution.certificate.converged or outcome is Outcome.OUT_OF_TIME or descent.deadline.passed:
                return solution.stopped("time_limit", descent.steps)
            if outcome is Outcome.REACHED and tolerance > MIN_TOL_SHARE * tol:
                tolerance *= 0.7
            elif (failures := failures + 1) > 1:
                return solution.stopped("precision", descent.steps)
            active = descent.activate(np.arange(len(descent.rows)), self._scores)
            outcome = yield from descent.run(active, tolerance, shrink=True, close_gap=True)

    def _certify(self) -> Solution:
        descent, beta, dual = self.descent, self.descent.beta.copy(), self.descent.dual
        change: Floats = beta - self._scored
        if np.count_nonzero(change) >= np.count_nonzero(beta) or descent.ill_conditioned:
            change, self._scores = beta, np.zeros(len(beta))
        if change.any():
            self._scores = self._scores + descent.gram.scores(descent.rows)(change)
        self._scored = beta
        descent.objective = float(beta @ (dual.y + dual.gradient(beta, self._scores)) / 2)
        return certify(dual, Candidate(beta, self._scores, descent.rounding.errors(beta)))
