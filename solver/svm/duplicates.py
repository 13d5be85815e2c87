"""Identical rows of one class are solved as one row with a wider box."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from svmd.solver.kernels.points import Points, pattern_keys
from svmd.solver.matrices import Floats, Indices, Mask, Matrix, cached_slices, entries_per_row


@dataclass(frozen=True)
class DistinctRows:
    """Sorted by their pattern of zeros, so that tiles can skip features."""

    rows: Indices  # for each distinct row, the first row that equals it
    weights: Floats  # for each distinct row, the total weight of its copies
    places: Indices  # for each row, its distinct row
    row_weights: Floats
    weights_before: Floats  # for each row, the weight of its earlier copies

    def share_evenly(self, alphas: Floats) -> Floats:
        """From α of shape (distinct rows, rivals) to (rows, rivals), in proportion to the weights."""
        totals = self.weights[self.places]
        shares = np.divide(self.row_weights, totals, out=np.zeros(len(totals)), where=totals > 0)
        return alphas[self.places] * shares[:, None]

    def share_in_turn(self, alphas: Floats, C: float | Floats) -> Floats:
        """Fills one copy's box before the next one's, which leaves the fewest support vectors.

        `C` may have the shape of the result.
        """
        totals, boxes = alphas[self.places], C * self.row_weights[:, None]
        full = totals >= C * self.weights[self.places, None]
        return np.where(full, boxes, np.clip(totals - C * self.weights_before[:, None], 0, boxes))


def all_distinct(weights: Floats) -> DistinctRows:
    """Every row on its own, for a method that gains too little from merging to pay for the search."""
    rows = np.arange(len(weights))
    return DistinctRows(rows, weights, rows, weights, np.zeros(len(rows)))


@np.errstate(over="ignore", invalid="ignore")
def find_distinct(points: Points, y: Indices, weights: Floats) -> DistinctRows:
    X = points.X
    hashes = _hashes(X) * np.uint64(0x9E3779B97F4A7C15) + y.astype(np.uint64)
    order = np.lexsort((hashes, pattern_keys(points)))
    suspects = np.flatnonzero(hashes[order[1:]] == hashes[order[:-1]])
    earlier, later = order[suspects], order[suspects + 1]
    first = np.ones(len(order), bool)
    first[suspects + 1] = (y[earlier] != y[later]) | rows_differ(X, earlier, X, later)

    starts, groups = np.flatnonzero(first), np.cumsum(first) - 1
    places, before = np.empty_like(order), np.zeros(len(order))
    places[order] = groups
    before[order] = _sums_before(weights[order], np.arange(len(order)) - starts[groups])
    return DistinctRows(order[starts], np.add.reduceat(weights[order], starts), places, weights, before)


@np.errstate(over="ignore", invalid="ignore")
def first_copies(X: Matrix) -> Indices:
    """For each row, the first row that equals it, whatever their classes."""
    firsts = np.arange(X.shape[0])
    _, starts, groups = np.unique(_hashes(X), return_index=True, return_inverse=True)
    later = np.flatnonzero(starts[groups] != firsts)
    firsts[later] = starts[groups[later]]
    # Rows that differ only in a small feature beside a huge one can share a hash. Compare their bytes.
    seen: dict[bytes, int] = {}
    for row in later[rows_differ(X, later, X, firsts[later])].tolist():
        firsts[row] = seen.setdefault(_row_bytes(X, row), row)
    return firsts


def _row_bytes(X: Matrix, row: int) -> bytes:
    if isinstance(X, np.ndarray):
        return bytes(X[row].tobytes())
    entries = slice(X.indptr[row], X.indptr[row + 1])
    return bytes(X.indices[entries].tobytes() + X.data[entries].tobytes())


def _hashes(X: Matrix) -> NDArray[np.uint64]:
    direction = np.random.default_rng(0).uniform(1, 2, X.shape[1])
    # BLAS may round equal rows differently by their position; einsum does not.
    sums = np.einsum("ij,j->i", X, direction) if isinstance(X, np.ndarray) else X @ direction
    return np.ascontiguousarray(sums).view(np.uint64)


def rows_differ(X: Matrix, rows: Indices, other: Matrix, others: Indices) -> Mask:
    differ = np.zeros(len(rows), bool)
    for part in cached_slices(len(rows), entries_per_row(X)):
        differ[part] = (X[rows[part]] != other[others[part]]).sum(axis=1) > 0
    return differ


def _sums_before(weights: Floats, ranks: Indices) -> Floats:
    """Running sums that restart where the rank is 0. One global sum would lose small weights after large."""
    sums = np.where(ranks > 0, np.roll(weights, 1), 0.0)
    stride = 1
    while len(reaching := np.flatnonzero(ranks > stride)):
        sums[reaching] += sums[reaching - stride]
        stride *= 2
    return sums
