"""Two-level SMO for one machine, in passes.

A pass descends on a shrinking set of rows. Then every row's score is computed afresh, which removes the
float32 error, covers the shrunk rows again and gives the certificate. If the certificate fails, another
pass starts from there.
"""

from collections.abc import Generator

import numpy as np

from svmd.solver.matrices import Indices
from svmd.solver.qp.certify import Solution, certify
from svmd.solver.qp.descent import Descent, Outcome
from svmd.solver.qp.growth import MIN_ROWS, grow
from svmd.solver.qp.scores import Scores

TOL_SHARE = 0.7  # of tol, which leaves room for rounding error
MIN_TOL_SHARE = 1e-9  # a violation of zero meets every goal, yet rounding error may fail its certificate
EARLY_VIOLATION = 0.1


class Decomposition:
    """Starts from the descent's β, which must be feasible."""

    def __init__(self, descent: Descent) -> None:
        self._descent = descent

    def solve(self) -> Generator[None, None, Solution]:
        """Yields once a round."""
        descent, tol, scores = self._descent, self._descent.dual.options.tol, Scores(self._descent)
        everything: Indices = np.arange(len(descent.rows))
        near = everything
        tolerance, failures, outcome = TOL_SHARE * tol, 0, Outcome.REACHED
        if not descent.beta.any():
            active = yield from grow(descent)
            # Growth shrinks some rows wrongly, and they are best found before the last digits are solved.
            # Few β then change, so the second scoring is cheap, unless most support vectors are free.
            if len(everything) >= MIN_ROWS and 2 * len(active.free) < np.count_nonzero(descent.beta):
                outcome = yield from descent.run(active, max(EARLY_VIOLATION, tolerance), shrink=True)
            else:
                outcome = yield from descent.run(active, tolerance, shrink=True, close_gap=True)
            near = active.places
        while True:
            candidate = scores.update(near)
            solution, gradient = (
                certify(descent.dual, candidate),
                descent.dual.gradient(descent.beta, scores.values),
            )
            if solution.certificate.converged or descent.deadline.passed:
                return solution.stopped("time_limit", descent.steps)
            if outcome is not Outcome.REACHED or tolerance <= MIN_TOL_SHARE * tol:
                if (failures := failures + 1) > 1:
                    return solution.stopped("precision", descent.steps)
            else:
                tolerance *= 0.7
            descent.objective = float(descent.beta @ (descent.dual.y + gradient) / 2)
            active = descent.activate(everything, scores.values)
            outcome = yield from descent.run(active, tolerance, shrink=True, close_gap=True)
            near = active.places
