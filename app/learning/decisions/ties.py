"""Held-out values of a model that gives many rows one score, made fit to choose a cut on.

Each fold's model gives such rows a slightly different score. A cut between those would seem to part the rows,
while the model that is served gives them all one answer.
"""

import numpy as np

from svmd.solver.matrices import Floats

MIN_TIED_ROWS, MIN_TIED_SHARE = 10, 0.02  # a smaller tie changes no score by much
DECIMALS = 9  # equal rows may differ beyond these, by the order of a sum


def level_ties(held_out: Floats, own: Floats, tolerance: float) -> Floats:
    """Rows that tie in large numbers, in their folds and in the served model's values `own`, take the latter.

    Values within `tolerance` of ±1 are tied too: an SVM puts them on its margin, and the rest is rounding.
    """
    held_levels, own_levels = _levels(held_out, tolerance), _levels(own, tolerance)
    held_places, own_places = (np.unique(each, return_inverse=True)[1] for each in (held_levels, own_levels))
    _, pairs, sizes = np.unique(own_places * len(own) + held_places, return_inverse=True, return_counts=True)
    tied = sizes[pairs] > 1
    tied &= np.bincount(own_places, tied)[own_places] >= max(MIN_TIED_ROWS, MIN_TIED_SHARE * len(own))
    return np.where(tied, own_levels, held_levels) if tied.any() else held_out


def _levels(values: Floats, tolerance: float) -> Floats:
    return np.where(np.abs(np.abs(values) - 1) <= tolerance, np.sign(values), values.round(DECIMALS))
