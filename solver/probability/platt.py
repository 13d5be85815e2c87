"""Platt scaling (Platt 1999): each machine's increasing sigmoid from f(x) to its later class's probability.

The targets and Newton's method are those of Lin, Lin and Weng (2007). All machines are fitted at once.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from svmd.solver.matrices import Floats, Indices, Mask
from svmd.solver.one_vs_one import machines_by_class
from svmd.solver.probability.coupling import couple

MIN_SLOPE = 1e-3  # log-odds for a unit of f, or for its standard deviation if that is larger
MIN_STD = 1e-9  # relative to the mean of f; below this, f counts as constant
MAX_STEPS, MAX_HALVINGS = 100, 40
TOLERANCE = 1e-12  # on the squared Newton decrement of the mean loss
ARMIJO_FRACTION = 1e-4  # the share of the predicted decrease that a step must achieve
RIDGE = 1e-12
MIN_WEIGHT = 1e-100  # relative to the largest, so that no class's weight underflows to 0


@dataclass(frozen=True)
class Sigmoids:
    """Between the two classes of machine m, the later has log-odds slopes[m]·f + offsets[m]."""

    n_classes: int
    slopes: Floats  # (machines,), all positive
    offsets: Floats
    flat: Mask  # where f did not rise with the class, so the slope is the least allowed

    def probabilities(self, pair_values: Floats) -> Floats:
        """(rows, classes), from f(x) of shape (rows, machines)."""
        return couple(self.log_odds(pair_values), self.n_classes)

    def log_odds(self, pair_values: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return pair_values * self.slopes + self.offsets


def fit_sigmoids(y: Indices, margins: Floats, weights: Floats | None = None) -> Sigmoids:
    """`margins` (rows, classes − 1) holds held-out y·f(x) against each other class, and NaN where unknown.

    With two classes that is `(f * (2 * y - 1))[:, None]`. Only the ratios of `weights` matter.
    Every machine needs a known margin, of positive weight, from each of its classes.
    """
    n_classes = margins.shape[1] + 1
    weights = np.ones(len(y)) if weights is None else weights
    objective = _Objective(y, margins, weights)
    start = logit(objective.mean(objective.targets))
    slopes, offsets = _minimise(objective, np.zeros_like(start), start, fit_slopes=True)
    # The loss is convex, so where the best slope is below the minimum, the constrained optimum is at it.
    least = MIN_SLOPE * np.minimum(objective.stds, 1)
    flat = slopes < least
    if flat.any():
        slopes = np.maximum(slopes, least)
        _, offsets = _minimise(objective, slopes, np.where(flat, start, offsets), fit_slopes=False)
    slopes = slopes / objective.stds
    return Sigmoids(n_classes, slopes, offsets - slopes * objective.centres, flat)


class _Objective:
    """Every machine's log loss, on one flat list. In a machine, f is standardised and weights sum to 1."""

    def __init__(self, y: Indices, margins: Floats, weights: Floats) -> None:
        machines, signs = machines_by_class(margins.shape[1] + 1)
        rows, rivals = np.nonzero(np.isfinite(margins) & (weights > 0)[:, None])
        self.machines, later = machines[y[rows], rivals], signs[y[rows], rivals] > 0
        sides, shares = 2 * self.machines + later, np.maximum(weights / weights.max(), MIN_WEIGHT)
        within = shares[rows] / np.bincount(sides, shares[rows])[sides]
        # A class keeps the weight of all its rows, however few of its margins are known.
        totals = within * np.bincount(y, shares)[y[rows]]
        self._weights = totals / np.bincount(self.machines, totals)[self.machines]

        # Platt's smoothed targets, 1/(n + 2) from 0 and 1, with Kish's effective sample size as n.
        smoothing = 1 / (1 / np.bincount(sides, within**2)[sides] + 2)
        self.targets = np.where(later, 1 - smoothing, smoothing)

        f = np.where(later, 1, -1) * margins[rows, rivals]
        self.centres = self.mean(f)
        f = f - self.centres[self.machines]
        stds = np.sqrt(self.mean(f * f))
        varies = stds > MIN_STD * np.abs(self.centres)
        self.stds = np.where(varies, stds, 1.0)
        self.f = f * (varies / self.stds)[self.machines]

    def mean(self, terms: Floats) -> Floats:
        return np.asarray(np.bincount(self.machines, self._weights * terms), float)

    def log_odds(self, slopes: Floats, offsets: Floats) -> Floats:
        return slopes[self.machines] * self.f + offsets[self.machines]

    def losses(self, slopes: Floats, offsets: Floats) -> Floats:
        z = self.log_odds(slopes, offsets)
        return self.mean(np.logaddexp(0, z) - self.targets * z)


def _minimise(
    objective: _Objective, slopes: Floats, offsets: Floats, *, fit_slopes: bool
) -> tuple[Floats, Floats]:
    """Newton's method with a backtracking line search."""
    f = objective.f if fit_slopes else np.zeros_like(objective.f)
    losses, active = objective.losses(slopes, offsets), np.ones(len(slopes), bool)
    for _ in range(MAX_STEPS):
        p = expit(objective.log_odds(slopes, offsets))
        errors, curvatures = p - objective.targets, p * (1 - p)
        g_slope, g_offset = objective.mean(errors * f), objective.mean(errors)
        h_slope, h_offset = objective.mean(curvatures * f * f) + RIDGE, objective.mean(curvatures) + RIDGE
        h_both = objective.mean(curvatures * f)
        determinant = h_slope * h_offset - h_both**2
        d_slope = (h_both * g_offset - h_offset * g_slope) / determinant
        d_offset = (h_both * g_slope - h_slope * g_offset) / determinant
        decrement = -(g_slope * d_slope + g_offset * d_offset)
        active &= decrement > TOLERANCE
        if not active.any():
            break
        steps = active.astype(float)
        for _ in range(MAX_HALVINGS):
            tried = objective.losses(slopes + steps * d_slope, offsets + steps * d_offset)
            too_long = tried > losses - ARMIJO_FRACTION * steps * decrement
            if not too_long.any():
                break
            steps[too_long] /= 2
        active &= ~too_long
        steps[too_long] = 0
        slopes, offsets = slopes + steps * d_slope, offsets + steps * d_offset
        losses = np.where(too_long, losses, tried)
    return slopes, offsets
