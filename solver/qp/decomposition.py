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
        tolerance, failures = TOL_SHARE * tol, 0
        outcome, near = yield from self._first_pass(everything, tolerance)
        while True:
            solution = certify(descent.dual, scores.update(near))
            if solution.certificate.converged or descent.spent:
                return solution.stopped(descent.spent or "optimal", descent.steps)
            if outcome is not Outcome.REACHED or tolerance <= MIN_TOL_SHARE * tol:
                if (failures := failures + 1) > 1:
                    return solution.stopped("precision", descent.steps)
            else:
                tolerance *= 0.7
            descent.objective = descent.dual.objective(descent.beta, scores.values)
            active = descent.activate(everything, scores.values)
            outcome = yield from descent.run(active, tolerance, shrink=True, close_gap=True)
            near = active.places

    def _first_pass(
        self, everything: Indices, tolerance: float
    ) -> Generator[None, None, tuple[Outcome, Indices]]:
        """Gives the rows that it left active too.

        An early scoring finds the wrongly shrunk rows before the last digits are solved. It pays if most
        support vectors stay at their bound, so that a second costs little, or if no fixed margin says which
        rows are safe to shrink.
        """
        descent, warm = self._descent, self._descent.beta.any()
        # Another method's result, or an earlier fit's, may be done already. A ν form's start never is.
        if warm and (descent.steps or descent.mostly_bounded) and not descent.dual.shares:
            return Outcome.REACHED, everything[:0]
        active = descent.activate(everything) if warm else (yield from grow(descent))
        early = len(everything) >= MIN_ROWS and (descent.mostly_bounded or not descent.dual.classifies)
        goal = max(EARLY_VIOLATION * early, tolerance)
        return (yield from descent.run(active, goal, shrink=True, close_gap=not early)), active.places
