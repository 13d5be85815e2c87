"""The restricted problem as a linear one in v = [w, b], whose rows are [K(x, landmarks)·W, 1].

W is the inverse Cholesky factor of the landmarks' kernel matrix, so ‖w‖ is the norm in the kernel's space.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from svmd.solver.kernels.backend import Backend
from svmd.solver.kernels.points import pattern_keys
from svmd.solver.kernels.rounding import Rounding, check_overflow
from svmd.solver.kernels.stream import TiledStream, shards_of
from svmd.solver.matrices import Floats, Indices, Matrix, Precision, entries_per_row, slices
from svmd.solver.threads import Threads

# Each row takes ROW_BYTES from the memory for held kernel values, so that a fit stays under about 1 GB.
HELD_BYTES, ROW_BYTES = 850_000_000, 150
SORTED_ENTRIES = 1 << 21
PART_ENTRIES = 1 << 20
DEPENDENT = 1e-10  # a landmark with this share of its squared norm outside the others' span is dropped
FLOAT32_PIVOT = 1e-8  # with a smaller share, W magnifies float32's errors too much


class TrainingRows:
    """What the machines of one fit share."""

    def __init__(self, X: Matrix, backend: Backend, threads: Threads) -> None:
        kernel, self.threads, self.X = backend.points.kernel, threads, X
        self.stream, self.local = backend.stream(X), TiledStream(X, kernel, backend.points.centre, threads)
        norms, self.order = np.empty(X.shape[0]), np.empty(X.shape[0], np.intp)

        def survey(part: slice) -> None:
            points = self.local.points(part)
            norms[part] = points.norms
            self.order[part] = part.start + np.argsort(pattern_keys(points), kind="stable")

        with np.errstate(over="ignore", invalid="ignore"):
            longest = int(SORTED_ENTRIES / max(entries_per_row(X), 1)) + 1
            parts = [
                slice(start, min(start + longest, shard.stop))
                for shard in shards_of(len(norms))
                for start in range(shard.start, shard.stop, longest)
            ]
            threads.each(survey, parts)
            check_overflow(norms**2)
            self.rounding: Rounding = kernel.rounding(norms)
        self.fits_float32 = self.rounding.fits_float32 and backend.rounding.fits_float32
        self.held_bytes = max(HELD_BYTES - ROW_BYTES * len(norms), HELD_BYTES // 3)
        self._buffer = np.empty(0, np.uint8)

    def block(self, rows: Indices, landmarks: Indices, precision: Precision, held: bool = False) -> Floats:
        """K[rows, landmarks]. A `held` block lasts until the next, which reuses its memory."""
        size = len(rows) * len(landmarks) * np.dtype(precision).itemsize
        if held and size > len(self._buffer):
            self._buffer = np.empty(self.held_bytes, np.uint8)  # only the pages written take memory
        memory = self._buffer[:size] if held else np.empty(size, np.uint8)
        K, panel = memory.view(precision).reshape(len(rows), -1), self.local.panel(landmarks, precision)

        def fill(run: slice) -> None:
            for span, values in self.local.tiles(rows[run], panel, reuse=True):
                K[run][span] = values

        self.threads.each(fill, self.local.runs(len(rows)))
        return K

    def release(self) -> None:
        """Frees the memory of the held blocks."""
        self._buffer = np.empty(0, np.uint8)


class Pivoted(NamedTuple):
    """The Cholesky factor of some rows' kernel matrix, scaled to a unit diagonal."""

    factor: Floats  # upper triangular, of the independent rows alone
    order: Indices  # each row in turn is the farthest from the span of those before it
    squares: Floats  # K(x, x), in the rows' first order


def pivoted(data: TrainingRows, rows: Indices) -> Pivoted:
    K = data.block(rows, rows, np.float64)
    squares = K.diagonal().copy()
    norms = np.sqrt(np.where(squares > 0, squares, 1))
    K /= norms
    K /= norms[:, None]
    np.fill_diagonal(K, squares > 0)  # exactly 1, or rounding would choose the first pivot
    factor, pivots, rank, _ = lapack.dpstrf(K.T, tol=DEPENDENT, overwrite_a=True)
    return Pivoted(factor[:rank, :rank], pivots - 1, squares)


class Basis:
    """The landmarks that are linearly independent, and their W."""

    def __init__(self, data: TrainingRows, landmarks: Indices) -> None:
        factor, order, squares = pivoted(data, landmarks)
        self.size = float(np.median(squares)) or 1.0  # a typical K(x, x)
        kept = order[: max(len(factor), 1)]
        self.data, self.landmarks, self.W = data, landmarks[kept], np.zeros((1, 1))
        if len(factor):  # else every kernel value is 0
            self.W = np.triu(lapack.dtrtri(factor)[0]) / np.sqrt(squares[kept, None])
        well_posed = len(factor) and factor[-1, -1] ** 2 > FLOAT32_PIVOT
        self.precision: Precision = np.float32 if data.fits_float32 and well_posed else np.float64

    @property
    def held_rows(self) -> int:
        """How many rows a design can hold."""
        return self.data.held_bytes // (len(self.landmarks) * np.dtype(self.precision).itemsize)

    def design(self, rows: Indices) -> "Design":
        return (HeldDesign if len(rows) <= self.held_rows else Design)(self, rows)


class Design:
    """Some rows of the linear problem. The back end computes their kernel values anew for each product."""

    def __init__(self, basis: Basis, rows: Indices) -> None:
        self.basis, self.rows, self.precision = basis, rows, basis.precision
        self.work_per_row = len(basis.landmarks) * (min(entries_per_row(basis.data.X), 1000) + 40)

    def times(self, v: Floats) -> Floats:
        f = self._times(self.basis.W @ v[:-1])
        f += v[-1]
        return f

    def transposed_times(self, beta: Floats) -> Floats:
        return np.append(self._transposed_times(beta) @ self.basis.W, beta.sum())

    def kernel_rows(self, places: Indices) -> Floats:
        return self.basis.data.block(self.rows[places], self.basis.landmarks, self.precision)

    def _times(self, beta: Floats) -> Floats:
        return self.basis.data.stream.products(self.rows, self.basis.landmarks, self.precision, beta, None)[0]

    def _transposed_times(self, beta: Floats) -> Floats:
        used, stream = np.flatnonzero(beta), self.basis.data.stream
        if not len(used):
            return np.zeros(len(self.basis.landmarks))
        return stream.products(self.rows[used], self.basis.landmarks, self.precision, None, beta[used])[1]


class HeldDesign(Design):
    """Computes the kernel values once. They last only until the next HeldDesign is made."""

    def __init__(self, basis: Basis, rows: Indices) -> None:
        super().__init__(basis, rows)
        self._K = basis.data.block(rows, basis.landmarks, self.precision, held=True)
        self._parts = slices(len(rows), PART_ENTRIES // len(basis.landmarks))
        self.work_per_row = 15 * len(basis.landmarks)

    def kernel_rows(self, places: Indices) -> Floats:
        return self._K[places]

    def _times(self, beta: Floats) -> Floats:
        rounded = beta.astype(self.precision)
        return np.concatenate(self._each_part(lambda part: self._K[part] @ rounded), dtype=float)

    def _transposed_times(self, beta: Floats) -> Floats:
        rounded = beta.astype(self.precision)

        def multiply(part: slice) -> Floats:
            K, own = self._K[part], rounded[part]
            used = np.flatnonzero(own)
            return own[used] @ K[used] if 3 * len(used) < len(own) else own @ K

        sums: Floats = np.sum(self._each_part(multiply), axis=0, dtype=float)
        return sums

    def _each_part(self, task: Callable[[slice], Floats]) -> list[Floats]:
        return self.basis.data.threads.map(task, self._parts)
