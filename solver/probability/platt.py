"""Platt scaling: for each machine a rising sigmoid from f(x) to the probability of its later class.

The targets and Newton's method are those of Lin, Lin and Weng (2007). All machines are fitted at once.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from svmd.solver.matrices import Floats, Indices, Mask
from svmd.solver.one_vs_one import machines_by_class
from svmd.solver.probability.coupling import couple

LEAST_SLOPE = 1e-3  # log-odds for a unit of f, or for its standard deviation if that is larger
LEAST_SPREAD = 1e-9  # of the size of f; less is rounding
MOST_STEPS, MOST_HALVINGS = 100, 40
TOLERANCE = 1e-12  # on the fall in mean loss that a step promises
SUFFICIENT_FALL = 1e-4
RIDGE = 1e-12
LEAST_SHARE = 1e-100  # of the largest weight, so that no class underflows to nothing


@dataclass(frozen=True)
class Sigmoids:
    """Between the two classes of machine m, the later has log-odds slopes[m]·f + offsets[m]."""

    n_classes: int
    slopes: Floats  # (machines,), all positive
    offsets: Floats
    flat: Mask  # where f did not rise with the class, so the slope is the least allowed

    def probabilities(self, pair_values: Floats) -> Floats:
        """(rows, classes), from f(x) of shape (rows, machines)."""
        with np.errstate(over="ignore"):
            return couple(pair_values * self.slopes + self.offsets, self.n_classes)


def fit_sigmoids(y: Indices, margins: Floats, weights: Floats | None = None) -> Sigmoids:
    """`margins` (rows, classes − 1) holds held-out y·f(x) against each other class, and NaN where unknown.

    With two classes that is `(f * (2 * y - 1))[:, None]`. Only the ratios of `weights` matter.
    Every machine needs a known margin, of positive weight, from each of its classes.
    """
    n_classes = margins.shape[1] + 1
    weights = np.ones(len(y)) if weights is None else weights
    values = _Values(y, margins, weights)
    start = logit(values.mean(values.targets))
    slopes, offsets = _minimise(values, np.zeros_like(start), start, free=True)
    # The loss is convex, so a slope that wants to be under its limit is best at that limit.
    least = LEAST_SLOPE * np.minimum(values.spreads, 1)
    flat = slopes < least
    if flat.any():
        slopes = np.maximum(slopes, least)
        _, offsets = _minimise(values, slopes, np.where(flat, start, offsets), free=False)
    slopes = slopes / values.spreads
    return Sigmoids(n_classes, slopes, offsets - slopes * values.centres, flat)


class _Values:
    """All machines' known values in one list. Within a machine, f is standardised and weights sum to 1."""

    def __init__(self, y: Indices, margins: Floats, weights: Floats) -> None:
        machines, signs = machines_by_class(margins.shape[1] + 1)
        rows, rivals = np.nonzero(np.isfinite(margins) & (weights > 0)[:, None])
        self.machines, later = machines[y[rows], rivals], signs[y[rows], rivals] > 0
        sides, shares = 2 * self.machines + later, np.maximum(weights / weights.max(), LEAST_SHARE)
        within = shares[rows] / np.bincount(sides, shares[rows])[sides]
        # A class keeps the weight of all its rows, however few of its margins are known.
        totals = within * np.bincount(y, shares)[y[rows]]
        self._weights = totals / np.bincount(self.machines, totals)[self.machines]

        # Targets stop short of 0 and 1 by Laplace's rule, on Kish's effective number of rows in the class.
        doubt = 1 / (1 / np.bincount(sides, within**2)[sides] + 2)
        self.targets = np.where(later, 1 - doubt, doubt)

        f = np.where(later, 1, -1) * margins[rows, rivals]
        self.centres = self.mean(f)
        f = f - self.centres[self.machines]
        spreads = np.sqrt(self.mean(f * f))
        varies = spreads > LEAST_SPREAD * np.abs(self.centres)
        self.spreads = np.where(varies, spreads, 1.0)
        self.f = f * (varies / self.spreads)[self.machines]

    def mean(self, terms: Floats) -> Floats:
        return np.asarray(np.bincount(self.machines, self._weights * terms), float)

    def log_odds(self, slopes: Floats, offsets: Floats) -> Floats:
        return slopes[self.machines] * self.f + offsets[self.machines]

    def losses(self, slopes: Floats, offsets: Floats) -> Floats:
        z = self.log_odds(slopes, offsets)
        return self.mean(np.logaddexp(0, z) - self.targets * z)


def _minimise(values: _Values, slopes: Floats, offsets: Floats, *, free: bool) -> tuple[Floats, Floats]:
    """Newton's method with backtracking. Unless `free`, only the offsets move."""
    f = values.f if free else np.zeros_like(values.f)
    losses, active = values.losses(slopes, offsets), np.ones(len(slopes), bool)
    for _ in range(MOST_STEPS):
        p = expit(values.log_odds(slopes, offsets))
        errors, curvatures = p - values.targets, p * (1 - p)
        g_slope, g_offset = values.mean(errors * f), values.mean(errors)
        h_slope, h_offset = values.mean(curvatures * f * f) + RIDGE, values.mean(curvatures) + RIDGE
        h_both = values.mean(curvatures * f)
        determinant = h_slope * h_offset - h_both**2
        d_slope = (h_both * g_offset - h_offset * g_slope) / determinant
        d_offset = (h_both * g_slope - h_slope * g_offset) / determinant
        promised = -(g_slope * d_slope + g_offset * d_offset)
        active &= promised > TOLERANCE
        if not active.any():
            break
        steps = active.astype(float)
        for _ in range(MOST_HALVINGS):
            tried = values.losses(slopes + steps * d_slope, offsets + steps * d_offset)
            too_long = tried > losses - SUFFICIENT_FALL * steps * promised
            if not too_long.any():
                break
            steps[too_long] /= 2
        active &= ~too_long
        steps[too_long] = 0
        slopes, offsets = slopes + steps * d_slope, offsets + steps * d_offset
        losses = np.where(too_long, losses, tried)
    return slopes, offsets
