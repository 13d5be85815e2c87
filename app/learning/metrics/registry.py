"""Every metric, for scores, tuning and the bootstrap. List a new one in `METRICS` and in a task."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic

import numpy as np

from svmd.app.learning.metrics import labels, ranking, values
from svmd.app.learning.metrics.resampling import each_once, resampled_mean
from svmd.app.learning.metrics.scored import Predictions, Scored, join
from svmd.solver.matrices import Floats


@dataclass(frozen=True)
class Metric(Generic[Scored]):
    title: str  # as written in a sentence
    # From predictions and counts to the score of each resample. NaN where the rows leave it undefined.
    resampled: Callable[[Scored, Floats], Floats]
    # What each row's error costs the score, to first order. Only a metric that has this can be tuned.
    row_losses: Callable[[Scored], Floats] | None = None
    sign: int = 1  # −1 if lower is better
    pooled: bool = True  # False if it reads margins, so that tuning averages it over folds
    fallback: float = 0.0  # stands in for NaN where a number is needed

    def score(self, predictions: Scored) -> float:
        return float(self.resampled(predictions, each_once(predictions))[0])

    def finite_score(self, predictions: Scored) -> float:
        return float(np.nan_to_num(self.score(predictions), nan=self.fallback))

    def sort_keys(self, predictions: Scored, counts: Floats | None = None) -> Floats:
        """Scores to rank by: higher is better, and those that differ only by rounding error are equal."""
        scores = self.resampled(predictions, each_once(predictions) if counts is None else counts)
        return np.round(self.sign * np.nan_to_num(scores, nan=self.fallback), 12)


def defined(score: float) -> float | None:
    """For a reply, which cannot hold NaN or infinity."""
    return score if np.isfinite(score) else None


METRICS: dict[str, Metric[Any]] = {
    "accuracy": Metric(
        "accuracy",
        lambda p, counts: resampled_mean(p.winners == p.y, counts),
        lambda p: (p.winners != p.y) / len(p.y),
    ),
    "balanced_accuracy": Metric(
        "balanced accuracy", labels.balanced_accuracy, labels.balanced_accuracy_losses
    ),
    "f1": Metric("F1", labels.f1, labels.f1_losses),
    "auc": Metric("AUC", ranking.auc, ranking.auc_losses, pooled=False, fallback=0.5),
    "average_precision": Metric(
        "average precision", ranking.average_precision, ranking.average_precision_losses, pooled=False
    ),
    "precision": Metric("precision", labels.precision),
    "recall": Metric("recall", labels.recall),
    "log_loss": Metric("log loss", labels.log_loss, sign=-1),
    "r2": Metric("R²", values.r2, values.r2_losses),
    "rmse": Metric("RMSE", values.rmse, values.rmse_losses, sign=-1),
    "mae": Metric("mean absolute error", values.mae, lambda p: np.abs(p.residuals) / len(p), sign=-1),
    "flagged": Metric("share of rows flagged", values.flagged, sign=-1),
}


def pool(name: str, folds: Sequence[Scored]) -> Scored | None:
    """The folds as one, which suits rare classes. None if the metric is to be averaged over them.

    Each fold's margins have a scale of their own, so they are pooled only if no class is in every fold, as
    in leave-one-out.
    """
    if METRICS[name].pooled:
        return join(folds)
    if set.intersection(*(set(np.unique(fold.y).tolist()) for fold in folds)):
        return None
    pooled = join(folds)
    assert isinstance(pooled, Predictions)  # only a classifier's metrics read margins
    return replace(pooled, margins=np.concatenate([fold.margins for fold in folds]))


def score_folds(name: str, folds: Sequence[Scored]) -> float:
    """NaN if no fold defines the metric."""
    metric = METRICS[name]
    if (pooled := pool(name, folds)) is not None:
        return metric.score(pooled)
    scores = [score for score in map(metric.score, folds) if not np.isnan(score)]
    return float(np.mean(scores)) if scores else np.nan
