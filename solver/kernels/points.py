"""Rows prepared so that one matrix product gives a kernel's argument.

A row x becomes the wide row [z, a, 1], where z is x centred and scaled. Its product with another wide
row whose last two entries are swapped is z·z' + a + a'. With z = √(2γ)(x − centre) and a = −‖z‖²/2 that
is −γ‖x − x'‖²; with z = √γ·x and a = coef0/2 it is γ·x·x' + coef0.
"""

import math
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
    X: Matrix  # (rows, features), as given
    wide: Matrix  # (rows, features + 2)
    norms: Floats  # ‖z‖


def median_centre(X: Matrix) -> Floats:
    """A value of each feature near its median: no outlier moves it, and mostly-zero features stay sparse."""
    rows = sample(X)
    filled = np.flatnonzero(nonzero_shares(rows) > 0.5)
    centre = np.zeros(X.shape[1])
    centre[filled] = np.sort(dense(rows[:, filled]), axis=0)[rows.shape[0] // 2]
    return centre


def kernel_scale(kernel: Kernel) -> float:
    return 1.0 if kernel.name == "linear" else math.sqrt(kernel.gamma * (2 if kernel.name == "rbf" else 1))


def widen(X: Matrix, kernel: Kernel, centre: Floats, threads: Threads, *, sparsify: bool = True) -> Points:
    """With `sparsify`, dense rows that mostly equal the centre become sparse."""
    scale = kernel_scale(kernel)
    if isinstance(X, np.ndarray) and not (sparsify and np.mean(sample(X) != centre) < SPARSE_DENSITY):
        return _widen_dense(X, kernel, centre, scale, threads)
    Z = _sparse_difference(X, centre) * scale
    squares = squared_norms(Z)
    ends = csr_array(np.column_stack([_offsets(kernel, squares), np.ones(len(squares))]))
    return Points(kernel, X, hstack([Z, ends], format="csr"), np.sqrt(squares))


def _widen_dense(X: Floats, kernel: Kernel, centre: Floats, scale: float, threads: Threads) -> Points:
    wide, squares = np.empty((len(X), X.shape[1] + 2)), np.empty(len(X))

    def fill(part: slice) -> None:
        Z = np.subtract(X[part], centre, out=wide[part, :-2])
        Z *= scale
        squares[part] = squared_norms(Z)

    threads.each(fill, cached_slices(*X.shape))
    wide[:, -2], wide[:, -1] = _offsets(kernel, squares), 1
    return Points(kernel, X, wide, np.sqrt(squares))


def _offsets(kernel: Kernel, squares: Floats) -> Floats:
    if kernel.name == "rbf":
        return -squares / 2
    return np.full(len(squares), 0.0 if kernel.name == "linear" else kernel.coef0 / 2)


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
    shares = nonzero_shares(sample(points.wide))[:-2]
    gappy = np.flatnonzero(shares <= 0.5)
    features = gappy[np.argsort(-shares[gappy], kind="stable")[:PATTERN_FEATURES]]
    bits = np.zeros(points.wide.shape[1], np.uint64)
    bits[features] = np.uint64(1) << np.arange(len(features), dtype=np.uint64)[::-1]
    wide = points.wide
    if not isinstance(wide, np.ndarray):
        keys: Indices = csr_array((bits[wide.indices], wide.indices, wide.indptr), wide.shape).sum(axis=1)
        return keys
    parts = cached_slices(len(wide), len(features))
    return np.concatenate([(wide[part, features] != 0) @ bits[features] for part in parts])
