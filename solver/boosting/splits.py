"""Finds the class weights on each side of every split, with one sparse product and one cumulative sum."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from svmd.solver.boosting.binning import Bins, bin_features
from svmd.solver.control import Deadline
from svmd.solver.matrices import Floats, Indices, Mask, Matrix

_NONE = np.zeros(0, np.int32)
NO_BINS = Bins(_NONE, np.zeros(0), np.zeros(0, bool), _NONE, _NONE, _NONE, _NONE)


class Splits:
    """Split i asks whether x[features[i]] > thresholds[i].

    Features are binned a block at a time. Those that are left at the deadline get no splits.
    """

    def __init__(self, X: Matrix, positive: Mask, deadline: Deadline) -> None:
        blocks, self.cut_short = [NO_BINS], False
        for block in bin_features(X, positive):
            if len(blocks) > 1 and deadline.passed:
                self.cut_short = True
                break
            blocks.append(block)
        bins = Bins(*map(np.concatenate, zip(*(vars(block).values() for block in blocks), strict=True)))
        self.features, self.thresholds, self._above = bins.features, bins.thresholds, bins.above
        self.positive, self.count = positive, len(bins.features)
        places = np.arange(self.count, dtype=np.int32)
        self._first, self._end = places - bins.inner, places + bins.outer + 1
        cells = np.repeat(places, bins.sizes) + np.int32(self.count) * positive[bins.rows]
        # A matrix row for each class and bin. Its indices are sorted, which fixes the order of sums.
        shape = (2 * self.count, len(positive))
        self._members = csr_array((np.ones(len(cells)), (cells, bins.rows)), shape=shape)

    def weigh(self, weights: Floats, rows: Indices | None = None) -> Floats:
        """(2, splits): the weight of each class in each split's tail (see `binning`), among `rows` or all."""
        in_bins = self._members @ weights if rows is None else weights[rows] @ self._by_row[rows]
        running = np.zeros((2, self.count + 1))
        np.cumsum(in_bins.reshape(2, self.count), axis=1, out=running[:, 1:])
        return running.take(self._end, axis=1) - running.take(self._first, axis=1)

    def is_above(self, split: int) -> Mask:
        """For each row, whether it is above the threshold."""
        starts, above = self._members.indptr, self._above[split]
        is_above = np.full(len(self.positive), not above)
        for line in (0, self.count):
            tail = slice(starts[line + self._first[split]], starts[line + self._end[split]])
            is_above[self._members.indices[tail]] = above
        return is_above

    @cached_property
    def _by_row(self) -> csr_array:
        return self._members.T.tocsr()
