"""Products with the linear kernel's matrix as Z·(Zᵀv), which never forms its entries."""

import numpy as np
from scipy.sparse import csr_array

from svmd.solver.matrices import Floats, Indices, Matrix, entries_per_row, even_slices
from svmd.solver.threads import Threads

PART_ENTRIES = 1 << 18  # a smaller part is not worth a thread
MAX_PARTS = 8
ENTRIES_PER_FEATURE = 10  # at least, in a part, since each gives a w of its own to add up


class LinearRows:
    """Some rows of Z, in parts that threads share. The parts do not depend on the number of threads."""

    def __init__(self, Z: Matrix, rows: Indices, threads: Threads) -> None:
        self._Z, self._threads = Z, threads
        worthwhile = len(rows) * entries_per_row(Z) / max(PART_ENTRIES, ENTRIES_PER_FEATURE * Z.shape[1])
        count = min(1 << int(worthwhile).bit_length() if worthwhile >= 1 else 1, MAX_PARTS)
        self._spans = even_slices(len(rows), -(-len(rows) // count))
        if np.array_equal(rows, np.arange(Z.shape[0])):
            self._parts = [_view(Z, span) for span in self._spans]
        else:
            self._parts = threads.map(lambda span: Z[rows[span]], self._spans)
        self._transposed = [part.T for part in self._parts]

    def product(self, columns: Indices, weights: Floats) -> Floats:
        return self._times(self._Z[columns].T @ weights)

    def scores(self, beta: Floats) -> Floats:
        beta = beta.astype(self._Z.dtype, copy=False)
        if len(self._parts) == 1:
            scores: Floats = self._parts[0] @ (self._transposed[0] @ beta)
            return scores
        first, *others = self._threads.map(
            lambda part: self._transposed[part] @ beta[self._spans[part]], range(len(self._parts))
        )
        return self._times(sum(others, first))

    def _times(self, w: Floats) -> Floats:
        return np.concatenate(self._threads.map(lambda part: part @ w, self._parts))


def _view(Z: Matrix, span: slice) -> Matrix:
    """Z[span], which for sparse rows would be a slow copy."""
    if isinstance(Z, np.ndarray):
        return Z[span]
    starts = Z.indptr[span.start : span.stop + 1]
    entries = slice(starts[0], starts[-1])
    return csr_array((Z.data[entries], Z.indices[entries], starts - starts[0]), (len(starts) - 1, Z.shape[1]))
