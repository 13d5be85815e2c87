"""The uncertainty of a ranking, by a paired bootstrap of the held-out rows (Efron, 1979).

It shows the luck of the test rows only, not that of the training rows.
"""

from collections.abc import Sequence

import numpy as np

from svmd.app.learning.metrics import METRICS, Predictions
from svmd.solver.matrices import Floats, Indices, slices

MAX_RESAMPLES, MIN_RESAMPLES = 1000, 100
MAX_AUC_TERMS = 1 << 26  # caps rows × (classes − 1) × resamples, which is the cost of a family's AUC
DRAW_BATCH_VALUES = 1 << 22


def bootstrap_scores(families: Sequence[Predictions], metric: str, seed: int) -> Floats:
    """Sort keys of shape (families, resamples). Rows are drawn within their class, so none is missing."""
    n_rows, n_classes = len(families[0].y), families[0].n_classes
    affordable = MAX_AUC_TERMS // (n_rows * (n_classes - 1)) if metric == "auc" else MAX_RESAMPLES
    resamples = max(min(affordable, MAX_RESAMPLES), MIN_RESAMPLES)
    random, blocks = np.random.default_rng(seed), []
    for part in slices(resamples, DRAW_BATCH_VALUES // n_rows + 1):
        counts = _draw(families[0].y, part.stop - part.start, random)
        blocks.append([METRICS[metric].sort_keys(each, counts) for each in families])
    return np.concatenate(blocks, axis=1)


def rank_probabilities(resampled: Floats) -> Floats:
    """(families, ranks). Tied families share their ranks equally, so each row and each column sums to 1."""
    ahead = (resampled[None] > resampled[:, None]).sum(axis=1)[..., None]
    tied = (resampled[None] == resampled[:, None]).sum(axis=1)[..., None]
    ranks = np.arange(len(resampled))
    return np.asarray((((ahead <= ranks) & (ranks < ahead + tied)) / tied).mean(axis=1))


def share_ahead(own: Floats, other: Floats) -> float:
    """The share of resamples in which `own` is ahead. A tie counts half."""
    return float(np.mean(np.sign(own - other) + 1) / 2)


def _draw(y: Indices, resamples: int, random: np.random.Generator) -> Floats:
    counts = np.empty((len(y), resamples))
    for each in np.unique(y):
        rows = np.flatnonzero(y == each)
        counts[rows] = random.multinomial(len(rows), np.full(len(rows), 1 / len(rows)), resamples).T
    return counts
