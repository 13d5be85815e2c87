"""Pairwise coupling by the iteration of Wu, Lin and Weng (2004), stopped where LIBSVM stops it.

It ends up to about 0.005 from the solution that `couple` gives. scikit-learn's probabilities are these.
"""

import numpy as np
from scipy.special import expit

from svmd.solver.matrices import Floats, slices
from svmd.solver.probability.coupling import BATCH_ENTRIES, pair_matrix

MIN_PAIR_PROBABILITY = 1e-7
TOLERANCE = 0.005  # divided by the number of classes
MAX_SWEEPS = 100  # or the number of classes, if that is larger


def couple_by_iteration(log_odds: Floats, n_classes: int) -> Floats:
    """(rows, classes), from the log-odds of each machine's later class, of shape (rows, machines)."""
    probabilities = np.empty((len(log_odds), n_classes))
    for part in slices(len(log_odds), BATCH_ENTRIES // n_classes**2 + 1):
        probabilities[part] = _minimise(log_odds[part], n_classes)
    return probabilities


def _minimise(log_odds: Floats, k: int) -> Floats:
    """Coordinate descent on pᵀQp. Each row stops when every entry of Qp is near pᵀQp."""
    r = pair_matrix(expit(log_odds).clip(MIN_PAIR_PROBABILITY, 1 - MIN_PAIR_PROBABILITY), k)
    Q = -r * r.transpose(0, 2, 1)
    Q[:, range(k), range(k)] = np.square(r).sum(axis=1)
    found = np.full((len(r), k), 1 / k)
    rows, p = np.arange(len(r)), found.copy()
    for _ in range(max(MAX_SWEEPS, k)):
        Qp = np.einsum("nij,nj->ni", Q, p)
        going = np.abs(Qp - (p * Qp).sum(axis=1, keepdims=True)).max(axis=1) >= TOLERANCE / k
        if not going.any():
            break
        rows, p, Q, Qp = rows[going], p[going], Q[going], Qp[going]
        for own in range(k):
            step = ((p * Qp).sum(axis=1) - Qp[:, own]) / Q[:, own, own]
            p[:, own] += step
            p, Qp = p / (1 + step[:, None]), (Qp + step[:, None] * Q[:, own]) / (1 + step[:, None])
        found[rows] = p
    return found
