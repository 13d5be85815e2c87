"""Resamples and means over them. `counts`, of shape (rows, resamples), is each row's weight in each."""

from collections.abc import Sized

import numpy as np

from svmd.solver.matrices import Floats, Indices, Mask

MAX_RESAMPLES, MIN_RESAMPLES = 1000, 100
MAX_TERMS = 1 << 26  # caps the cost of scoring one model on all resamples
DRAW_BATCH_VALUES = 1 << 22


def affordable_resamples(terms: int) -> int:
    """`terms` is the cost of one score: the rows, times (classes − 1) for AUC."""
    return max(min(MAX_TERMS // terms, MAX_RESAMPLES), MIN_RESAMPLES)


def weigh_clusters(clusters: Indices, resamples: int, random: np.random.Generator) -> Floats:
    """A Bayesian bootstrap (Rubin, 1981). Drawing whole clusters could lose a class; weights cannot."""
    distinct, numbers = np.unique(clusters, return_inverse=True)
    return random.exponential(size=(len(distinct), resamples))[numbers]


def each_once(p: Sized) -> Floats:
    return np.ones((len(p), 1))


def divisor(counts: Floats) -> Floats:
    """Replaces 0 with 1, so that a share of no rows is 0 and not NaN."""
    return np.where(counts > 0, counts, 1.0)


def resampled_mean(terms: Floats | Mask, counts: Floats) -> Floats:
    return np.asarray(np.einsum("r,rb->b", terms.astype(float), counts) / counts.sum(axis=0))
