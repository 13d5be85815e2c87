"""Scores and ranks the families. A paired bootstrap (Efron, 1979) gives the ranking's uncertainty.

It resamples the held-out rows, so it shows the luck of the test rows and not that of the training rows.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from svmd.app.learning.metrics.registry import METRICS
from svmd.app.learning.metrics.resampling import (
    DRAW_BATCH_VALUES,
    MAX_RESAMPLES,
    affordable_resamples,
    weigh_clusters,
)
from svmd.app.learning.metrics.scored import Predictions, join
from svmd.app.learning.validation.comparison import FamilyResult, FamilyScores
from svmd.app.training.comparison.cross_validation import CrossValidation, FamilyRun
from svmd.app.training.comparison.family import Settings
from svmd.app.training.comparison.served import ServedFamily
from svmd.solver.control import Deadline
from svmd.solver.matrices import Floats, Indices

FIRST_RESAMPLES = 20  # always drawn, however little time is left


def rank_families(
    validation: CrossValidation,
    metric: str,
    seed: int,
    seconds: float | None = None,
    clusters: Indices | None = None,
) -> tuple[list[FamilyResult], int]:
    """The families, best first, and the number of resamples. The bootstrap keeps to `seconds`.

    `clusters` puts the held-out rows into sets that are resampled together.
    """
    deadline = Deadline(seconds)
    results = {
        run.name: FamilyResult(
            name=run.name,
            served=isinstance(run.family, ServedFamily),
            status=run.status,
            reason=run.reason,
            seconds=run.seconds,
        )
        for run in validation.runs.values()
    }
    scored, names = validation.scored, [run.name for run in validation.scored]
    predictions = [join([fold.predictions for fold in run.results.values()]) for run in scored]
    resampled = bootstrap_scores(predictions, metric, seed, deadline, clusters)
    scores = [
        {name: METRICS[name].finite_score(each) for name in FamilyScores.model_fields} for each in predictions
    ]
    observed = np.round([METRICS[metric].sign * each[metric] for each in scores], 12)
    for at, probabilities in enumerate(rank_probabilities(resampled)):
        result = results[names[at]]
        result.scores = FamilyScores(**scores[at])
        result.rank = 1 + int(np.count_nonzero(observed > observed[at]))
        result.rank_probabilities = probabilities.tolist()
        result.settings = _most_chosen(scored[at])
        if "svm" in names and result.name != "svm":
            result.beats_svm = share_ahead(resampled[at], resampled[names.index("svm")])
    return sorted(results.values(), key=lambda result: result.rank or np.inf), resampled.shape[1]


def _most_chosen(run: FamilyRun) -> Settings:
    votes = Counter(result.candidate for result in run.results.values())
    return min(run.results.values(), key=lambda result: (-votes[result.candidate], result.candidate)).settings


def resamples_wanted(n_rows: int, n_classes: int, metric: str) -> int:
    return affordable_resamples(n_rows * (n_classes - 1)) if metric == "auc" else MAX_RESAMPLES


def bootstrap_scores(
    families: Sequence[Predictions],
    metric: str,
    seed: int,
    deadline: Deadline | None = None,
    clusters: Indices | None = None,
) -> Floats:
    """Sort keys of shape (families, resamples). Rows are drawn within their class, so none is missing."""
    y, random, blocks, done = families[0].y, np.random.default_rng(seed), [], 0
    wanted = resamples_wanted(len(y), families[0].n_classes, metric)
    while done < wanted:
        size = min(max(done, FIRST_RESAMPLES), DRAW_BATCH_VALUES // len(y) + 1, wanted - done)
        counts = _draw_rows(y, size, random) if clusters is None else _weigh_rows(y, clusters, size, random)
        done += size
        blocks.append([METRICS[metric].sort_keys(each, counts) for each in families])
        if deadline and deadline.share_used > 0.5:  # the next block may take as long as all before it
            break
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


def _weigh_rows(y: Indices, clusters: Indices, resamples: int, random: np.random.Generator) -> Floats:
    """Each class keeps its total weight, as it keeps its number of rows in `_draw_rows`."""
    counts = weigh_clusters(clusters, resamples, random)
    for each in np.unique(y):
        counts[y == each] /= counts[y == each].mean(axis=0)
    return counts


def _draw_rows(y: Indices, resamples: int, random: np.random.Generator) -> Floats:
    counts = np.empty((len(y), resamples))
    for each in np.unique(y):
        rows = np.flatnonzero(y == each)
        counts[rows] = random.multinomial(len(rows), np.full(len(rows), 1 / len(rows)), resamples).T
    return counts
