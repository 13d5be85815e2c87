"""A kernel matrix that is computed once and kept, for many solves on the same rows."""

from collections.abc import Callable

import numpy as np

from svmd.solver.kernels.backend import Gram, Product
from svmd.solver.matrices import Floats, Indices, Precision, cached_slices


class StoredGram:
    """`K` is the matrix of `rows` in `source`, which serves any request for more precision than K has."""

    can_batch = True

    def __init__(self, K: Floats, rows: Indices, source: Gram) -> None:
        self._K, self._source, self._places = K, source, np.zeros(rows.max() + 1, np.intp)
        self._places[rows] = np.arange(len(rows))

    def block(self, rows: Indices, precision: Precision) -> Floats:
        if self._lacks(precision):
            return self._source.block(rows, precision)
        places = self._places[rows]
        if np.array_equal(places, np.arange(len(self._K))):
            return self._K.astype(precision)
        if self._is_few(rows):
            return self.batch(rows, rows, precision)
        block = np.empty((len(rows), len(rows)), precision)
        for part in cached_slices(len(rows), len(self._K)):
            block[part] = self._K.take(places[part], axis=0).take(places, axis=1)
        return block

    def product(self, rows: Indices, precision: Precision) -> Product:
        if self._lacks(precision):
            return self._source.product(rows, precision)

        def multiply(columns: Indices, weights: Floats) -> Floats:
            if self._is_few(rows):
                return self.batch(rows, columns, np.float64) @ weights
            total, moved = np.zeros((*weights.shape[1:], len(self._K))), self._places[columns]
            for part in cached_slices(len(moved), len(self._K)):
                total += weights[part].T.astype(self._K.dtype) @ self._K.take(moved[part], axis=0)
            return total.T[self._places[rows]]

        return multiply

    def scores(self, rows: Indices, precision: Precision = np.float64) -> Callable[[Floats], Floats]:
        product = self.product(rows, precision)
        return lambda beta: product(rows[beta != 0], beta[beta != 0])

    def bounded_product(self, rows: Indices, columns: Indices, weights: Floats) -> None:
        return None

    def batch(self, rows: Indices, columns: Indices, precision: Precision) -> Floats:
        if self._lacks(precision):
            return self._source.batch(rows, columns, precision)
        starts = self._places[rows] * len(self._K)
        values: Floats = self._K.take(starts[..., None] + self._places[columns][..., None, :])
        return values.astype(precision, copy=False)

    def _lacks(self, precision: Precision) -> bool:
        return np.dtype(precision).itemsize > self._K.itemsize

    def _is_few(self, rows: Indices) -> bool:
        """Whether picking single entries is quicker than copying whole rows."""
        return 6 * len(rows) < len(self._K)
