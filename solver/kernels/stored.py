"""A kernel matrix that is computed once and kept, for many solves on the same rows."""

from collections.abc import Callable

import numpy as np

from svmd.solver.kernels.backend import Gram, Product
from svmd.solver.matrices import Floats, Indices, Precision, cached_slices


def support_scores(gram: Gram, rows: Indices, precision: Precision) -> Callable[[Floats], Floats]:
    """`Gram.scores` as a product with the columns whose β is not zero."""
    product = gram.product(rows, precision)
    return lambda beta: product(rows[beta != 0], beta[beta != 0])


def symmetric_product(K: Floats, rows: Indices, columns: Indices, weights: Floats) -> Floats:
    """K[rows, columns] @ weights. It reads those columns as whole rows, which are contiguous."""
    total = np.zeros((*weights.shape[1:], len(K)))
    for part in cached_slices(len(columns), len(K)):
        total += weights[part].T.astype(K.dtype) @ K[columns[part]]
    return total.T[rows]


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
            return symmetric_product(self._K, self._places[rows], self._places[columns], weights)

        return multiply

    def scores(self, rows: Indices, precision: Precision = np.float64) -> Callable[[Floats], Floats]:
        return support_scores(self, rows, precision)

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
