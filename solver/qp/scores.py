"""Every row's score Kβ, as exact as the certificate needs it.

The objectives, the intercept and the violation depend only on support vectors and rows near the margin, and
those are computed in float64. Any other row has only to be shown to lie outside the margin. On a large
problem float32 does that in half the time, with a worst-case bound on its error.
"""

import numpy as np

from svmd.solver.matrices import Floats, Indices
from svmd.solver.qp.certify import Candidate
from svmd.solver.qp.descent import Descent

CLEARANCE = 0.01  # by which a float32 row must be outside the margin, beyond its bound and the violation


class Scores:
    def __init__(self, descent: Descent) -> None:
        self._descent = descent
        self.values: Floats = np.zeros(len(descent.rows))
        self._bounds: Floats = np.zeros(len(descent.rows))  # zero for a row in float64
        self._scored: Floats = np.zeros(len(descent.rows))  # the β that they are the scores of

    def update(self, near: Indices) -> Candidate:
        """For the descent's β. The rows outside `near` are expected to be well clear of the margin."""
        descent, beta = self._descent, self._descent.beta.copy()
        change: Floats = beta - self._scored
        if np.count_nonzero(change) >= np.count_nonzero(beta) or descent.ill_conditioned:
            change, self.values, self._bounds = beta, np.zeros(len(beta)), np.zeros(len(beta))
        self._scored = beta
        if change.any():
            self._add(
                change, np.setdiff1d(np.flatnonzero((beta == 0) & (change == 0)), near, assume_unique=True)
            )
        if self._bounds.any():
            self._recompute_uncleared()
        return Candidate(beta, self.values, descent.rounding.errors(beta) + self._bounds)

    def _add(self, change: Floats, far: Indices) -> None:
        gram, rows, moved = self._descent.gram, self._descent.rows, np.flatnonzero(change)
        dual, exact, self.values = self._descent.dual, np.ones(len(rows), bool), self.values.copy()
        if not dual.two_sided and (estimate := gram.bounded_product(rows[far], rows[moved], change[moved])):
            self.values[far] += estimate[0]
            self._bounds[far] += estimate[1]
            exact[far] = False
        self.values[exact] += gram.scores(rows[exact])(change[exact])

    def _recompute_uncleared(self) -> None:
        descent, beta, dual = self._descent, self._scored, self._descent.dual
        # Every intercept that the certificate may choose is within the float64 rows' extreme gradients.
        gradient, exact = dual.gradient(beta, self.values), self._bounds == 0
        extremes = [
            gradient[exact & (beta < dual.high)].max(initial=-np.inf),
            gradient[exact & (beta > dual.low)].min(initial=np.inf),
        ]
        if extremes[0] - extremes[1] > CLEARANCE + dual.options.tol and not descent.deadline.passed:
            return  # the certificate fails anyway, and float32 is enough to guide the next pass
        margins = np.minimum(*(dual.y * (self.values + intercept) for intercept in extremes))
        cleared = (beta == 0) & (margins - self._bounds > dual.y * dual.linear + CLEARANCE)
        uncleared, support = np.flatnonzero(~exact & ~cleared), np.flatnonzero(beta)
        if len(uncleared):
            product = descent.gram.product(descent.rows[uncleared], np.float64)
            self.values[uncleared], self._bounds[uncleared] = product(descent.rows[support], beta[support]), 0
