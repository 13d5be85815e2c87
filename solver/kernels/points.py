"""Rows prepared so that one matrix product gives a kernel's argument.

A row x becomes the augmented row [z, offset, 1], where z is x centred and scaled. Its product with another
augmented row whose last two entries are swapped is z·z' + offset + offset'.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, hstack

from svmd.solver.kernels.functions import Kernel
from svmd.solver.matrices import (
    Floats,
    Indices,
    Matrix,
    cached_slices,
    dense,
    nonzero_shares,
    sample,
    squared_norms,
)
from svmd.solver.threads import Threads

SPARSE_DENSITY = 0.2  # rows with a smaller share of non-zeros are kept as CSR
PATTERN_FEATURES = 64


@dataclass(frozen=True)
class Points:
    kernel: Kernel
    centre: Floats  # (features,)
    X: Matrix  # (rows, features), as given
    augmented: Matrix  # (rows, features + 2)
    norms: Floats  # ‖z‖


def median_centre(X: Matrix) -> Floats:
    """A value of each feature near its median: no outlier moves it, and mostly-zero features stay sparse."""
    rows = sample(X)
    filled = np.flatnonzero(nonzero_shares(rows) > 0.5)
    centre = np.zeros(X.shape[1])
    centre[filled] = np.sort(dense(rows[:, filled]), axis=0)[rows.shape[0] // 2]
    return centre


@np.errstate(over="ignore", invalid="ignore")
def make_points(
    X: Matrix, kernel: Kernel, centre: Floats, threads: Threads, *, sparsify: bool = True
) -> Points:
    """With `sparsify`, dense rows that mostly equal the centre become sparse."""
    if isinstance(X, np.ndarray) and not (sparsify and np.mean(sample(X) != centre) < SPARSE_DENSITY):
        return _dense_points(X, kernel, centre, threads)
    Z = _sparse_difference(X, centre) * kernel.scale
    squares = squared_norms(Z)
    ends = csr_array(np.column_stack(np.broadcast_arrays(kernel.offset(squares), np.ones(len(squares)))))
    return Points(kernel, centre, X, hstack([Z, ends], format="csr"), np.sqrt(squares))


def _dense_points(X: Floats, kernel: Kernel, centre: Floats, threads: Threads) -> Points:
    augmented, squares = np.empty((len(X), X.shape[1] + 2)), np.empty(len(X))

    def fill(part: slice) -> None:
        Z = np.subtract(X[part], centre, out=augmented[part, :-2])
        Z *= kernel.scale
        squares[part] = squared_norms(Z)

    threads.each(fill, cached_slices(*X.shape))
    augmented[:, -2], augmented[:, -1] = kernel.offset(squares), 1
    return Points(kernel, centre, X, augmented, np.sqrt(squares))


def _sparse_difference(X: Matrix, centre: Floats) -> csr_array:
    n, features = X.shape
    if isinstance(X, np.ndarray):
        entries = np.flatnonzero(centre != X)
        columns = entries % features
        starts = np.searchsorted(entries, np.arange(n + 1) * features)
        return csr_array((X.take(entries) - centre[columns], columns, starts), shape=X.shape)
    return X - csr_array(np.ones((n, 1))) @ csr_array(centre[None]) if centre.any() else X


def pattern_keys(points: Points) -> Indices:
    """Sorting by this key brings together rows that are zero in the same features, which tiles then skip."""
    shares = nonzero_shares(sample(points.augmented))[:-2]
    gappy = np.flatnonzero(shares <= 0.5)
    features = gappy[np.argsort(-shares[gappy], kind="stable")[:PATTERN_FEATURES]]
    bits = np.zeros(points.augmented.shape[1], np.uint64)
    bits[features] = np.uint64(1) << np.arange(len(features), dtype=np.uint64)[::-1]
    augmented = points.augmented
    if not isinstance(augmented, np.ndarray):
        keys: Indices = csr_array(
            (bits[augmented.indices], augmented.indices, augmented.indptr), augmented.shape
        ).sum(axis=1)
        return keys
    parts = cached_slices(len(augmented), len(features))
    return np.concatenate([(augmented[part, features] != 0) @ bits[features] for part in parts])
