"""Weighted sums of kernel values between fixed points and batches of new rows, in float64 on the GPU."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from svmd.solver.gpu.device import Array, Gpu
from svmd.solver.gpu.tiles import UPLOAD_ENTRIES, Tiles, far_rows
from svmd.solver.kernels.backend import Term
from svmd.solver.kernels.cross import TiledCross
from svmd.solver.kernels.points import Points
from svmd.solver.kernels.tiles import ENTRY_WORK
from svmd.solver.matrices import Floats, Mask, Matrix, entries_per_row
from svmd.solver.threads import Threads

# Multiply-adds. The CPU does less in about a millisecond, and a server does it on its event loop, which
# must never wait for a turn.
MIN_WORK = 30_000_000
MAX_BATCH_ROWS = 1 << 15


class GpuCross(TiledCross):
    """The points go to the device with the first large batch."""

    def __init__(self, gpu: Gpu, points: Points, terms: Sequence[Term], n_outputs: int) -> None:
        super().__init__(points, terms, n_outputs)
        self._gpu, self._tiles, self._points = gpu, Tiles(gpu, points.kernel), points
        far = far_rows(points)
        self._near = [_only(term, ~far) for term in terms]
        self._far = TiledCross(points, [_only(term, far) for term in terms], n_outputs)
        self._any_far, entry_work = far.any(), entries_per_row(points.augmented) + ENTRY_WORK
        self._row_work = sum(len(term.rows) * entry_work + term.weights.size for term in terms)
        self.nbytes += self._far.nbytes + sum(term.weights.nbytes for term in self._near)
        self.batch_rows = min(UPLOAD_ENTRIES // len(points.centre) + 1, MAX_BATCH_ROWS)

    def __call__(self, X: Matrix) -> Floats:
        n, gpu, tiles = X.shape[0], self._gpu, self._tiles
        if n == 1 or n * self._row_work < MIN_WORK:
            return super().__call__(X)
        points = Points(X, self._kernel, self._centre, Threads(), sparsify=False)
        with gpu.turn():
            rows = tiles.upload_points(points)
            products = [tiles.product(rows, columns, weights) for columns, weights in self._on_device]
            found = gpu.download(gpu.xp.concat(products, axis=1)).T
        sums, start = self._far(X) if self._any_far else np.zeros((self._n_outputs, n)), 0
        for term in self._near:
            sums[term.outputs] += found[start : start + len(term.outputs)]
            start += len(term.outputs)
        return sums

    @cached_property
    def _on_device(self) -> list[tuple[Array, Array]]:
        """Each term's columns and weights."""
        augmented = self._tiles.upload_points(self._points)
        return [
            (self._tiles.columns(augmented, term.rows, np.float64), self._gpu.upload(term.weights.T))
            for term in self._near
        ]


def _only(term: Term, wanted: Mask) -> Term:
    """The part of a term that comes from the wanted points."""
    own = wanted[term.rows]
    return Term(term.rows[own], term.weights[:, own], term.outputs)
