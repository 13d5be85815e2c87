"""Augmented rows on the device, and the tiles of kernel values between them. Call these within a turn."""

from collections.abc import Callable, Iterator

import numpy as np

from svmd.solver.gpu.device import Array, Gpu
from svmd.solver.kernels.functions import Kernel
from svmd.solver.kernels.points import Points
from svmd.solver.kernels.rounding import FAR_NORM
from svmd.solver.matrices import Indices, Mask, Matrix, Precision, dense, slices

PANEL_COLUMNS = 1024  # the longest sum that is taken in a tile's own precision
UPLOAD_ENTRIES = 1 << 22  # CuPy copies through pinned memory of the same size, and keeps it


def far_rows(points: Points) -> Mask:
    """A distance between two of these needs their direct difference, so the CPU takes them as columns."""
    return (points.norms > FAR_NORM) & points.kernel.stationary


class Tiles:
    def __init__(self, gpu: Gpu, kernel: Kernel) -> None:
        self._gpu, self._xp, self._kernel = gpu, gpu.xp, kernel

    def upload(self, n_rows: int, n_features: int, augmented: Callable[[slice], Matrix]) -> Array:
        """Dense float64 rows. They are made a run at a time, so the host never holds them all."""
        rows = self._xp.empty((n_rows, n_features + 2), dtype=self._xp.float64)
        for run in slices(n_rows, max(UPLOAD_ENTRIES // rows.shape[1], 1)):
            rows[run, :] = self._gpu.upload(dense(augmented(run)))
        return rows

    def upload_points(self, points: Points) -> Array:
        return self.upload(len(points.norms), len(points.centre), lambda run: points.augmented[run])

    def take(self, augmented: Array, rows: Indices, precision: Precision) -> Array:
        """Of shape (*rows.shape, features + 2)."""
        xp = self._xp
        taken = xp.take(augmented, self._gpu.upload(rows.ravel()), axis=0)
        taken = xp.astype(taken, self._gpu.dtype(precision), copy=False)
        return xp.reshape(taken, (*rows.shape, augmented.shape[1]))

    def columns(self, augmented: Array, rows: Indices, precision: Precision) -> Array:
        """Like `take`, with the last two features swapped."""
        taken = self.take(augmented, rows, precision)
        return self._xp.concat([taken[..., :-2], taken[..., -1:], taken[..., -2:-1]], axis=-1)

    def values(self, rows: Array, columns: Array) -> Array:
        return self._kernel.apply(rows @ self._xp.matrix_transpose(columns), xp=self._xp)

    def strips(self, n_rows: int, width: int, precision: Precision = np.float64) -> list[slice]:
        """Runs of rows that make a tile when each has this many values."""
        row_bytes = max(width, 1) * np.dtype(precision).itemsize
        return slices(n_rows, max(self._gpu.traits.tile_bytes // row_bytes, 1))

    def each(self, rows: Array, columns: Array) -> Iterator[tuple[slice, slice, Array]]:
        """Every tile, with its places among the rows and the columns."""
        precision: Precision = np.float32 if rows.dtype == self._xp.float32 else np.float64
        for strip in self.strips(rows.shape[0], min(columns.shape[0], PANEL_COLUMNS), precision):
            for panel in slices(columns.shape[0], PANEL_COLUMNS):
                yield strip, panel, self.values(rows[strip, :], columns[panel, :])

    def product(self, rows: Array, columns: Array, weights: Array) -> Array:
        """K @ weights in float64, for a vector or a matrix of weights that is on the device."""
        xp = self._xp
        rounded = xp.astype(weights, rows.dtype, copy=False)
        total = xp.zeros((rows.shape[0], *weights.shape[1:]), dtype=xp.float64)
        for strip, panel, K in self.each(rows, columns):
            total[strip, ...] += K @ rounded[panel, ...]
        return total
