"""Rounds held-out values to the served model's scores, if it has only a few distinct ones.

A fold's model may have other scores, or many more. A cut chosen between those would seem to separate rows to
which the served model gives the same score.
"""

import numpy as np

from svmd.app.learning.algorithms.score_findings import MAX_TOLERANCE
from svmd.solver.matrices import Floats

# A model has few scores if this many, each of at least this share of the rows, cover this share between them.
MAX_LEVELS, MIN_LEVEL_SHARE, MIN_COVERED = 8, 0.02, 0.9
MIN_HELD_ON_MARGIN = 0.1  # of the held-out rows. Chance puts far fewer there
DECIMALS = 9  # equal rows may differ beyond these, by the order of a sum


def level_ties(held_out: Floats, own: Floats, tolerance: float, support_share: float) -> Floats:
    """Moves each held-out value to the nearest of the served model's scores, if it has few.

    `own` holds its values of the same rows, and those within `tolerance` of ±1 are on the margin.
    `support_share` of its training rows are support vectors.
    """
    own, snapped = _snap(own, tolerance), _snap(held_out, tolerance)
    levels, sizes = np.unique(own, return_counts=True)
    largest = sizes.argsort(kind="stable")[-MAX_LEVELS:]
    levels = levels[np.sort(largest[sizes[largest] >= MIN_LEVEL_SHARE * len(own)])]
    if (tied := np.isin(own, levels)).mean() < MIN_COVERED:
        return held_out
    # A flexible model may hold every training row on the margin as a support vector, and tie no new rows.
    pinned = support_share >= MIN_COVERED * np.mean(np.abs(own) == 1) >= MIN_COVERED / 2
    if pinned and np.mean(np.abs(snapped) == 1) < MIN_HELD_ON_MARGIN:
        return held_out
    return np.where(tied, levels[(levels[1:] / 2 + levels[:-1] / 2).searchsorted(held_out)], snapped)


def settle_on_margin(held_out: Floats, tolerance: float) -> Floats:
    """If many values lie on the margin, puts them at exactly ±1, so that a curve treats them as tied."""
    snapped = _snap(held_out, min(tolerance, MAX_TOLERANCE))
    return snapped if tolerance and np.mean(np.abs(snapped) == 1) >= MIN_HELD_ON_MARGIN else held_out


def _snap(values: Floats, tolerance: float) -> Floats:
    return np.where(np.abs(np.abs(values) - 1) <= tolerance, np.sign(values), values.round(DECIMALS))
