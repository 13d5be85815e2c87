"""Weighted sums of kernel values between fixed points and new rows, tile by tile in float64."""

from collections.abc import Sequence

import numpy as np

from svmd.solver.kernels.backend import Term
from svmd.solver.kernels.points import Points
from svmd.solver.kernels.tiles import STRIP_ROWS, cut_panels, cut_strips, panel_width, tile
from svmd.solver.matrices import Floats, Matrix, byte_size, slices
from svmd.solver.threads import Threads


class TiledCross:
    def __init__(self, points: Points, terms: Sequence[Term], n_outputs: int) -> None:
        self._kernel, self._centre, self._n_outputs = points.kernel, points.centre, n_outputs
        self._strips = [
            (strip, weights[:, strip.span], outputs)
            for rows, weights, outputs in terms
            for strip in cut_strips(points, rows, np.float64)
        ]
        self.nbytes = sum(byte_size(strip.values) + weights.nbytes for strip, weights, _ in self._strips)
        # Short strips leave room in a tile for more rows, and each tile costs a dozen NumPy calls.
        longest = max(len(points.centre) + 2, *(len(strip.rows) for strip, _, _ in self._strips), 1)
        self._width = panel_width(points, np.float64) * max(STRIP_ROWS // longest, 1)
        self.batch_rows = 2 * self._width

    def __call__(self, X: Matrix) -> Floats:
        n = X.shape[0]
        points = Points(X, self._kernel, self._centre, Threads(), sparsify=False)
        sums = np.zeros((self._n_outputs, n))
        panels = cut_panels(points, np.arange(n), np.float64, self._width)
        for span, panel in zip(slices(n, self._width), panels, strict=True):
            for strip, weights, outputs in self._strips:
                sums[outputs, span] += weights @ tile(strip, panel, reuse=True)
        return sums
