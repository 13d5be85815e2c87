"""One probability for each class, from one for each pair: the second method of Wu, Lin and Weng (2004).

With r[i, j] the probability of i against j, p minimises Σ (r[j, i]·p[i] − r[i, j]·p[j])² = pᵀQp over Σp = 1.
LIBSVM iterates towards it. Here it is one linear solve: p ∝ (Q + 11ᵀ)⁻¹1.
"""

from functools import lru_cache

import numpy as np
from scipy.special import expit

from svmd.solver.matrices import Floats, Indices, slices

MIN_PROBABILITY = 1e-15  # never 0, so that the log loss is finite
MAX_PAIR_LOG_ODDS = 16.0  # a probability of about 1 − 10⁻⁷; the cap keeps Q + 11ᵀ invertible
BATCH_ENTRIES = 1 << 18


def couple(log_odds: Floats, n_classes: int) -> Floats:
    """(rows, classes), from the log-odds of each machine's later class, of shape (rows, machines)."""
    if n_classes == 2:
        return np.asarray(np.maximum(expit(log_odds * (-1.0, 1.0)), MIN_PROBABILITY))
    probabilities = np.empty((len(log_odds), n_classes))
    for part in slices(len(log_odds), BATCH_ENTRIES // n_classes**2 + 1):
        probabilities[part] = _solve(log_odds[part], n_classes)
    return probabilities


def coupling_cost(n_classes: int) -> int:
    """Roughly, in multiply-adds for a row."""
    return n_classes**3 // 3 + 50 * n_classes**2


def pair_matrix(wins: Floats, n_classes: int) -> Floats:
    """r, of shape (rows, classes, classes), from the probability of each machine's later class."""
    earlier, later = _pairs(n_classes)
    r = np.zeros((len(wins), n_classes, n_classes))
    r[:, later, earlier], r[:, earlier, later] = wins, 1 - wins
    return r


def _solve(log_odds: Floats, n_classes: int) -> Floats:
    r = pair_matrix(expit(log_odds.clip(-MAX_PAIR_LOG_ODDS, MAX_PAIR_LOG_ODDS)), n_classes)
    system = 1 - r * r.transpose(0, 2, 1)
    system.reshape(len(r), -1)[:, :: n_classes + 1] += np.einsum("nji,nji->ni", r, r)
    p = np.linalg.solve(system, np.ones(n_classes))
    return np.asarray(np.maximum(p / p.sum(axis=1, keepdims=True), MIN_PROBABILITY))


@lru_cache(maxsize=32)
def _pairs(n_classes: int) -> tuple[Indices, ...]:
    return np.triu_indices(n_classes, 1)
