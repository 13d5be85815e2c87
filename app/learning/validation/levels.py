"""Warns when a score in time order comes only from differences between the folds.

Scores pool the folds, so on a series that drifts, a model gets credit just for following its level.
"""

from collections.abc import Sequence

import numpy as np

from svmd.app.errors import Notice
from svmd.app.learning.metrics.registry import METRICS
from svmd.app.learning.metrics.scored import Estimates, Predictions, join
from svmd.app.learning.validation.advice import MIN_R2
from svmd.app.learning.validation.scores import ModelScores

MIN_FOLD_ROWS = 20  # on average. A shorter fold's own constant is nearly the answer itself
CHANCE_AUC = 0.6  # up to this, a model hardly ranks the rows of a fold


def level_of_numbers(folds: Sequence[Estimates], scores: ModelScores) -> list[Notice]:
    if not _applies(scores) or (r2 := scores.metrics.get("r2", 0)) <= MIN_R2:
        return []
    own_means = join([Estimates(fold.y, np.full(len(fold), fold.y.mean())) for fold in folds])
    if (level := METRICS["r2"].score(own_means)) < r2:
        return []
    return _warning(f"R² is {r2:.3f} over all the folds, but each fold's own mean would give {level:.3f}.")


def level_of_classes(folds: Sequence[Predictions], scores: ModelScores) -> list[Notice]:
    accuracy, auc = scores.metrics["accuracy"], scores.metrics.get("auc", 1)
    if not _applies(scores) or accuracy <= scores.baseline["accuracy"] or auc > CHANCE_AUC:
        return []
    if (level := sum(np.bincount(fold.y).max() for fold in folds) / scores.n_rows) < accuracy:
        return []
    return _warning(
        f"Accuracy is {accuracy:.1%} over all the folds, but each fold's own most frequent class would give "
        f"{level:.1%}, and AUC is {auc:.2f}."
    )


def _applies(scores: ModelScores) -> bool:
    return scores.scheme == "time" and scores.n_rows >= MIN_FOLD_ROWS * scores.folds


def _warning(observed: str) -> list[Notice]:
    message = (
        f"{observed} The model gains on the baseline because the target drifts. Predict its change in place "
        "of its level, or add its recent values as columns."
    )
    return [Notice(code="only_the_level", message=message)]
