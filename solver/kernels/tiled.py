"""The CPU back end: computes kernel values tile by tile when they are asked for, and stores none."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import TypeAlias

import numpy as np
from scipy.sparse import csr_array

from svmd.solver.kernels.backend import Product, Term
from svmd.solver.kernels.cross import TiledCross
from svmd.solver.kernels.error_bound import product_with_bounds
from svmd.solver.kernels.functions import Linear
from svmd.solver.kernels.linear import LinearRows
from svmd.solver.kernels.points import Points
from svmd.solver.kernels.rounding import FAR_NORM, Rounding
from svmd.solver.kernels.stream import TiledStream
from svmd.solver.kernels.tiles import (
    DENSE_PANEL_FEATURES,
    ENTRY_WORK,
    NEGLIGIBLE_EXPONENTS,
    STRIP_ROWS,
    Panel,
    Strip,
    cut_panels,
    cut_strips,
    near_panels,
    panel_width,
    tile,
)
from svmd.solver.matrices import (
    Floats,
    Indices,
    Matrix,
    Precision,
    dense,
    entries_per_row,
    even_slices,
    slices,
)
from svmd.solver.threads import Threads

Panels: TypeAlias = Sequence[tuple[slice | Indices, Panel]]

LOCAL_FEATURES, LOCAL_ROWS = 256, 4096  # with more features or fewer rows, no tiles are skipped
DENSIFIED_ENTRIES = 1 << 22  # sparse rows this few are made dense for `batch`
BLOCK_SIDE = 240  # transposing a tile whose side is a power of two takes three times as long
BOUNDED_WORK = 2e9  # multiply-adds from which `bounded_product` pays
MAX_BOUND = 0.3  # of the margin
SYMMETRIC_ROWS = 4 * STRIP_ROWS
MAX_BANDS = 64  # of a symmetric product. A cluster's workers take whole bands
PANEL_ENTRIES = 1 << 19  # how much of the columns' rows is dense at one time
THREADED_WORK = 4_000_000  # multiply-adds below which a second thread costs more than it saves


def bands(n_rows: int) -> list[slice]:
    """The strips of so many rows, in runs."""
    n_strips = -(-n_rows // STRIP_ROWS)
    return slices(n_strips, -(-n_strips // MAX_BANDS))


class TiledBackend:
    def __init__(self, points: Points, threads: Threads) -> None:
        self.points, self._threads = points, threads
        self._entry_work = entries_per_row(points.Z) + ENTRY_WORK
        self._max_norm = float(points.norms.max(initial=0))
        self._dense: dict[Precision, Floats] = {}

    @cached_property
    @np.errstate(over="ignore", invalid="ignore")
    def rounding(self) -> Rounding:
        return self.points.kernel.rounding(self.points.norms)

    def block(self, rows: Indices, precision: Precision) -> Floats:
        strips = cut_strips(self.points, rows, precision, BLOCK_SIDE)
        panels = cut_panels(self.points, rows, precision, BLOCK_SIDE)
        if len(strips) == 1:
            return tile(strips[0], panels[0])
        K = np.empty((len(rows), len(rows)), precision)
        worthwhile = K.size * self._entry_work > 2 * THREADED_WORK

        def fill(down: int) -> None:
            for across in range(down, len(strips)):
                first, second = strips[down].span, strips[across].span
                K[first, second] = values = tile(strips[down], panels[across])
                if down != across:
                    K[second, first] = values.T

        self._threads.each(fill, range(len(strips)), worthwhile=worthwhile)
        return K

    def product(self, rows: Indices, precision: Precision) -> Product:
        if isinstance(self.points.kernel, Linear):
            return LinearRows(self.points.Z, rows, self._threads).product
        return partial(self._tiled_product, self._strips(rows, precision), precision)

    def scores(self, rows: Indices, precision: Precision = np.float64) -> Callable[[Floats], Floats]:
        if isinstance(self.points.kernel, Linear):
            Z = self._rounded_Z if precision is np.float32 else self.points.Z
            return LinearRows(Z, rows, self._threads).scores
        return partial(self._scores, rows)

    def bounded_product(
        self, rows: Indices, columns: Indices, weights: Floats
    ) -> tuple[Floats, Floats] | None:
        large = len(rows) * len(columns) * self._entry_work > BOUNDED_WORK
        if not (large and self.points.kernel.stationary and self.rounding.fits_float32):
            return None
        _, bounds = product_with_bounds(self, rows[:: len(rows) // 128 + 1], columns, weights)
        return product_with_bounds(self, rows, columns, weights) if np.median(bounds) < MAX_BOUND else None

    def _scores(self, rows: Indices, beta: Floats) -> Floats:
        support, others = np.flatnonzero(beta), np.flatnonzero(beta == 0)
        if len(support) < SYMMETRIC_ROWS:
            return self.product(rows, np.float64)(rows[support], beta[support])
        scores = np.empty(len(rows))
        scores[support] = self._symmetric_product(rows[support], beta[support])
        if len(others):
            scores[others] = self.product(rows[others], np.float64)(rows[support], beta[support])
        return scores

    @property
    def can_batch(self) -> bool:
        Z = self.points.Z
        fits = isinstance(Z, np.ndarray) or Z.shape[0] * Z.shape[1] <= DENSIFIED_ENTRIES
        return fits and not (self.points.kernel.stationary and self._max_norm > FAR_NORM)

    def batch(self, rows: Indices, columns: Indices, precision: Precision) -> Floats:
        if precision not in self._dense:
            self._dense[precision] = dense(self.points.augmented.astype(precision, copy=False))
        left, right = (self._dense[precision].take(members, axis=0) for members in (rows, columns))
        left[..., -2:] = left[..., :-3:-1]
        return self.points.kernel.apply(left @ right.mT, self.points.norms[rows].max() + self._max_norm)

    def diagonal(self, rows: Indices) -> Floats:
        return self.points.kernel.diagonal(self.points.norms[rows] ** 2)

    def cross(self, terms: Sequence[Term], n_outputs: int) -> TiledCross:
        return TiledCross(self.points, terms, n_outputs)

    def stream(self, X: Matrix) -> TiledStream:
        return TiledStream(X, self.points.kernel, self.points.centre, self._threads)

    @cached_property
    def _rounded_Z(self) -> Matrix:
        Z = self.points.Z
        if isinstance(Z, np.ndarray):
            return Z.astype(np.float32)
        return csr_array((Z.data.astype(np.float32), Z.indices, Z.indptr), Z.shape)

    @cached_property
    def _is_local(self) -> bool:
        """Whether most kernel values are negligible, so that looking for the others saves time."""
        points = self.points
        narrow = len(points.centre) <= LOCAL_FEATURES and len(points.norms) >= LOCAL_ROWS
        if not (points.kernel.stationary and narrow and self.rounding.fits_float32):
            return False
        K = self.block(np.linspace(0, len(points.norms) - 1, 128).astype(np.intp), np.float64)
        return bool(np.median(K) < np.exp(NEGLIGIBLE_EXPONENTS[np.float64]))

    def _strips(self, rows: Indices, precision: Precision) -> list[Strip]:
        large = len(rows) * self._entry_work > THREADED_WORK / 4
        return cut_strips(self.points, rows, precision, threads=self._threads if large else None)

    def _panels(self, columns: Indices, precision: Precision) -> Callable[[Strip], Panels]:
        """For a strip, the panels to multiply it by, each with its places among the columns."""
        width = panel_width(self.points, precision)
        if self._is_local:
            (whole,) = cut_panels(self.points, columns, precision, len(columns))
            return partial(near_panels, panel=whole, width=width)
        spans = even_slices(len(columns), width)
        panels = list(zip(spans, cut_panels(self.points, columns, precision, spans[0].stop), strict=True))
        return lambda strip: panels

    def _symmetric_product(self, rows: Indices, beta: Floats) -> Floats:
        """Computes only the tiles on and below the diagonal, and uses each twice."""
        strips = self._strips(rows, np.float64)
        return sum((self._band_product(strips, band, beta) for band in bands(len(rows))), np.zeros(len(rows)))

    def _band_product(self, strips: list[Strip], band: slice, beta: Floats) -> Floats:
        """What the tiles below one band of the diagonal add to a symmetric product."""
        product = np.zeros(len(beta))

        def add(span: slice, panels: Callable[[Strip], Panels], strip: Strip) -> Floats:
            mirrored = np.zeros(span.stop - span.start)
            for places, panel in panels(strip):
                values = tile(strip, panel, reuse=True)
                product[strip.span] += values @ beta[span][places]
                if strip.span != span:
                    mirrored[places] = beta[strip.span] @ values
            return mirrored

        for first, strip in enumerate(strips[band], band.start):
            add_strip = partial(add, strip.span, self._panels(strip.rows, np.float64))
            product[strip.span] += sum(self._threads.map(add_strip, strips[first:]))
        return product

    def _tiled_product(
        self, strips: list[Strip], precision: Precision, columns: Indices, weights: Floats
    ) -> Floats:
        product = np.zeros((strips[-1].span.stop, *weights.shape[1:]))
        width = panel_width(self.points, precision)
        features = min(len(self.points.centre) + 2, DENSE_PANEL_FEATURES)

        def add(panels: Callable[[Strip], Panels], rounded: Floats, strip: Strip) -> None:
            total = product[strip.span]
            for places, panel in panels(strip):
                values, own = tile(strip, panel, reuse=True), rounded[places]
                # BLAS multiplies by two vectors in turn much sooner than by a matrix of two columns.
                total += np.matvec(values, own.T).T if own.shape[1:] == (2,) else values @ own

        for part in slices(len(columns), width * max(PANEL_ENTRIES // (width * features), 1)):
            add_strip = partial(add, self._panels(columns[part], precision), weights[part].astype(precision))
            work = len(product) * (part.stop - part.start) * self._entry_work
            # Looking among few columns for the near ones is mostly Python, which threads only slow.
            searches = self._is_local and len(columns) < SYMMETRIC_ROWS
            self._threads.each(add_strip, strips, worthwhile=work > THREADED_WORK and not searches)
        return product
