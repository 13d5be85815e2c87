"""Finds the number that gamma="scale" came to. No public attribute has it, so it is fitted to f(x)."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.optimize import least_squares
from scipy.sparse import vstack
from scipy.spatial.distance import cdist

from svmd.solver.kernels.functions import Kernel
from svmd.solver.matrices import Floats, Matrix, dense, squared_norms

PROBES = 8
# Powers of 2 about a first guess. Rows that are not support vectors can move the variance far from that.
EXPONENTS = np.concatenate([np.arange(-100, -8, 0.5), np.arange(-8, 8, 0.125), np.arange(8, 40, 0.5)])
STARTS = 4


def spaced_rows(rows: Matrix, count: int) -> Matrix:
    return rows[np.unique(np.linspace(0, rows.shape[0] - 1, count).astype(int))]


@np.errstate(all="ignore")
def find_gamma(kernel: Kernel, vectors: Matrix, betas: Floats, sums: Callable[[Matrix], Floats]) -> float:
    """`sums` gives the estimator's Σ β·K(vector, x) for each row x."""
    if not len(betas):
        return 1.0
    guess = 1 / (vectors.shape[1] * (_variance(vectors) or 1))
    probes = spaced_rows(vectors, PROBES)
    if not kernel.stationary:  # far from the origin tanh is flat, and says nothing of gamma
        shrunk = probes / max(guess * squared_norms(vectors).max(), 1)
        probes = (
            np.vstack([probes, shrunk]) if isinstance(probes, np.ndarray) else vstack([probes, shrunk], "csr")
        )
    products, wanted = _products(kernel, probes, vectors), sums(probes)
    offset = 0.0 if kernel.stationary else kernel.coef0

    def errors(exponent: Floats) -> Floats:
        """Relative to the size of the terms, as their rounding is."""
        gamma = guess * 2.0 ** exponent[0]
        values = replace(kernel, gamma=gamma).apply(gamma * products + offset)
        found: Floats = (values @ betas - wanted) / (np.abs(values) @ np.abs(betas) + np.abs(wanted))
        return np.nan_to_num(found, nan=0.0 if np.isfinite(values).all() else 1.0)

    costs = np.array([np.square(errors(each)).sum() for each in EXPONENTS[:, None]])
    padded = np.pad(costs, 1, constant_values=np.inf)
    dips = np.flatnonzero((costs <= padded[:-2]) & (costs <= padded[2:]))
    starts = EXPONENTS[dips[np.lexsort((np.abs(EXPONENTS[dips]), costs[dips]))[:STARTS]]]
    fits = (
        least_squares(errors, [start], xtol=1e-15, ftol=None, gtol=None, method="dogbox") for start in starts
    )
    return float(guess * 2.0 ** min(fits, key=lambda fit: fit.cost).x[0])


def _variance(X: Matrix) -> float:
    if isinstance(X, np.ndarray):
        return float(X.var())
    return max(float(X.power(2).mean() - X.mean() ** 2), 0.0)


def _products(kernel: Kernel, probes: Matrix, vectors: Matrix) -> Floats:
    """What gamma multiplies in the kernel, of shape (probes, vectors)."""
    if kernel.stationary and isinstance(vectors, np.ndarray):
        return -np.asarray(cdist(probes, vectors, "sqeuclidean"))
    products = dense(probes @ vectors.T)
    if not kernel.stationary:
        return products
    return np.minimum(2 * products - squared_norms(probes)[:, None] - squared_norms(vectors), 0)
