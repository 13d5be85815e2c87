"""Held-out values of a model that gives many rows one score, made fit to choose a cut on.

Each fold's model gives such rows a slightly different score. A cut between those would seem to part the rows,
while the model that is served gives them all one answer.
"""

import numpy as np

from svmd.solver.matrices import Floats

NEAR = 0.1  # how far from the margin a fold's rounding may put a row that is on it
# The rows near a margin are one tie if they are this share of all, and this share of them is on it.
MIN_NEAR_SHARE, MIN_ON_MARGIN = 0.05, 0.9
# With more scores than this, the served ones have learnt so much of the rows' labels that they would flatter.
MAX_LEVELS = 8
DECIMALS = 9  # equal rows may differ beyond these, by the order of a sum


def level_ties(held_out: Floats, own: Floats, tolerance: float) -> Floats:
    """`own` holds the served model's values of the same rows. Within `tolerance` of ±1 is on the margin."""
    for side in (-1.0, 1.0) if tolerance else ():
        near, on_margin = np.abs(held_out - side) <= NEAR, np.abs(own - side) <= tolerance
        if near.mean() >= MIN_NEAR_SHARE and on_margin[near].mean() >= MIN_ON_MARGIN:
            held_out, own = np.where(near, side, held_out), np.where(on_margin, side, own)
    levels, own_places = np.unique(own.round(DECIMALS), return_inverse=True)
    if len(levels) > MAX_LEVELS:
        return held_out
    # Rows that tie in the served model and in their fold take the served score.
    held_places = np.unique(held_out.round(DECIMALS), return_inverse=True)[1]
    _, pairs, sizes = np.unique(own_places * len(own) + held_places, return_inverse=True, return_counts=True)
    return np.where(sizes[pairs] > 1, levels[own_places], held_out)
