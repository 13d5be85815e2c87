"""A kernel that the caller gives as a matrix. A point is then one number: its place in that matrix."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NoReturn

import numpy as np
from scipy.linalg import issymmetric, lapack

from svmd.solver.errors import InvalidProblemError
from svmd.solver.kernels.backend import BackendFactory, Product, Term
from svmd.solver.kernels.functions import Kernel
from svmd.solver.kernels.points import Points
from svmd.solver.kernels.rounding import Rounding, check_overflow
from svmd.solver.kernels.stored import support_scores, symmetric_product
from svmd.solver.matrices import SLICE_ENTRIES, Floats, Indices, Matrix, Precision, dense
from svmd.solver.threads import Threads

# A larger matrix takes far longer to factorise than to fit, so only a sample of its rows is checked.
CHECKED_ROWS, SAMPLED_ROWS = 5000, 1000
NOISE = 1e-6  # of the largest value, since a matrix may have been computed in float32


@dataclass(frozen=True)
class Precomputed(Kernel):
    is_definite: bool = True

    name, parameters, from_features = "precomputed", (), False

    @property
    def definite(self) -> bool:
        return self.is_definite


def row_numbers(n_rows: int) -> Floats:
    """What stands for X."""
    return np.arange(n_rows, dtype=float)[:, None]


def training_kernel(K: Floats) -> tuple[Precomputed, BackendFactory]:
    """The kernel and back end with which to fit `row_numbers`. Raises a SolverError."""
    if K.ndim != 2 or K.shape[0] != K.shape[1]:
        raise InvalidProblemError(f"A precomputed kernel must be a square matrix, not of shape {K.shape}.")
    check_overflow(largest := np.maximum(K.max(), -K.min()))
    if not issymmetric(K):
        if not issymmetric(K, atol=10 * NOISE * largest):
            raise InvalidProblemError("A precomputed kernel must be symmetric. Use (K + K.T) / 2.")
        K = (K + K.T) / 2
    return Precomputed(is_definite=_seems_definite(K, NOISE * largest or 1)), given_values(K)


def _seems_definite(K: Floats, noise: float) -> bool:
    """Whether no eigenvalue is below −noise. The answer is certain up to CHECKED_ROWS rows."""
    if K.diagonal().min() < -noise:
        return False
    if len(K) <= CHECKED_ROWS:
        sample = K.copy()
    else:
        rows = np.linspace(0, len(K) - 1, SAMPLED_ROWS).astype(np.intp)
        sample = K[np.ix_(rows, rows)]
    sample[np.diag_indices(len(sample))] += noise
    return not lapack.dpotrf(sample.T, overwrite_a=True, clean=False)[1]


def given_values(K: Floats) -> BackendFactory:
    """K has a row for each row to predict, and a column for each training row."""
    return partial(PrecomputedBackend, K)


class PrecomputedBackend:
    can_batch = True

    def __init__(self, K: Floats, points: Points, threads: Threads) -> None:
        self.points, self._K, self._numbers = points, K, _numbers(points.X)

    @cached_property
    def rounding(self) -> Rounding:
        K = self._K
        sizes = K.diagonal().clip(0) if self.points.kernel.definite else np.maximum(K.max(1), -K.min(1))
        sizes = sizes[self._numbers]
        return Rounding(np.sqrt(sizes), np.sqrt(sizes), bool(1e-6 < sizes.max() < 1e9))

    def diagonal(self, rows: Indices) -> Floats:
        return self._K.diagonal()[self._numbers[rows]]

    def block(self, rows: Indices, precision: Precision) -> Floats:
        return self.batch(rows, rows, precision)

    def batch(self, rows: Indices, columns: Indices, precision: Precision) -> Floats:
        values = self._K[self._numbers[rows][..., None], self._numbers[columns][..., None, :]]
        return values.astype(precision, copy=False)

    def product(self, rows: Indices, precision: Precision) -> Product:
        K, numbers = self._K, self._numbers
        return lambda columns, weights: symmetric_product(K, numbers[rows], numbers[columns], weights)

    def scores(self, rows: Indices, precision: Precision = np.float64) -> Callable[[Floats], Floats]:
        return support_scores(self, rows, precision)

    def bounded_product(self, rows: Indices, columns: Indices, weights: Floats) -> None:
        return None

    def cross(self, terms: Sequence[Term], n_outputs: int) -> "_GivenCross":
        return _GivenCross(
            self._K, [term._replace(rows=self._numbers[term.rows]) for term in terms], n_outputs
        )

    def stream(self, X: Matrix) -> NoReturn:
        raise InvalidProblemError("landmarks need a kernel that is computed from features.")


class _GivenCross:
    nbytes = 0

    def __init__(self, K: Floats, terms: Sequence[Term], n_outputs: int) -> None:
        self._K, self._terms, self._n_outputs = K, terms, n_outputs
        self.batch_rows = 8 * SLICE_ENTRIES // K.shape[1] + 1

    def __call__(self, X: Matrix) -> Floats:
        sums, given = np.zeros((self._n_outputs, X.shape[0])), self._K[_numbers(X)]
        for columns, weights, outputs in self._terms:
            sums[outputs] += weights @ given[:, columns].T
        return sums


def _numbers(X: Matrix) -> Indices:
    return dense(X)[:, 0].astype(np.intp)
