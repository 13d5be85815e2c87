"""The kernel matrix of the training rows, as the solver sees it: blocks and products."""

from collections.abc import Callable
from functools import partial
from typing import Protocol, TypeAlias

import numpy as np

from svmd.solver.kernels.exponential import exp
from svmd.solver.kernels.points import Points
from svmd.solver.kernels.tiles import (
    DENSE_PANEL_FEATURES,
    ENTRY_WORK,
    FAR,
    STRIP_ROWS,
    Panel,
    Strip,
    cut_panels,
    cut_strips,
    panel_width,
    tile,
)
from svmd.solver.matrices import Floats, Indices, Precision, dense, entries_per_row, even_slices, slices
from svmd.solver.threads import Threads

Product: TypeAlias = Callable[[Indices, Floats], Floats]

DENSIFIED_ENTRIES = 1 << 22  # sparse rows this few may be dense for lockstep
SYMMETRIC_ROWS = 4 * STRIP_ROWS
PANEL_ENTRIES = 1 << 19  # how much of the columns' rows is dense at one time
THREADED_WORK = 4_000_000  # multiply-adds below which a second thread costs more than it saves


class BlockSource(Protocol):
    def block(self, rows: Indices, precision: Precision) -> Floats:
        """A new array holding K[rows, rows]."""

    def product(self, rows: Indices, precision: Precision) -> Product:
        """A function from (columns, weights) to K[rows, columns] @ weights."""


class Gram(BlockSource, Protocol):
    def scores(self, rows: Indices, beta: Floats) -> Floats:
        """K[rows, rows] @ beta in float64."""

    @property
    def stacks(self) -> bool:
        """Whether `stacked` is on offer."""

    def stacked(self, rows: Indices, columns: Indices, precision: Precision) -> Floats:
        """K[rows[m], columns[m]] for each machine m."""


class TiledGram:
    """Computes what is asked for tile by tile, and stores nothing."""

    def __init__(self, points: Points, threads: Threads) -> None:
        self._points, self._threads = points, threads
        self._entry_work = entries_per_row(points.wide) + ENTRY_WORK
        self._dense: dict[Precision, Floats] = {}

    def block(self, rows: Indices, precision: Precision) -> Floats:
        side = STRIP_ROWS // 2
        strips = cut_strips(self._points, rows, precision, side)
        panels = cut_panels(self._points, rows, precision, side)
        if len(strips) == 1:
            return tile(strips[0], panels[0])
        K = np.empty((len(rows), len(rows)), precision)

        def fill(place: tuple[int, int]) -> None:
            down, across = (strips[index].span for index in place)
            K[down, across] = values = tile(strips[place[0]], panels[place[1]])
            if down != across:
                K[across, down] = values.T

        upper = [(i, j) for i in range(len(strips)) for j in range(i, len(strips))]
        self._threads.each(fill, upper, worthwhile=K.size * self._entry_work > 2 * THREADED_WORK)
        return K

    def product(self, rows: Indices, precision: Precision) -> Product:
        if self._points.kernel.name == "linear":
            return partial(self._linear_product, self._points.wide[rows])
        return partial(self._tiled_product, cut_strips(self._points, rows, precision), precision)

    def scores(self, rows: Indices, beta: Floats) -> Floats:
        support, others = np.flatnonzero(beta), np.flatnonzero(beta == 0)
        if self._points.kernel.name == "linear" or len(support) < SYMMETRIC_ROWS:
            return self.product(rows, np.float64)(rows[support], beta[support])
        scores = np.empty(len(rows))
        scores[support] = self._symmetric_product(rows[support], beta[support])
        if len(others):
            scores[others] = self.product(rows[others], np.float64)(rows[support], beta[support])
        return scores

    @property
    def stacks(self) -> bool:
        wide, rbf = self._points.wide, self._points.kernel.name == "rbf"
        fits = isinstance(wide, np.ndarray) or wide.shape[0] * wide.shape[1] <= DENSIFIED_ENTRIES
        return fits and not (rbf and self._points.norms.max() > FAR)

    def stacked(self, rows: Indices, columns: Indices, precision: Precision) -> Floats:
        if precision not in self._dense:
            self._dense[precision] = dense(self._points.wide.astype(precision, copy=False))
        left, right = (self._dense[precision].take(members, axis=0) for members in (rows, columns))
        left[..., -2:] = left[..., :-3:-1]
        arguments, kernel = left @ right.mT, self._points.kernel
        return exp(arguments, may_underflow=True) if kernel.name == "rbf" else kernel.apply(arguments)

    def _symmetric_product(self, rows: Indices, beta: Floats) -> Floats:
        """Each tile below the diagonal also serves as its mirror image."""
        strips, product = cut_strips(self._points, rows, np.float64), np.zeros(len(rows))
        width = panel_width(np.float64)

        def add(span: slice, panels: list[Panel], mirrored: Floats, index: int) -> None:
            strip = strips[index]
            for part, panel in zip(slices(span.stop - span.start, width), panels, strict=True):
                values = tile(strip, panel)
                product[strip.span] += values @ beta[span][part]
                if strip.span != span:
                    mirrored[index, part] = beta[strip.span] @ values

        for first, strip in enumerate(strips):
            panels = cut_panels(self._points, strip.rows, np.float64, width)
            mirrored = np.zeros((len(strips), len(strip.rows)))
            self._threads.each(partial(add, strip.span, panels, mirrored), range(first, len(strips)))
            product[strip.span] += mirrored.sum(axis=0)
        return product

    def _linear_product(self, wide: Floats, columns: Indices, weights: Floats) -> Floats:
        w = weights @ self._points.wide[columns]
        w[-1] = 0
        product: Floats = wide @ w
        return product

    def _tiled_product(
        self, strips: list[Strip], precision: Precision, columns: Indices, weights: Floats
    ) -> Floats:
        product = np.zeros(strips[-1].span.stop)
        width = panel_width(precision)
        features = min(self._points.wide.shape[1], DENSE_PANEL_FEATURES)

        def add(panels: list[tuple[Panel, Floats]], strip: Strip) -> None:
            total = product[strip.span]
            for panel, panel_weights in panels:
                total += tile(strip, panel) @ panel_weights

        for part in slices(len(columns), width * max(PANEL_ENTRIES // (width * features), 1)):
            rounded = weights[part].astype(precision)
            spans = even_slices(len(rounded), width)
            panels = cut_panels(self._points, columns[part], precision, spans[0].stop)
            weighted = [(panel, rounded[span]) for panel, span in zip(panels, spans, strict=True)]
            work = len(product) * len(rounded) * self._entry_work
            self._threads.each(partial(add, weighted), strips, worthwhile=work > THREADED_WORK)
        return product


class StoredGram:
    """The float64 matrix of a few thousand rows, computed once for the many machines that share it."""

    stacks = True

    def __init__(self, source: Gram, rows: Indices) -> None:
        self._K = source.block(rows, np.float64)
        self._places = np.zeros(rows.max() + 1, np.intp)
        self._places[rows] = np.arange(len(rows))

    def block(self, rows: Indices, precision: Precision) -> Floats:
        return self._take(rows, rows).astype(precision, copy=False)

    def product(self, rows: Indices, precision: Precision) -> Product:
        return lambda columns, weights: weights @ self._take(columns, rows)

    def scores(self, rows: Indices, beta: Floats) -> Floats:
        support = np.flatnonzero(beta)
        return beta[support] @ self._take(rows[support], rows)

    def stacked(self, rows: Indices, columns: Indices, precision: Precision) -> Floats:
        return self._take(rows, columns).astype(precision, copy=False)

    def _take(self, rows: Indices, columns: Indices) -> Floats:
        starts = self._places[rows] * len(self._K)
        values: Floats = self._K.take(starts[..., None] + self._places[columns][..., None, :])
        return values
