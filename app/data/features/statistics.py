"""Weighted statistics: a weight of 2 is the row given twice, and one of 0 is the row left out."""

import numpy as np
from scipy.sparse import csr_array

from svmd.solver.matrices import Floats

HEAVIEST_COUNT = 1e15


def shares_of(weights: Floats) -> Floats:
    relative = weights / weights.max()
    shares: Floats = relative / relative.sum()
    return shares


def row_counts(weights: Floats) -> Floats:
    """How many rows each stands for. A light row is still one, or weights that sum to 1 make all rare."""
    return np.where(weights > 0, weights.clip(1, HEAVIEST_COUNT), 0.0)


def units_of(sizes: Floats) -> Floats:
    """A power of two near each size. Dividing by it is exact, and then no square overflows."""
    units: Floats = np.ldexp(0.5, np.frexp(sizes)[1])
    return units


def moments(X: Floats, weights: Floats, sizes: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and standard deviation."""
    units, shares = units_of(sizes), shares_of(weights)
    values = X / units
    mean = np.einsum("i,ij->j", shares, values)
    values -= mean
    return mean * units, np.sqrt(np.einsum("i,ij,ij->j", shares, values, values)) * units


def median(values: Floats, weights: Floats) -> float:
    """Of the values that are not NaN, or 0 if there is none."""
    known = ~np.isnan(values) & (weights > 0)
    if not known.any():
        return 0.0
    values, weights = values[known], weights[known]
    order = np.argsort(values)
    below = np.cumsum(shares_of(weights)[order])
    # An exact half must be seen as one, whatever order the shares were added in.
    lower, upper = values[order[np.searchsorted(below, [0.5 - 1e-9, 0.5 + 1e-9])]]
    return float(lower / 2 + upper / 2)


def sparse_deviations(X: csr_array, shares: Floats, units: Floats) -> Floats:
    width, columns = X.shape[1], X.indices
    values, entry_shares = X.data / units[columns], np.repeat(shares, np.diff(X.indptr))
    mean = np.bincount(columns, entry_shares * values, width)
    has_zeros = np.bincount(columns, minlength=width) < X.shape[0]
    zero_shares = has_zeros * (1 - np.bincount(columns, entry_shares, width)).clip(min=0)
    squares = np.bincount(columns, entry_shares * (values - mean[columns]) ** 2, width)
    deviations: Floats = np.sqrt(squares + zero_shares * mean**2) * units
    return deviations
