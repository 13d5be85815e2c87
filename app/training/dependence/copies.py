"""Finds rows that are copies, or nearly, of others, as oversampling or a careless join leaves them."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from svmd.app.training.dependence.likeness import neighbours, sample_pairs
from svmd.app.training.dependence.suspect import Rows
from svmd.solver.matrices import Floats, Indices, Matrix, slices

MIN_MEASUREMENTS = 3  # with fewer such features, rows coincide by chance, and new rows will too
NEAR = 0.05  # of the usual distance between two rows
LAGS = (1, 2, 4)
BATCH_CELLS = 1 << 20


def copy_codes(rows: Rows) -> Indices | None:
    """A number for each row, which its copies share. None if there are none.

    Copies lie together along any direction, so each row is compared only with the next few along one.
    """
    X = rows.X
    if np.count_nonzero(rows.comparer.measurements) < MIN_MEASUREMENTS:
        return None
    direction = np.random.default_rng(rows.seed).normal(size=X.shape[1])
    order = rows.counted[np.argsort((X @ direction)[rows.counted], kind="stable")]
    random_pairs = sample_pairs(neighbours(rows.shuffled))
    radius = NEAR * np.median(_distances(X[random_pairs[0]], X[random_pairs[1]]))
    near, n_within_twice = [], 0
    for part in slices(len(order), max(BATCH_CELLS * X.shape[0] // max(X.size, 1), 1)):
        run = order[part.start : part.stop + max(LAGS)]
        block = X[run]
        for lag in LAGS:
            distances = _distances(block[:-lag], block[lag:])[: part.stop - part.start]
            at = np.flatnonzero(distances <= radius)
            near.append([run[at], run[at + lag]])
            n_within_twice += int(np.count_nonzero(distances <= 2 * radius))
    first, second = np.hstack(near)
    # Where rows are near by chance, still more of them lie just beyond the radius.
    if 2 * len(first) <= n_within_twice:
        return None
    links = coo_array((np.ones(len(first)), (first, second)), shape=(X.shape[0], X.shape[0]))
    return np.asarray(connected_components(links, directed=False)[1], np.intp)


def _distances(first: Matrix, second: Matrix) -> Floats:
    return np.asarray(abs(first - second).sum(axis=1))
