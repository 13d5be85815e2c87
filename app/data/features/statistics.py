"""Weighted statistics: a weight of 2 is the row given twice, and one of 0 is the row left out."""

import numpy as np
from scipy.sparse import csr_array

from svmd.solver.matrices import Floats, slices

MAX_ROW_COUNT = 1e15
BATCH_CELLS = 1 << 16


def normalized_weights(weights: Floats) -> Floats:
    relative = weights / weights.max()
    shares: Floats = relative / relative.sum()
    return shares


def row_counts(weights: Floats) -> Floats:
    """Weights as row counts. A positive weight counts at least 1, or every category could be rare."""
    return np.where(weights > 0, weights.clip(1, MAX_ROW_COUNT), 0.0)


def power_of_two_scales(sizes: Floats) -> Floats:
    """A power of two near each size. Dividing by it is exact, and keeps squares from overflowing."""
    units: Floats = np.ldexp(0.5, np.frexp(sizes)[1])
    return units


def moments(X: Floats, weights: Floats, sizes: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and standard deviation."""
    units, shares = power_of_two_scales(sizes), normalized_weights(weights)
    values = X / units
    mean = np.einsum("i,ij->j", shares, values)
    values -= mean
    return mean * units, np.sqrt(np.einsum("i,ij,ij->j", shares, values, values)) * units


def medians(X: Floats, weights: Floats) -> Floats:
    """Each column's weighted median of the values that are not NaN, or 0 if there are none."""
    found, is_uniform = np.zeros(X.shape[1]), weights.min() == weights.max() > 0
    for part in slices(X.shape[1], BATCH_CELLS // len(X) + 1):
        columns = np.ascontiguousarray(X[:, part].T)
        if is_uniform:  # sorting is several times as fast as argsort
            found[part] = _plain_medians(columns)
            continue
        order = columns.argsort(axis=1)
        values = np.take_along_axis(columns, order, axis=1)
        shares = np.where(np.isnan(values), 0, weights[order])
        known = shares.any(axis=1)
        values, shares = values[known], shares[known]
        below = (shares / shares.max(axis=1, keepdims=True)).cumsum(axis=1)
        below /= below[:, -1:]
        # The tolerance finds an exact half despite rounding, so that row order has no effect.
        lower, upper = (
            values[np.arange(len(values)), (below < half).sum(axis=1)] for half in (0.5 - 1e-9, 0.5 + 1e-9)
        )
        found[part][known] = lower / 2 + upper / 2
    return found


def _plain_medians(columns: Floats) -> Floats:
    values = np.sort(columns, axis=1)  # NaN sorts last
    counts = np.count_nonzero(~np.isnan(values), axis=1)
    lower, upper = (values[np.arange(len(values)), at] for at in ((counts - 1) // 2, counts // 2))
    return np.where(counts > 0, lower / 2 + upper / 2, 0)


def sparse_deviations(X: csr_array, shares: Floats, units: Floats) -> Floats:
    width, columns = X.shape[1], X.indices
    values, entry_shares = X.data / units[columns], np.repeat(shares, np.diff(X.indptr))
    mean = np.bincount(columns, entry_shares * values, width)
    has_zeros = np.bincount(columns, minlength=width) < X.shape[0]
    zero_shares = has_zeros * (1 - np.bincount(columns, entry_shares, width)).clip(min=0)
    squares = np.bincount(columns, entry_shares * (values - mean[columns]) ** 2, width)
    deviations: Floats = np.sqrt(squares + zero_shares * mean**2) * units
    return deviations
