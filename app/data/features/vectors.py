"""A vector column as numeric features that are scaled as one block."""

from dataclasses import replace

import numpy as np

from svmd.app.data.columns.column import VectorColumn
from svmd.app.data.features.numbers import NumericEncoder, Scale, lay_out
from svmd.app.data.features.statistics import normalized_weights
from svmd.solver.matrices import Floats


def fit_vector(column: VectorColumn, scale: Scale, weights: Floats) -> NumericEncoder:
    """Every component is divided by the same spread, so distances within the block keep their proportions.

    With `standard`, the variances of d components add up to √d (soft block scaling). A block of pure noise
    then disturbs distances as much as one numeric column does, so neither dominates the other.
    """
    X = column.values
    fill = _means(X, weights)
    np.copyto(X, fill, where=np.isnan(X))
    names, vectors = lay_out([column.spec])
    numbers = replace(NumericEncoder.fit(X, names, scale, weights), vectors=vectors)
    spreads = numbers.spread[numbers.low < numbers.high]
    if scale == "none" or not len(spreads):
        return numbers
    spread = spreads.max()
    if scale == "standard":
        spread *= np.linalg.norm(spreads / spread) / len(spreads) ** 0.25
    return replace(numbers, spread=np.full(len(names), spread))


def _means(X: Floats, weights: Floats) -> Floats:
    """Each component's weighted mean of the values that are not NaN, or 0 if there are none."""
    known, shares = ~np.isnan(X), normalized_weights(weights)
    totals = np.einsum("i,ij->j", shares, known)
    means: Floats = np.einsum("i,ij->j", shares, np.where(known, X, 0)) / np.where(totals > 0, totals, 1)
    return means
