"""The loss of each row, in the one form that the hinge, its square and the ε-tube share.

With the residual r = target − f, the loss is cost · max(u·r − ε|u| − ridge·u²/2) over low ≤ u ≤ high.
The row's dual variable is β = cost·u.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from svmd.solver.matrices import Floats, Indices

SQUARED_RIDGE = 0.5


@dataclass(frozen=True)
class Loss:
    """The signs are bytes, since there can be millions of rows."""

    targets: NDArray[Any]
    costs: Floats  # C times the row's weight
    signs: NDArray[np.int8] | None = None  # in classification, the side of 0 that u is on
    epsilon: float = 0.0
    ridge: float = 0.0  # with a ridge, u has no upper bound
    unit: float = 1.0  # the spread of the targets

    def __getitem__(self, rows: Indices) -> "Loss":
        signs = None if self.signs is None else self.signs[rows]
        return replace(self, targets=self.targets[rows], costs=self.costs[rows], signs=signs)

    def total(self, f: Floats, errors: Floats | float = 0.0) -> float:
        """With each f wrong by its error, in the worse direction."""
        slack = self.targets - f
        if self.signs is None:
            np.abs(slack, out=slack)
            slack -= self.epsilon
        else:
            slack *= self.signs
        slack += errors
        np.maximum(slack, 0, out=slack)
        return float(self.costs @ (slack * slack if self.ridge else slack))

    def gain(self, beta: Floats, f: Floats | float = 0.0) -> float:
        """Σ(β·r − ε|β| − ridge·β²/2cost). It is at most `total`, and equals it at the optimum."""
        gain = beta @ (self.targets - f) - (self.epsilon and self.epsilon * np.abs(beta).sum())
        return float(gain - (self.ridge and self.ridge / 2 * (beta @ self.shares(beta))))

    def shares(self, beta: Floats) -> Floats:
        """u."""
        shares: Floats = np.divide(beta, self.costs, out=np.zeros(len(beta)), where=self.costs > 0)
        return shares

    def first_ramp(self, f: Floats, softness: float) -> "Ramp":
        """For rows that have no β yet: the ramp lies evenly about the loss's corner, which biases f least."""
        if self.ridge:
            return Ramp(self, self.targets, softness)
        if self.signs is None:
            shifts = np.sign(self.targets - f) * min(softness / 2, self.epsilon)
        else:
            shifts = self.signs * (min(softness, 1) / 2)
        return Ramp(self, self.targets + shifts, softness)

    def ramp(self, beta: Floats, softness: float) -> "Ramp":
        return Ramp(self, self.targets + softness * self.shares(beta), softness)


@dataclass(frozen=True)
class Ramp:
    """β as a continuous function of f, when u also pays softness·(u − u₀)²/2 for leaving an earlier u₀.

    This is the augmented Lagrangian (Rockafellar, 1976). −β is the slope of a smoothed loss.
    """

    loss: Loss
    goals: NDArray[Any]  # target + softness·u₀
    softness: float

    def __getitem__(self, rows: Indices) -> "Ramp":
        return Ramp(self.loss[rows], self.goals[rows], self.softness)

    @property
    def width(self) -> float:
        """The change in f that takes u from 0 to 1."""
        return self.softness + self.loss.ridge

    def __call__(self, f: Floats) -> Floats:
        loss, u = self.loss, self._unclipped(f)
        u.clip(0, np.inf if loss.ridge else 1, out=u)
        u *= loss.costs
        u *= np.sign(self.goals - f) if loss.signs is None else loss.signs
        return u

    def distances(self, f: Floats) -> Floats:
        """How far f is from where β varies with it. Negative within."""
        u = self._unclipped(f)
        distances: Floats = -u
        if not self.loss.ridge:
            u -= 1
            np.maximum(distances, u, out=distances)
        distances *= self.width
        return distances

    def _unclipped(self, f: Floats) -> Floats:
        u: Floats = self.goals - f
        if self.loss.signs is None:
            np.abs(u, out=u)
            u -= self.loss.epsilon
        else:
            u *= self.loss.signs
        u /= self.width
        return u
