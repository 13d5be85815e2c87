"""A kernel matrix that is computed once and kept, for many solves on the same rows."""

import numpy as np

from svmd.solver.kernels.backend import Product
from svmd.solver.matrices import Floats, Indices, Precision, cached_slices


class StoredGram:
    """`K` is the matrix of `rows`. Only a float64 one gives scores that can be certified."""

    can_batch = True

    def __init__(self, K: Floats, rows: Indices) -> None:
        self._K, self._places = K, np.zeros(rows.max() + 1, np.intp)
        self._places[rows] = np.arange(len(rows))

    def block(self, rows: Indices, precision: Precision) -> Floats:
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
        def multiply(columns: Indices, weights: Floats) -> Floats:
            if self._is_few(rows):
                return weights @ self.batch(columns, rows, np.float64)
            total, moved = np.zeros(len(self._K)), self._places[columns]
            for part in cached_slices(len(moved), len(total)):
                total += weights[part].astype(self._K.dtype) @ self._K.take(moved[part], axis=0)
            return total[self._places[rows]]

        return multiply

    def scores(self, rows: Indices, beta: Floats) -> Floats:
        support = np.flatnonzero(beta)
        return self.product(rows, np.float64)(rows[support], beta[support])

    def batch(self, rows: Indices, columns: Indices, precision: Precision) -> Floats:
        starts = self._places[rows] * len(self._K)
        values: Floats = self._K.take(starts[..., None] + self._places[columns][..., None, :])
        return values.astype(precision, copy=False)

    def _is_few(self, rows: Indices) -> bool:
        """Whether picking single entries is quicker than copying whole rows."""
        return 6 * len(rows) < len(self._K)
