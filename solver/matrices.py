"""Array types, and the few operations that differ between dense and sparse rows."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse

Floats: TypeAlias = NDArray[np.floating[Any]]
Indices: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Precision: TypeAlias = type[np.floating[Any]]
Matrix: TypeAlias = NDArray[np.float64] | csr_array

SAMPLE_ROWS = 501
SLICE_ENTRIES = 1 << 17
GOLDEN_RATIO = 0.618034  # its multiples, modulo 1, spread evenly and follow no period


def as_matrix(X: Any) -> Matrix:
    """Float64 rows: contiguous if dense, CSR with sorted and unique indices if sparse."""
    if not issparse(X):
        return np.ascontiguousarray(X, dtype=np.float64)
    rows = X if isinstance(X, csr_array) and X.dtype == np.float64 else csr_array(X, dtype=np.float64)
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    return rows


def dense(X: Matrix) -> Floats:
    values: Floats = X if isinstance(X, np.ndarray) else X.toarray()
    return values


def stored_values(X: Matrix) -> Floats:
    values: Floats = X.reshape(-1) if isinstance(X, np.ndarray) else X.data
    return values


def entries_per_row(X: Matrix) -> float:
    return float(X.size / max(X.shape[0], 1))


def byte_size(X: Matrix) -> int:
    return int(X.nbytes if isinstance(X, np.ndarray) else X.data.nbytes + X.indices.nbytes + X.indptr.nbytes)


def squared_norms(X: Matrix) -> Floats:
    if isinstance(X, np.ndarray):
        norms: Floats = np.vecdot(X, X)
    else:
        norms = csr_array((X.data * X.data, X.indices, X.indptr), X.shape) @ np.ones(X.shape[1])
    return norms


def slices(length: int, step: int) -> list[slice]:
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]


def even_slices(length: int, longest: int) -> list[slice]:
    """As many runs as `slices` gives, of nearly equal length."""
    return slices(length, math.ceil(length / math.ceil(length / longest))) if length else []


def cached_slices(length: int, row_entries: float) -> list[slice]:
    """Runs of rows small enough that their temporaries stay in the processor's cache."""
    return slices(length, max(int(SLICE_ENTRIES / max(row_entries, 1)), 1))


def sample(X: Matrix, max_rows: int = SAMPLE_ROWS) -> Matrix:
    """Rows from all over X, the same ones every time."""
    n, count = X.shape[0], min(max_rows, SAMPLE_ROWS)
    if n <= count:
        return X
    runs = np.arange(count)  # each gives one row, from a place that varies
    return X[((runs + runs * GOLDEN_RATIO % 1) * (n / count)).astype(np.intp)]


def nonzero_shares(X: Matrix) -> Floats:
    """For each feature, the share of rows in which it is not zero."""
    if isinstance(X, np.ndarray):
        counts = (X != 0).sum(axis=0)
    else:
        counts = np.bincount(X.indices[X.data != 0], minlength=X.shape[1])
    shares: Floats = counts / max(X.shape[0], 1)
    return shares


def combine_rows(X: Matrix, rows: Indices, weights: Floats, counts: Indices) -> Floats:
    """Weighted sums of rows of X. The first sum takes counts[0] of `rows` and `weights`, and so on."""
    if len(counts) == 1 and not isinstance(X, np.ndarray):
        return np.atleast_2d(np.bincount(rows, weights, X.shape[0]) @ X)
    used = weights != 0
    starts = np.append(0, np.cumsum(used))[np.append(0, np.cumsum(counts))]
    distinct, places = np.unique(rows[used], return_inverse=True)
    return dense(csr_array((weights[used], places, starts), (len(counts), len(distinct))) @ X[distinct])
