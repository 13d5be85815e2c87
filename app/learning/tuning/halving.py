"""Subsamples on which most cells can be ruled out before any is fitted on all the rows."""

import numpy as np

from svmd.solver.matrices import Indices

GROWTH = 4
MIN_ROWS = 2500
MIN_CLASS_ROWS = 50
MIN_PROMOTED = 3


def subsamples(y: Indices, rows: Indices, folds: int, seed: int) -> list[Indices]:
    """Nested, stratified parts of `rows`, the smallest first. Small data has none."""
    random = np.random.default_rng(seed)
    members = [random.permutation(rows[y[rows] == own]) for own in np.unique(y[rows])]
    least, samples, shrinkage = max(MIN_CLASS_ROWS, folds), [rows], GROWTH
    while len(rows) >= shrinkage * MIN_ROWS:
        sample = np.concatenate([own[: max(len(own) // shrinkage, least)] for own in members])
        if 2 * len(sample) > len(samples[0]):  # the classes are too many and too small to thin
            break
        samples.insert(0, np.sort(sample))
        shrinkage *= GROWTH
    return samples[:-1]


def n_promoted(n_cells: int) -> int:
    """How many cells go on to the next larger sample. Fits cost more than in proportion to their rows."""
    return max(n_cells // (2 * GROWTH), MIN_PROMOTED)
