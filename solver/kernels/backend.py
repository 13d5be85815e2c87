"""The interface through which fitting, certifying and predicting get kernel values.

`TiledBackend` computes them on this machine's cores. Another back end is passed as `Control.backend`.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from svmd.solver.kernels.points import Points
from svmd.solver.kernels.rounding import Rounding
from svmd.solver.matrices import Floats, Indices, Matrix, Precision
from svmd.solver.threads import Threads

Product: TypeAlias = Callable[[Indices, Floats], Floats]


class Gram(Protocol):
    """The kernel matrix K of some points, as a QP solver uses it."""

    def block(self, rows: Indices, precision: Precision) -> Floats:
        """A new array holding K[rows, rows]."""

    def product(self, rows: Indices, precision: Precision) -> Product:
        """A function from (columns, weights) to K[rows, columns] @ weights, a vector or a matrix."""

    def scores(self, rows: Indices, precision: Precision = np.float64) -> Callable[[Floats], Floats]:
        """A function from β to K[rows, rows] @ β, in this precision or a higher one."""

    def bounded_product(
        self, rows: Indices, columns: Indices, weights: Floats
    ) -> tuple[Floats, Floats] | None:
        """K[rows, columns] @ weights in low precision, and a worst-case bound on each entry's error.

        None if that would be no quicker than float64, or the bounds too wide to be of use.
        """

    @property
    def can_batch(self) -> bool:
        """Whether `batch` may be called."""

    def batch(self, rows: Indices, columns: Indices, precision: Precision) -> Floats:
        """K[rows[m], columns[m]] for each m."""


class Term(NamedTuple):
    """For a new row x, adds weights @ K(rows, x) to some of the outputs."""

    rows: Indices
    weights: Floats  # (outputs, rows)
    outputs: Indices


class Cross(Protocol):
    nbytes: int
    batch_rows: int  # how many rows to pass at a time

    def __call__(self, X: Matrix) -> Floats:
        """The sum of the terms in float64, of shape (outputs, rows of X). Safe to call from any thread."""


class Stream(Protocol):
    """The rows of a landmark fit. There can be millions, so their kernel values are used and dropped."""

    def products(
        self,
        rows: Indices,
        landmarks: Indices,
        precision: Precision,
        beta: Floats | None,
        weights: Floats | None,
    ) -> tuple[Floats, Floats]:
        """K @ beta and weights @ K, for K = K[rows, landmarks], from one pass. Zeros where None is given.

        Both are float64 vectors, and sums over tiles are taken in float64. The indices may be in any order.
        """


class Backend(Gram, Protocol):
    points: Points

    @property
    def rounding(self) -> Rounding:
        """The error of this back end's arithmetic, which the certificate counts against the solution."""

    def diagonal(self, rows: Indices) -> Floats:
        """K[i, i] for each of the rows."""

    def cross(self, terms: Sequence[Term], n_outputs: int) -> Cross:
        """Weighted sums of kernel values between the points and new rows."""

    def stream(self, X: Matrix) -> Stream:
        """For a landmark fit of X. The points are then only a sample of X, with its kernel and centre."""


BackendFactory: TypeAlias = Callable[[Points, Threads], Backend]
