"""Products with the linear kernel's matrix as Z·(Zᵀv), which never forms its entries."""

import numpy as np

from svmd.solver.matrices import Floats, Indices, Matrix, entries_per_row, even_slices
from svmd.solver.threads import Threads

PART_ENTRIES = 1 << 17  # a smaller part is not worth a thread
MAX_PARTS = 4  # each gives a w of its own to add up


class LinearRows:
    """Some rows of Z, in parts that threads share. The parts do not depend on the number of threads."""

    def __init__(self, Z: Matrix, rows: Indices, threads: Threads) -> None:
        self._Z, self._threads = Z, threads
        count = min(1 << int(len(rows) * entries_per_row(Z) / PART_ENTRIES / 2).bit_length(), MAX_PARTS)
        self._spans = even_slices(len(rows), -(-len(rows) // count))
        is_whole = count == 1 and np.array_equal(rows, np.arange(Z.shape[0]))
        self._parts: list[Matrix] = [Z] if is_whole else threads.map(lambda span: Z[rows[span]], self._spans)
        self._transposed = [part.T for part in self._parts]

    def product(self, columns: Indices, weights: Floats) -> Floats:
        return self._times(self._Z[columns].T @ weights)

    def scores(self, beta: Floats) -> Floats:
        if len(self._parts) == 1:
            scores: Floats = self._parts[0] @ (self._transposed[0] @ beta)
            return scores
        first, *others = self._threads.map(
            lambda part: self._transposed[part] @ beta[self._spans[part]], range(len(self._parts))
        )
        return self._times(sum(others, first))

    def _times(self, w: Floats) -> Floats:
        return np.concatenate(self._threads.map(lambda part: part @ w, self._parts))
