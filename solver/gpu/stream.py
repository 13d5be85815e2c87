"""The passes of a landmark fit on the GPU. The rows are sent once, and their kernel values never return."""

from functools import cached_property

import numpy as np

from svmd.solver.gpu.device import Array, Gpu
from svmd.solver.gpu.tiles import Tiles, far_rows
from svmd.solver.kernels.functions import Kernel
from svmd.solver.kernels.stream import TiledStream
from svmd.solver.matrices import Floats, Indices, Matrix, Precision
from svmd.solver.threads import Threads


class GpuStream(TiledStream):
    def __init__(self, gpu: Gpu, X: Matrix, kernel: Kernel, centre: Floats, threads: Threads) -> None:
        super().__init__(X, kernel, centre, threads)
        self._gpu, self._on_gpu = gpu, Tiles(gpu, kernel)

    def products(
        self,
        rows: Indices,
        landmarks: Indices,
        precision: Precision,
        beta: Floats | None,
        weights: Floats | None,
    ) -> tuple[Floats, Floats]:
        far = far_rows(self.points(landmarks))
        scores, sums = np.zeros(len(rows)), np.zeros(len(landmarks))
        for members, products in ((~far, self._gpu_products), (far, super().products)):
            if members.any():
                own = None if beta is None else beta[members]
                part, sums[members] = products(rows, landmarks[members], precision, own, weights)
                scores += part
        return scores, sums

    def _gpu_products(
        self,
        rows: Indices,
        landmarks: Indices,
        precision: Precision,
        beta: Floats | None,
        weights: Floats | None,
    ) -> tuple[Floats, Floats]:
        gpu, xp, tiles = self._gpu, self._gpu.xp, self._on_gpu
        with gpu.turn():
            left = tiles.take(self._augmented, rows, precision)
            right = tiles.columns(self._augmented, landmarks, precision)
            scores, sums = (xp.zeros(len(each), dtype=xp.float64) for each in (rows, landmarks))
            by_column = None if beta is None else xp.astype(gpu.upload(beta), left.dtype)
            by_row = None if weights is None else xp.astype(gpu.upload(weights), xp.float64)
            for strip, panel, K in tiles.each(left, right):
                if by_column is not None:
                    scores[strip] += K @ by_column[panel]
                if by_row is not None:  # a strip is too long to be summed in float32
                    sums[panel] += by_row[strip] @ xp.astype(K, xp.float64, copy=False)
            return gpu.download(scores), gpu.download(sums)

    @cached_property
    def _augmented(self) -> Array:
        n_rows, n_features = self._X.shape
        return self._on_gpu.upload(n_rows, n_features, lambda run: self.points(run).augmented)
