"""The GPU back end. Its rows stay on the device, so a round sends only indices and weights."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial

import numpy as np

from svmd.solver.gpu.cross import GpuCross
from svmd.solver.gpu.device import Array, Gpu
from svmd.solver.gpu.stream import GpuStream
from svmd.solver.gpu.tiles import PANEL_COLUMNS, Tiles, far_rows
from svmd.solver.kernels.backend import Backend, Product, Term
from svmd.solver.kernels.functions import Linear
from svmd.solver.kernels.points import Points
from svmd.solver.kernels.rounding import Rounding
from svmd.solver.kernels.stored import support_scores
from svmd.solver.kernels.tiled import TiledBackend
from svmd.solver.kernels.tiles import DENSE_PANEL_FEATURES, panel_width
from svmd.solver.matrices import Floats, Indices, Matrix, Precision
from svmd.solver.placement import ComputedOn, Placement
from svmd.solver.threads import Threads


class GpuPlacement(Placement):
    def __init__(self) -> None:
        self._gpu = Gpu()

    def __call__(self, points: Points, threads: Threads) -> Backend:
        # A linear kernel's values are never formed, and the array API has no sparse matrix.
        wide_and_sparse = len(points.centre) > DENSE_PANEL_FEATURES and not isinstance(points.X, np.ndarray)
        if isinstance(points.kernel, Linear) or wide_and_sparse:
            return super().__call__(points, threads)
        return GpuBackend(self._gpu, points, threads)

    @property
    def computed_on(self) -> ComputedOn:  # type: ignore[override]
        return "cuda" if self._gpu.used else "cpu"

    def check(self) -> None:
        _ = self._gpu.traits

    def close(self) -> None:
        self._gpu.release()


class GpuBackend(TiledBackend):
    def __init__(self, gpu: Gpu, points: Points, threads: Threads) -> None:
        super().__init__(points, threads)
        self._gpu, self._tiles, self._far = gpu, Tiles(gpu, points.kernel), far_rows(points)

    @cached_property
    @np.errstate(over="ignore", invalid="ignore")
    def rounding(self) -> Rounding:
        """CUDA's float64 exp and tanh are as accurate as the CPU's, but the sums here are longer."""
        on_cpu = self.points.kernel.rounding(self.points.norms)
        longer = math.sqrt(PANEL_COLUMNS / panel_width(self.points, np.float64))
        return replace(
            on_cpu,
            column_factors=longer * on_cpu.column_factors,
            fits_float32=on_cpu.fits_float32 and self._gpu.traits.has_float32,
        )

    def block(self, rows: Indices, precision: Precision) -> Floats:
        if self._far[rows].any():
            return super().block(rows, precision)
        tiles, K = self._tiles, np.empty((len(rows), len(rows)), precision)
        with self._gpu.turn():
            columns = tiles.columns(self._augmented, rows, precision)
            for strip in tiles.strips(len(rows), len(rows), precision):
                left = tiles.take(self._augmented, rows[strip], precision)
                K[strip] = self._gpu.download(tiles.values(left, columns))
        return K

    def batch(self, rows: Indices, columns: Indices, precision: Precision) -> Floats:
        tiles = self._tiles
        with self._gpu.turn():
            left = tiles.take(self._augmented, rows, precision)
            K = tiles.values(left, tiles.columns(self._augmented, columns, precision))
            return self._gpu.download(K).astype(precision, copy=False)

    def product(self, rows: Indices, precision: Precision) -> Product:
        gpu, tiles, on_cpu = self._gpu, self._tiles, cache(partial(super().product, rows, precision))
        with gpu.turn():
            left = tiles.take(self._augmented, rows, precision)

        def multiply(columns: Indices, weights: Floats) -> Floats:
            far = self._far[columns]
            with gpu.turn():
                right = tiles.columns(self._augmented, columns[~far], precision)
                product = gpu.download(tiles.product(left, right, gpu.upload(weights[~far])))
            return product + on_cpu()(columns[far], weights[far]) if far.any() else product

        return multiply

    def scores(self, rows: Indices, precision: Precision = np.float64) -> Callable[[Floats], Floats]:
        return support_scores(self, rows, np.float64)

    def bounded_product(self, rows: Indices, columns: Indices, weights: Floats) -> None:
        """No trial can prove that cuBLAS never uses TF32, so a certificate rests on float64 alone."""

    def cross(self, terms: Sequence[Term], n_outputs: int) -> GpuCross:
        return GpuCross(self._gpu, self.points, terms, n_outputs)

    def stream(self, X: Matrix) -> GpuStream:
        return GpuStream(self._gpu, X, self.points.kernel, self.points.centre, self._threads)

    @cached_property
    def _augmented(self) -> Array:
        return self._tiles.upload_points(self.points)
