"""Solves a linear machine's optimality conditions for the free α, so that Σβx gives the w that it serves.

Where float64 is too coarse for that, as with timestamps, the model keeps w and gets `alphas_inexact`.
"""

import numpy as np

from svmd.solver.matrices import Floats, Indices, Matrix, dense
from svmd.solver.qp.problem import Dual, feasible, side_slices

MAX_ENTRIES = 1 << 23  # of the free rows, which are decomposed as one dense matrix
REFINEMENTS = 4
RANK_CUTOFF = 1e-13


def solve_free_rows(Z: Matrix, rows: Indices, dual: Dual, beta: Floats) -> Floats:
    """β with the smallest change to its free entries that gives those rows one gradient.

    It uses the singular values of the rows, since their kernel matrix would lose twice as many digits.
    """
    free, support = np.flatnonzero((beta > dual.low) & (beta < dual.high)), np.flatnonzero(beta)
    if len(free) < 2 or len(free) * Z.shape[1] > MAX_ENTRIES:
        return beta
    own, vectors, squared = dual[free], Z[rows[support]], dual.options.squared
    A = dense(Z[rows[free]])
    # Scaled so, the ridge is the identity, and a fixed Σβ excludes the direction `scale`.
    scale = 1 / np.sqrt(own.ridge) if squared else np.ones(len(free))
    sides = side_slices(own.y) if dual.two_sided else [slice(None)]

    def centred(values: Floats) -> Floats:
        return np.concatenate([values[s] - np.average(values[s], 0, scale[s] ** 2) for s in sides])

    U, values, _ = np.linalg.svd(scale[:, None] * centred(A), full_matrices=False)
    kept = values > RANK_CUTOFF * values[0]
    U, curvatures, beta = U[:, kept], values[kept] ** 2 + squared, beta.copy()
    for _ in range(REFINEMENTS):
        gradient = own.gradient(beta[free], A @ (beta[support] @ vectors))
        residual = scale * centred(gradient)
        along = residual @ U
        beta[free] += scale * (U @ (along / curvatures) + squared * (residual - U @ along))
        if not dual.shares:
            beta[free] -= beta.sum() * scale**2 / (scale @ scale)
    return feasible(dual, beta)
