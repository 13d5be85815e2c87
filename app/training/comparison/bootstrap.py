"""How sure a ranking is: the same resamples of the held-out rows, scored for every family."""

from collections.abc import Sequence

import numpy as np

from svmd.app.training.comparison.scoring import FamilyAnswers, merits
from svmd.solver.matrices import Floats, Indices, slices

MOST_RESAMPLES, LEAST_RESAMPLES = 1000, 100
MOST_AUC_TERMS = 1 << 26  # for a family; an AUC goes over each row once for every rival class
DRAWN_AT_ONCE = 1 << 22


def resampled_merits(families: Sequence[FamilyAnswers], metric: str, seed: int) -> Floats:
    """(families, resamples). Rows are drawn within their class, so no resample lacks a class."""
    n_rows, n_classes = families[0].probabilities.shape
    affordable = MOST_AUC_TERMS // (n_rows * (n_classes - 1)) if metric == "auc" else MOST_RESAMPLES
    resamples = max(min(affordable, MOST_RESAMPLES), LEAST_RESAMPLES)
    random, blocks = np.random.default_rng(seed), []
    for part in slices(resamples, DRAWN_AT_ONCE // n_rows + 1):
        counts = _draw(families[0].y, part.stop - part.start, random)
        blocks.append([merits(answers, metric, counts) for answers in families])
    return np.concatenate(blocks, axis=1)


def rank_probabilities(resampled: Floats) -> Floats:
    """(families, ranks). Tied families share their ranks equally, so each row and each column sums to 1."""
    ahead = (resampled[None] > resampled[:, None]).sum(axis=1)[..., None]
    tied = (resampled[None] == resampled[:, None]).sum(axis=1)[..., None]
    ranks = np.arange(len(resampled))
    return np.asarray((((ahead <= ranks) & (ranks < ahead + tied)) / tied).mean(axis=1))


def share_ahead(own: Floats, rival: Floats) -> float:
    """Of the resamples. A tie counts half."""
    return float(np.mean(np.sign(own - rival) + 1) / 2)


def _draw(y: Indices, resamples: int, random: np.random.Generator) -> Floats:
    counts = np.empty((len(y), resamples))
    for each in np.unique(y):
        rows = np.flatnonzero(y == each)
        counts[rows] = random.multinomial(len(rows), np.full(len(rows), 1 / len(rows)), resamples).T
    return counts
