"""A preconditioner for K + diag(added), from a low-rank approximation of K (Cutajar et al., 2016)."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import cho_factor, cho_solve, lapack, solve_triangular

from svmd.solver.kernels.backend import Backend, Term
from svmd.solver.matrices import Floats, Indices, slices

MAX_RANK = 1200
FACTOR_ENTRIES = 1 << 24
CHUNK_ROWS = 1024


class NystroemPreconditioner:
    """K ≈ F·Fᵀ + the diagonal of what that leaves out. Woodbury's identity inverts it."""

    def __init__(self, backend: Backend, rows: Indices) -> None:
        rank = min(MAX_RANK, FACTOR_ENTRIES // len(rows) + 1)
        sample = np.random.default_rng(0).permutation(rows)[:rank]
        K = backend.block(sample, np.float64)
        factor, pivots, rank, _ = lapack.dpstrf(K, tol=1e-9 * K.diagonal().max(), lower=True)
        whiten = solve_triangular(factor[:rank, :rank], np.eye(rank), lower=True)
        cross = backend.cross([Term(sample[pivots[:rank] - 1], whiten, np.arange(rank))], rank)
        self._factor = np.empty((len(rows), rank))
        for part in slices(len(rows), CHUNK_ROWS):
            self._factor[part] = cross(backend.points.X[rows[part]]).T
        self._left_out = np.maximum(backend.diagonal(rows) - np.vecdot(self._factor, self._factor), 0)

    def __call__(self, places: Indices, added: Floats) -> Callable[[Floats], Floats]:
        """An approximate inverse for these places among the rows."""
        F, weights = self._factor, np.zeros(len(self._factor))
        weights[places] = inverse = 1 / (self._left_out[places] + added)
        inner = np.zeros((F.shape[1], F.shape[1]))
        for part in slices(len(places), CHUNK_ROWS):
            scaled = F[places[part]] * np.sqrt(inverse[part, None])
            inner += scaled.T @ scaled
        factor = cho_factor(inner + np.diag(1 + 1e-12 * inner.diagonal()), check_finite=False)

        def solve(v: Floats) -> Floats:
            weights[places] = inverse * v
            result: Floats = inverse * (v - (F @ cho_solve(factor, weights @ F, check_finite=False))[places])
            return result

        return solve
