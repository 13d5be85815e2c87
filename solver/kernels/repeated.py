"""The kernel matrix of a problem that lists each row twice, as regression does."""

from collections.abc import Callable

import numpy as np

from svmd.solver.kernels.backend import Gram, Product
from svmd.solver.matrices import Floats, Indices, Precision


class RepeatedGram:
    """Products compute each value once, however often its row and column are asked for."""

    can_batch = False

    def __init__(self, source: Gram, rows: Indices) -> None:
        """`rows` lists each row once, in the order that suits the tiles."""
        self._source, self._rows, self._ranks = source, rows, np.zeros(rows.max() + 1, np.intp)
        self._ranks[rows] = np.arange(len(rows))

    def block(self, rows: Indices, precision: Precision) -> Floats:
        return self._source.block(rows, precision)

    def batch(self, rows: Indices, columns: Indices, precision: Precision) -> Floats:
        return self._source.batch(rows, columns, precision)

    def product(self, rows: Indices, precision: Precision) -> Product:
        distinct, places = self._distinct(rows)
        multiply = self._source.product(distinct, precision)

        def merged(columns: Indices, weights: Floats) -> Floats:
            columns, own = self._distinct(columns)
            sums = _add_up(own, weights)
            return multiply(columns[sums != 0], sums[sums != 0])[places]

        return merged

    def scores(self, rows: Indices, precision: Precision = np.float64) -> Callable[[Floats], Floats]:
        distinct, places = self._distinct(rows)
        score = self._source.scores(distinct, precision)
        return lambda beta: score(_add_up(places, beta))[places]

    def bounded_product(self, rows: Indices, columns: Indices, weights: Floats) -> None:
        """Of no use, since the other entry of nearly every row needs float64."""

    def _distinct(self, rows: Indices) -> tuple[Indices, Indices]:
        ranks, places = np.unique(self._ranks[rows], return_inverse=True)
        return self._rows[ranks], places


def _add_up(places: Indices, values: Floats) -> Floats:
    return np.asarray(np.bincount(places, values), float)
