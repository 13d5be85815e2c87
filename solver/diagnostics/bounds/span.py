"""The span (Vapnik and Chapelle 2000): a support vector's distance from the other free ones' affine hull."""

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from svmd.solver.kernels.backend import Term
from svmd.solver.kernels.functions import Kernel
from svmd.solver.kernels.points import Points
from svmd.solver.kernels.tiled import TiledBackend
from svmd.solver.kernels.tiles import STRIP_ROWS
from svmd.solver.matrices import Floats, Matrix, slices
from svmd.solver.threads import Threads

JITTER = 1e-13  # relative ridge for each row, so that Cholesky succeeds on dependent vectors


def squared_spans(kernel: Kernel, centre: Floats, X: Matrix, ridge: Floats) -> Floats:
    """S² for each row of X, of which the first len(ridge) are free. Raises LinAlgError.

    The squared hinge is a hard margin on K + diag(ridge). A row's own ridge is left out of its span, so that
    with either loss y·f(x) − α·S² is its margin once it is left out, if no other row changes its role.
    """
    n_free, points = len(ridge), Points(X, kernel, centre, Threads(), sparsify=False)
    free, bounded = np.arange(n_free), np.arange(n_free, X.shape[0])
    backend = TiledBackend(points, Threads())
    K = backend.block(free, np.float64)
    size = float(np.abs(K.diagonal()).max()) or 1.0
    K[free, free] += ridge + JITTER * n_free * size
    # Centring on the free vectors' mean makes their affine hull a subspace. It also makes K singular
    # along the vector of ones, so that eigenvalue is set to a positive number, which has no effect.
    means = K.mean(axis=0)
    K -= means[:, None] + (means - means.mean() - size / n_free)
    factor = cholesky(K, lower=True, check_finite=False)
    whiten = solve_triangular(factor, np.eye(n_free) - 1 / n_free, lower=True, check_finite=False)

    spans = np.empty(X.shape[0])
    with np.errstate(divide="ignore"):  # a single free vector has an infinite span
        spans[free] = 1 / np.square(whiten).sum(axis=0) - ridge
    weights = np.vstack([whiten, np.full(n_free, 1 / n_free)])
    cross = backend.cross([Term(free, weights, np.arange(n_free + 1))], n_free + 1)
    for part in slices(len(bounded), STRIP_ROWS):
        rows = bounded[part]
        sums = cross(X[rows]).T
        from_mean = backend.diagonal(rows) - 2 * sums[:, -1] + means.mean()
        along_hull = sums[:, :-1] - whiten @ means
        spans[rows] = from_mean - np.vecdot(along_hull, along_hull)
    return np.maximum(spans, 0)
