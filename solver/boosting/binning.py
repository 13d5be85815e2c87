"""Sorts each feature once, and cuts it into bins at the thresholds that are worth trying.

Each feature has a base value: 0 if the rows are sparse, otherwise about its median. The rows of the base bin
are not stored, since their weight is the total less that of the other bins. Every other bin defines one
split, whose tail is that bin and all those further from the base.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from svmd.solver.matrices import Floats, Indices, Mask, Matrix, sample, slices

RESOLUTION = 256  # a feature keeps all its useful thresholds up to this many, and at most 3 times as many
BLOCK_ENTRIES = 1 << 18
BLOCK_FEATURES = 1 << 16  # NumPy sorts 16-bit keys in linear time


@dataclass(frozen=True)
class Bins:
    """The bins of a block of features. The tail of split i is bins i − inner[i] to i + outer[i]."""

    features: Indices
    thresholds: Floats
    above: Mask  # whether the bin lies above the base value
    inner: Indices
    outer: Indices
    sizes: Indices
    rows: Indices  # grouped by bin


def bin_features(X: Matrix, positive: Mask) -> Iterator[Bins]:
    if isinstance(X, np.ndarray):
        some = sample(X)
        base = np.sort(some, axis=0)[len(some) // 2]
        for span in slices(X.shape[1], min(max(BLOCK_ENTRIES // len(X), 1), BLOCK_FEATURES)):
            block = np.ascontiguousarray(X[:, span].T)
            listed = np.flatnonzero(block != base[span, None])
            columns, rows = np.divmod(listed, len(X))
            features = np.arange(span.start, span.stop)
            yield _cut(features, base[span], columns, rows, block.ravel()[listed], positive)
        return
    features, narrow = np.unique(X.indices, return_inverse=True)
    by_feature = csr_array((X.data, narrow, X.indptr), shape=(X.shape[0], len(features))).tocsc()
    blocks = by_feature.indptr[:-1] // BLOCK_ENTRIES + np.arange(len(features)) // BLOCK_FEATURES
    for start, stop in pairwise([*np.flatnonzero(_changes(blocks)), len(features)]):
        part = by_feature[:, start:stop]
        # A feature that is never 0 takes one of its own values as its base, so that 0 adds no threshold.
        base = np.where(np.diff(part.indptr) == X.shape[0], part.data[part.indptr[:-1]], 0)
        yield _cut(features[start:stop], base, part.tocoo().col, part.indices, part.data, positive)


def _cut(
    features: Indices, base: Floats, columns: Indices, rows: Indices, values: Floats, positive: Mask
) -> Bins:
    """(columns, rows, values) are the entries that differ from `base`.

    One entry is added for each feature, to stand for all its rows at the base value.
    """
    width, n = len(features), len(positive)
    unlisted = n - np.bincount(columns, minlength=width)
    unlisted_positive = positive.sum() - np.bincount(columns[positive[rows]], minlength=width)
    columns, values = np.append(columns, np.arange(width)), np.append(values, base)
    order = np.argsort(values)
    order = order[np.argsort(columns[order].astype(np.uint16), kind="stable")]
    columns, values, listed = columns[order], values[order], order < len(rows)

    starts = np.flatnonzero(_changes(columns) | _changes(values))  # of each run of equal values
    counts = np.add.reduceat(np.append(np.ones(len(rows), np.intp), unlisted)[order], starts)
    positives = np.add.reduceat(np.append(positive[rows], unlisted_positive)[order], starts)
    starts = starts[_bin_starts(columns[starts], counts, positives, n)]

    sizes, owners = np.diff(starts, append=len(values)), columns[starts]
    is_base = np.logical_or.reduceat(~listed, starts)
    bins = np.flatnonzero(~is_base)
    owner = owners[bins]
    above = bins > np.flatnonzero(is_base)[owner]
    first_above = starts[bins + ~above]
    return Bins(
        features=features[owner],
        thresholds=_between(values[first_above - 1], values[first_above]),
        above=above,
        inner=np.where(above, 0, bins - owners.searchsorted(owner)),
        outer=np.where(above, owners.searchsorted(owner, "right") - 1 - bins, 0),
        sizes=sizes[bins],
        rows=rows[order[np.repeat(~is_base, sizes)]].astype(np.int32),
    )


def _bin_starts(columns: Indices, counts: Indices, positives: Indices, n: int) -> Indices:
    """Which distinct values start a bin. No best split lies within a run of one class (Fayyad and Irani,
    1992).

    If too many are left, it keeps those that are evenly spaced or next to a quantile of the rows.
    """
    mixed = (positives > 0) & (positives < counts)
    useful = np.flatnonzero(_changes(columns) | _changes(positives > 0) | mixed | np.roll(mixed, 1))
    owners = columns[useful]
    ranks, totals = np.arange(len(useful)) - owners.searchsorted(owners), np.bincount(owners)[owners]
    spaced = _changes(owners) | _changes(ranks * RESOLUTION // totals)
    past_quantile = _changes((np.cumsum(counts) - counts)[useful] * RESOLUTION // n)
    return useful[spaced | past_quantile | np.roll(past_quantile, -1)]


def _changes(values: Floats | Indices | Mask) -> Mask:
    changed = np.ones(len(values), bool)
    changed[1:] = values[1:] != values[:-1]
    return changed


def _between(low: Floats, high: Floats) -> Floats:
    """low ≤ threshold < high, even for neighbouring floats and for those whose sum overflows."""
    middle = low / 2 + high / 2
    return np.where((low <= middle) & (middle < high), middle, low)
