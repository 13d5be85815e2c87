"""Rows prepared so that one matrix product gives a kernel's argument.

A row x becomes the augmented row [z, offset, 1], where z is x centred and scaled. Its product with another
augmented row whose last two entries are swapped is z·z' + offset + offset'.
"""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, hstack

from svmd.solver.kernels.functions import Kernel
from svmd.solver.matrices import (
    SLICE_ENTRIES,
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
MIN_CENTRE_ROWS = 31
PATTERN_FEATURES = 64


class Points:
    """With `sparsify`, dense rows that mostly equal the centre become sparse."""

    @np.errstate(over="ignore", invalid="ignore")
    def __init__(
        self, X: Matrix, kernel: Kernel, centre: Floats, threads: Threads, *, sparsify: bool = True
    ) -> None:
        self.X, self.kernel, self.centre = X, kernel, centre
        self.Z: Matrix
        if isinstance(X, np.ndarray) and not (sparsify and _mostly_equal(X, centre)):
            self.augmented = _dense_augmented(X, kernel, centre, threads)
            self.Z = self.augmented[:, :-2]
            squares = self.augmented[:, -1].copy()
            self.augmented[:, -2], self.augmented[:, -1] = kernel.offset(squares), 1
        else:
            difference = _sparse_difference(X, centre)
            self.Z = difference if kernel.scale == 1 else difference * kernel.scale
            squares = squared_norms(self.Z)
        self._squares, self.norms = squares, np.sqrt(squares)

    @cached_property
    def augmented(self) -> Matrix:
        """Shape (rows, features + 2). Sparse rows get it on first use, since linear products need only Z."""
        ends = np.column_stack(
            np.broadcast_arrays(self.kernel.offset(self._squares), np.ones(len(self.norms)))
        )
        return hstack([self.Z, csr_array(ends)], format="csr")


def centre_of(X: Matrix, kernel: Kernel) -> Floats:
    """The origin, unless moving it leaves the kernel's values as they are."""
    return median_centre(X) if kernel.stationary else np.zeros(X.shape[1])


def median_centre(X: Matrix) -> Floats:
    """A value of each feature near its median: no outlier moves it, and mostly-zero features stay sparse."""
    n, features = X.shape
    if isinstance(X, np.ndarray):
        rows = sample(X, max(SLICE_ENTRIES // features, MIN_CENTRE_ROWS))
        return np.where(nonzero_shares(rows) > 0.5, np.sort(rows, axis=0)[len(rows) // 2], 0.0)
    # A sparse column with a share of zeros has a spread as large as its values, and gains nothing.
    centre, filled = np.zeros(features), np.flatnonzero(np.bincount(X.indices, minlength=features) > 0.99 * n)
    if len(filled):
        centre[filled] = median_centre(dense(sample(X)[:, filled]))
    return centre


def _mostly_equal(X: Floats, centre: Floats) -> bool:
    rows = sample(X, max(SLICE_ENTRIES // X.shape[1], MIN_CENTRE_ROWS))
    return bool(np.count_nonzero(rows != centre) < SPARSE_DENSITY * rows.size)


def _dense_augmented(X: Floats, kernel: Kernel, centre: Floats, threads: Threads) -> Floats:
    """Z, with ‖z‖² in the last column."""
    augmented = np.empty((len(X), X.shape[1] + 2))

    def fill(part: slice) -> None:
        Z = np.subtract(X[part], centre, out=augmented[part, :-2])
        Z *= kernel.scale
        augmented[part, -1] = squared_norms(Z)

    threads.each(fill, cached_slices(*X.shape))
    return augmented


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
    shares = nonzero_shares(sample(points.Z))
    gappy = np.flatnonzero(shares <= 0.5)
    if not len(gappy):
        return np.zeros(len(points.norms), np.uint64)
    features = gappy[np.argsort(-shares[gappy], kind="stable")[:PATTERN_FEATURES]]
    bits = np.zeros(points.Z.shape[1], np.uint64)
    bits[features] = np.uint64(1) << np.arange(len(features), dtype=np.uint64)[::-1]
    Z = points.Z
    if not isinstance(Z, np.ndarray):
        keys: Indices = csr_array((bits[Z.indices], Z.indices, Z.indptr), Z.shape).sum(axis=1)
        return keys
    parts = cached_slices(len(Z), len(features))
    return np.concatenate([(Z[part, features] != 0) @ bits[features] for part in parts])
