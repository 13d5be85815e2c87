"""Evaluates the trees of many machines at once."""

import numpy as np
from scipy.sparse import csr_array

from svmd.solver.boosting.trees import Trees
from svmd.solver.matrices import Floats, Indices, Matrix, cached_slices, dense

STEP_WORK = 40  # one step down a tree takes about as long as this many multiply-adds


class Forest:
    """`rounds` says how many of the trees each machine has. Safe to share between threads."""

    def __init__(self, trees: Trees, rounds: Indices) -> None:
        # Leaves point at feature 0, so it is always included.
        self._used, columns = np.unique(np.append(trees.features, 0), return_inverse=True)
        stumps = trees.sizes.max() <= 3
        self._sum = (_StepFunction if stumps else _Traversal)(trees, columns[:-1], rounds)
        self._n_machines = len(rounds)
        self.cost_per_row = self._sum.cost_per_row + len(self._used)
        self.nbytes = 40 * len(columns) + self._used.nbytes

    def values(self, X: Matrix) -> Floats:
        """f(x), of shape (rows, machines)."""
        values = np.empty((X.shape[0], self._n_machines))
        narrow = X if isinstance(X, np.ndarray) else X[:, self._used]
        for span in cached_slices(X.shape[0], max(self._sum.width, len(self._used))):
            rows = X[span].take(self._used, axis=1) if isinstance(X, np.ndarray) else dense(narrow[span])
            values[span] = self._sum(rows)
        return values


class _StepFunction:
    """Sums stumps as a constant plus one jump at each distinct threshold, since many stumps share one."""

    def __init__(self, trees: Trees, columns: Indices, rounds: Indices) -> None:
        roots, machines = trees.roots, np.repeat(np.arange(len(rounds)), rounds)
        low = trees.values[roots + trees.steps[roots]]
        jumps = trees.values[roots + 2 * trees.steps[roots]] - low
        # (feature, threshold) pairs are viewed as complex numbers, which sort much faster than rows.
        pairs = np.column_stack([columns[roots], trees.thresholds[roots]]).view(complex).ravel()
        tests, test_of_tree = np.unique(pairs, return_inverse=True)
        self._columns, self._thresholds = tests.real.astype(np.intp), tests.imag[:, None].copy()
        self._jumps = csr_array((jumps, (machines, test_of_tree)), shape=(len(rounds), len(tests)))
        self._constants = np.bincount(machines, low)
        self.width = max(len(tests), len(rounds))
        self.cost_per_row: int = STEP_WORK // 4 * (len(tests) + self._jumps.nnz)

    def __call__(self, rows: Floats) -> Floats:
        values: Floats = (self._jumps @ (rows.T[self._columns] > self._thresholds)).T + self._constants
        return values


class _Traversal:
    """Sends all rows down all trees at once, a level at a time."""

    def __init__(self, trees: Trees, columns: Indices, rounds: Indices) -> None:
        self._trees, self._columns, self._roots = trees, columns, trees.roots
        self._children = np.arange(len(columns)) + trees.steps
        self._firsts = np.cumsum(rounds) - rounds
        self._depth, level = 0, self._roots
        while len(level := self._children[level[trees.steps[level] > 0]]):
            self._depth, level = self._depth + 1, np.append(level, level + 1)
        self.width = len(self._roots)
        self.cost_per_row: int = STEP_WORK * self._depth * self.width

    def __call__(self, rows: Floats) -> Floats:
        nodes, starts = self._roots, np.arange(len(rows))[:, None] * rows.shape[1]
        for _ in range(self._depth):
            above = rows.take(starts + self._columns.take(nodes)) > self._trees.thresholds.take(nodes)
            nodes = self._children.take(nodes) + above
        values: Floats = np.add.reduceat(self._trees.values.take(nodes), self._firsts, axis=1)
        return values
