"""The products of an exact fit, on a cluster.

Each worker holds some strips of the rows, and a round sends it the rows that moved. It runs the CPU back end
on the same tiles as this machine, so the model does not depend on the workers.
"""

from collections.abc import Iterator
from functools import cache, cached_property, partial

import numpy as np

from svmd.solver.cluster.agent import pack
from svmd.solver.cluster.connection import Cluster
from svmd.solver.cluster.shards import Shards
from svmd.solver.cluster.stream import ShardedStream
from svmd.solver.kernels.backend import Product
from svmd.solver.kernels.functions import Linear
from svmd.solver.kernels.points import Points
from svmd.solver.kernels.rounding import FAR_NORM
from svmd.solver.kernels.stream import TiledStream
from svmd.solver.kernels.tiled import TiledBackend, bands
from svmd.solver.kernels.tiles import STRIP_ROWS, Strip, cut_strips
from svmd.solver.matrices import Floats, Indices, Matrix, Precision, slices
from svmd.solver.threads import Threads

MIN_ROWS = 20_000  # a fit of fewer takes a second or so, and stays local


class ShardedBackend(TiledBackend):
    def __init__(self, points: Points, threads: Threads, cluster: Cluster) -> None:
        super().__init__(points, threads)
        self._cluster = cluster
        # A linear product reads each row once, which is quicker than sending it.
        self._large = len(points.norms) >= MIN_ROWS and not isinstance(points.kernel, Linear)

    def stream(self, X: Matrix) -> TiledStream:
        if X.shape[0] < MIN_ROWS:
            return super().stream(X)
        return ShardedStream(X, self.points.kernel, self.points.centre, self._threads, self._cluster)

    def product(self, rows: Indices, precision: Precision) -> Product:
        if not self._large:
            return super().product(rows, precision)
        local, spans = cache(partial(super().product, rows, precision)), slices(len(rows), STRIP_ROWS)

        def load(pieces: list[int]) -> Iterator[bytes]:
            yield pack(_Excerpt(self.points, np.concatenate([rows[spans[piece]] for piece in pieces])))

        shards = Shards(self._cluster, len(spans), load)  # connects now, so a wrong address wastes no work

        def multiply(columns: Indices, weights: Floats) -> Floats:
            moved, product = _Excerpt(self.points, columns), np.empty((len(rows), *weights.shape[1:]))
            task = partial(_OnWorker.multiply, moved, self._is_local, precision, weights)
            if not (found := shards.map(task, len(rows) * len(columns) * self._entry_work, product.nbytes)):
                return local()(columns, weights)
            for pieces, values in found:
                for piece, own in zip(pieces, slices(len(values), STRIP_ROWS), strict=True):
                    product[spans[piece]] = values[own]
            return product

        return multiply

    def _symmetric_product(self, rows: Indices, beta: Floats) -> Floats:
        """Each worker is sent all these rows, and takes some bands of their matrix."""
        if not self._large:
            return super()._symmetric_product(rows, beta)
        n_bands, work = len(bands(len(rows))), len(rows) ** 2 / 2 * self._entry_work
        task = partial(_OnWorker.multiply_bands, _Excerpt(self.points, rows), self._is_local, beta)
        shards = Shards(self._cluster, n_bands, lambda _: ())
        if not (found := shards.map(task, work, n_bands * beta.nbytes // 2)):
            return super()._symmetric_product(rows, beta)
        by_band = {band: own for pieces, parts in found for band, own in zip(pieces, parts, strict=True)}
        product = np.zeros(len(rows))
        for band in sorted(by_band):
            product[-len(by_band[band]) :] += by_band[band]
        return product


class _Excerpt(Points):
    """Some of the points, with only what their tiles need."""

    def __init__(self, points: Points, rows: Indices) -> None:
        self.kernel, self.centre, self.norms = points.kernel, points.centre, points.norms[rows]
        self.augmented = points.augmented[rows]
        self.X = points.X[rows if self.norms.max(initial=0) > FAR_NORM else rows[:0]]
        self._cut: list[Strip] = []

    @cached_property
    def Z(self) -> Matrix:  # type: ignore[override]
        return self.augmented[:, :-2]

    def strips(self, precision: Precision, threads: Threads) -> list[Strip]:
        """Cached, since every round asks for the same precision."""
        self._cut = self._cut or cut_strips(self, np.arange(len(self.norms)), precision, threads=threads)
        return self._cut


class _OnWorker(TiledBackend):
    """Its points are the columns of a product. Whether tiles are skipped was decided on all the rows."""

    def __init__(self, points: Points, threads: Threads, skips_tiles: bool) -> None:
        super().__init__(points, threads)
        self._is_local = skips_tiles

    @classmethod
    def multiply(
        cls,
        columns: _Excerpt,
        skips_tiles: bool,
        precision: Precision,
        weights: Floats,
        threads: Threads,
        held: list[_Excerpt],
        _: list[int],
    ) -> Floats:
        backend, strips = cls(columns, threads, skips_tiles), held[0].strips(precision, threads)
        return backend._tiled_product(strips, precision, np.arange(len(weights)), weights)

    @classmethod
    def multiply_bands(
        cls,
        rows: _Excerpt,
        skips_tiles: bool,
        beta: Floats,
        threads: Threads,
        _: list[_Excerpt],
        numbers: list[int],
    ) -> list[Floats]:
        """Each band's part of the product, from the band's first row on."""
        backend, strips = cls(rows, threads, skips_tiles), rows.strips(np.float64, threads)
        chosen = [bands(len(beta))[number] for number in numbers]
        return [backend._band_product(strips, band, beta)[band.start * STRIP_ROWS :] for band in chosen]
