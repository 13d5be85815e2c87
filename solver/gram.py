"""The kernel matrix of the training rows, as the solver sees it: blocks and products."""

from collections.abc import Callable
from functools import partial
from typing import Protocol, TypeAlias

import numpy as np

from .matrices import Floats, Indices, Precision, entries_per_row, slices
from .points import Points
from .threads import Threads
from .tiles import DENSE_PANEL_FEATURES, STRIP_ROWS, Panel, Strip, cut_panels, cut_strips, panel_width, tile

Product: TypeAlias = Callable[[Indices, Floats], Floats]

PANEL_ENTRIES = 1 << 19  # how much of the columns' rows is dense at one time
THREADED_WORK = 4_000_000  # multiply-adds below which a second thread costs more than it saves
ENTRY_WORK = 30  # exp and the sum, in multiply-adds


class Gram(Protocol):
    def block(self, rows: Indices, precision: Precision) -> Floats:
        """A new array holding K[rows, rows]."""

    def product(self, rows: Indices, precision: Precision) -> Product:
        """A function from (columns, weights) to K[rows, columns] @ weights."""


class TiledGram:
    """Computes what is asked for tile by tile, and stores nothing."""

    def __init__(self, points: Points, threads: Threads) -> None:
        self._points, self._threads = points, threads
        self._entry_work = entries_per_row(points.wide) + ENTRY_WORK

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
            even = -(-len(rounded) // -(-len(rounded) // width))
            panels = cut_panels(self._points, columns[part], precision, even)
            weighted = list(zip(panels, (rounded[span] for span in slices(len(rounded), even)), strict=True))
            work = len(product) * len(rounded) * self._entry_work
            self._threads.each(partial(add, weighted), strips, worthwhile=work > THREADED_WORK)
        return product


class StoredGram:
    """The float64 matrix of a few thousand rows, computed once for the many machines that share it."""

    def __init__(self, source: Gram, rows: Indices) -> None:
        self._K = source.block(rows, np.float64)
        self._places = np.zeros(rows.max() + 1, np.intp)
        self._places[rows] = np.arange(len(rows))

    def block(self, rows: Indices, precision: Precision) -> Floats:
        return self._take(rows, rows).astype(precision, copy=False)

    def product(self, rows: Indices, precision: Precision) -> Product:
        return lambda columns, weights: weights @ self._take(columns, rows)

    def _take(self, rows: Indices, columns: Indices) -> Floats:
        return self._K.take(self._places[rows, None] * len(self._K) + self._places[columns])
