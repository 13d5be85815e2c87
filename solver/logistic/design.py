"""The design matrices of several logistic machines as one stack, padded to the largest machine."""

import numpy as np
from scipy.sparse import csr_array, hstack

from svmd.solver.matrices import SLICE_ENTRIES, Floats, Indices, Matrix, slices
from svmd.solver.newton_system import MAX_DENSIFIED, MAX_FACTORED, NewtonSystem


class Design(NewtonSystem):
    """With sparse X, each machine keeps only the columns that its rows use, and `features` lists them."""

    def __init__(self, X: Matrix, rows: Indices, costs: Floats) -> None:
        count, height = rows.shape
        self.features: list[Indices] = []
        if isinstance(X, np.ndarray):
            A = np.ones((count, height, X.shape[1] + 1))
            for part in slices(height, max(SLICE_ENTRIES // X.shape[1], 1)):
                A[:, part, :-1] = X[rows[:, part]]
        else:
            A = self._compact(X, rows)
        width = A.shape[-1] if A.ndim == 3 else A.shape[1] // count
        super().__init__(A, np.append(np.ones(width - 1), 0.0))
        # Centre the features, since a large offset costs precision. The intercept absorbs the shift.
        self.centres = np.zeros((count, width))
        if isinstance(self._A, np.ndarray):
            self.centres = self.transposed_times(costs / costs.sum(axis=1, keepdims=True)) * self.penalties
            self._A -= self.centres[:, None]

    def _compact(self, X: csr_array, rows: Indices) -> Matrix:
        """A dense stack if that is small, and otherwise one block-diagonal matrix."""
        (count, height), chosen = rows.shape, X[rows.ravel()]
        starts, columns = chosen.indptr[::height], np.empty(chosen.nnz, np.intp)
        for own in map(slice, starts[:-1], starts[1:]):
            used, columns[own] = np.unique(chosen.indices[own], return_inverse=True)
            self.features.append(used)
        width = max(map(len, self.features)) + 1
        narrow = csr_array((chosen.data, columns, chosen.indptr), shape=(rows.size, width - 1))
        A = hstack([narrow, csr_array(np.ones((rows.size, 1)))], format="csr")
        if width <= min(2 * height, MAX_FACTORED) and rows.size * width <= MAX_DENSIFIED:
            return A.toarray().reshape(count, height, width)
        offsets = np.repeat(np.arange(count) * width, np.diff(A.indptr[::height]))
        return csr_array((A.data, A.indices + offsets, A.indptr), shape=(rows.size, count * width))
