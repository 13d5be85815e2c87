"""Successive halving (Jamieson and Talwalkar, 2016): most cells are ruled out on subsamples of the rows."""

import numpy as np

from svmd.solver.matrices import Indices

GROWTH = 4  # each stage has this many times the rows of the one before
MIN_ROWS = 2500  # in a subsample, so halving starts at 10,000 rows
MIN_CLASS_ROWS = 50  # a subsample keeps this many rows of each class that has them
MIN_PROMOTED = 3  # cells that go on to the next stage


def subsamples(y: Indices, rows: Indices, folds: int, seed: int) -> list[Indices]:
    """Nested, stratified subsamples of `rows`, the smallest first. Small data has none."""
    random = np.random.default_rng(seed)
    members = [random.permutation(rows[y[rows] == own]) for own in np.unique(y[rows])]
    least, samples, shrinkage = max(MIN_CLASS_ROWS, folds), [rows], GROWTH
    while len(rows) >= shrinkage * MIN_ROWS:
        sample = np.concatenate([own[: max(len(own) // shrinkage, least)] for own in members])
        if 2 * len(sample) > len(samples[0]):  # so many small classes that it saves little
            break
        samples.insert(0, np.sort(sample))
        shrinkage *= GROWTH
    return samples[:-1]


def n_promoted(n_cells: int) -> int:
    """How many cells go on. Only an eighth, since a fit's cost grows faster than its rows."""
    return max(n_cells // (2 * GROWTH), MIN_PROMOTED)
