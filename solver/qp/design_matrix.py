"""The rows of a linear machine, [x − centre, 0, 1], and the products that the interior point needs."""

import numpy as np

from svmd.solver.kernels.points import Points
from svmd.solver.kernels.tiles import cut_strips
from svmd.solver.matrices import SLICE_ENTRIES, Floats, Indices, dense, entries_per_row, slices
from svmd.solver.threads import Threads

PARTIAL_SUM_ENTRIES = 1 << 23
MAX_PARTIAL_SUMS = 8
THREADED_WORK = 10_000_000


class DesignMatrix:
    def __init__(self, points: Points, rows: Indices, threads: Threads) -> None:
        height = max(int(SLICE_ENTRIES / 2 / entries_per_row(points.augmented)), 1024)
        self._strips = cut_strips(points, rows, np.float64, height)
        self._threads = threads
        self.shape = (len(rows), int(points.augmented.shape[1]))

    def times(self, v: Floats) -> Floats:
        return np.concatenate([strip.values @ v[strip.features] for strip in self._strips])

    def magnitudes_times(self, v: Floats) -> Floats:
        """|A| @ |v|, the size of the terms that `times` adds up."""
        return np.concatenate([abs(strip.values) @ np.abs(v[strip.features]) for strip in self._strips])

    def transposed_times(self, weights: Floats) -> Floats:
        total = np.zeros(self.shape[1])
        for strip in self._strips:
            total[strip.features] += weights[strip.span] @ strip.values
        return total

    def weighted_square(self, weights: Floats) -> Floats:
        """Aᵀ diag(weights) A, for weights that are not negative."""
        rows, width = self.shape
        count = min(max(PARTIAL_SUM_ENTRIES // width**2, 1), MAX_PARTIAL_SUMS, len(self._strips))
        groups = slices(len(self._strips), -(-len(self._strips) // count))
        sums, roots = np.zeros((len(groups), width, width)), np.sqrt(weights)[:, None]

        def add(group: int) -> None:
            for strip in self._strips[groups[group]]:
                scaled, used = strip.values * roots[strip.span], strip.features
                sums[group][used if isinstance(used, slice) else np.ix_(used, used)] += dense(
                    scaled.T @ scaled
                )

        self._threads.each(add, range(len(groups)), worthwhile=rows * width**2 > THREADED_WORK)
        square: Floats = sums.sum(axis=0)
        return square


class SignedDesignMatrix(DesignMatrix):
    """[x − centre, y, 1], for a ν form. The weight of y is the multiplier of its second constraint."""

    def __init__(self, points: Points, rows: Indices, y: Floats, threads: Threads) -> None:
        super().__init__(points, rows, threads)
        self._y = y

    def times(self, v: Floats) -> Floats:
        product: Floats = super().times(v) + v[-2] * self._y
        return product

    def transposed_times(self, weights: Floats) -> Floats:
        total = super().transposed_times(weights)
        total[-2] = weights @ self._y
        return total

    def weighted_square(self, weights: Floats) -> Floats:
        square = super().weighted_square(weights)
        square[-2] = square[:, -2] = self.transposed_times(weights * self._y)
        return square
