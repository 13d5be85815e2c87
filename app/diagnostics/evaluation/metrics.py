"""Each task's metrics and baseline. An evaluation and the live scores share them."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from svmd.app.learning.metrics.registry import METRICS
from svmd.app.learning.metrics.scored import Estimates, Predictions
from svmd.app.learning.tasks.registry import TASKS
from svmd.app.learning.tasks.regression import baseline_scores
from svmd.solver.matrices import Floats, Indices

LABEL_METRICS = ("accuracy", "balanced_accuracy", "precision", "recall", "f1")
# Accuracy is left out: where anomalies are rare, flagging nothing scores high on it.
MARK_METRICS = ("precision", "recall", "f1", "auc", "average_precision")


class Scores(NamedTuple):
    """A metric that the rows leave undefined is absent."""

    metrics: dict[str, float]
    baseline: dict[str, float]


def score_classes(scored: Predictions) -> Scores:
    """A y beyond the classes is a label that the model lacks. Only the metrics of labels count its row."""
    y, known = scored.y, scored.y < scored.n_classes
    metrics = _measure(scored, LABEL_METRICS)
    baseline = _measure(replace(scored, winners=np.full_like(y, np.bincount(y).argmax())), LABEL_METRICS)
    if scored.margins is not None or scored.probabilities is not None:
        metrics |= _measure(scored, ["auc", "average_precision"])
    if scored.probabilities is not None and known.any():
        metrics |= _measure(scored.take(np.flatnonzero(known)), ["log_loss"])
    if "auc" in metrics:
        baseline["auc"] = 0.5
        if scored.n_classes == 2:
            baseline["average_precision"] = float(np.mean(y[known] == scored.positive))
    return Scores(metrics, baseline)


@np.errstate(over="ignore", invalid="ignore")  # a huge value leaves a metric undefined
def score_estimates(scored: Estimates, lower: Floats | None, upper: Floats | None) -> Scores:
    """`lower` and `upper` are the ends of each row's interval, if the model gives any."""
    metrics = _measure(scored, TASKS["regression"].metrics)
    if lower is not None and upper is not None:
        metrics["coverage"] = float(np.mean((lower <= scored.y) & (scored.y <= upper)))
    return Scores(metrics, _only_defined(baseline_scores(scored.y)))


def score_marks(values: Floats, scored: Predictions | None) -> Scores:
    """`values` are an anomaly model's f. `scored` is None if the rows are not marked."""
    metrics = {"flagged": float(np.mean(values < 0))}
    if scored is None:
        return Scores(metrics, {})
    share = float(scored.y.mean())
    baseline = {"auc": 0.5, "average_precision": share, "precision": share} if 0 < share < 1 else {}
    return Scores(metrics | _measure(scored, MARK_METRICS), baseline)


def mark_predictions(y: Indices, values: Floats) -> Predictions:
    """An anomaly model's f as a classifier's answers. Class 1 is an anomaly."""
    return Predictions(y, (values < 0).astype(np.intp), 2, ((1 - 2 * y) * values)[:, None])


def _measure(scored: Predictions | Estimates, names: Iterable[str]) -> dict[str, float]:
    return _only_defined({name: METRICS[name].score(scored) for name in names})


def _only_defined(metrics: Mapping[str, float]) -> dict[str, float]:
    return {name: value for name, value in metrics.items() if np.isfinite(value)}
