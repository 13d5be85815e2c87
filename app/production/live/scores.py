"""Scores logged answers against their labels. Nothing is predicted again."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from svmd.app.data.tables.labels import Label
from svmd.app.diagnostics.evaluation.classification import OF_LABELS
from svmd.app.diagnostics.evaluation.one_machine import OF_MARKS, mark_predictions, marks_baseline
from svmd.app.diagnostics.evaluation.scores import measure, only_defined
from svmd.app.learning.metrics.registry import METRICS
from svmd.app.learning.metrics.scored import Estimates, Predictions
from svmd.app.learning.tasks.anomaly import LABELS
from svmd.app.learning.tasks.registry import TASKS
from svmd.app.learning.tasks.regression import baseline_scores
from svmd.app.models.log.entries import Answer
from svmd.app.models.schemas import Model


class LiveScores(NamedTuple):
    metrics: dict[str, float]
    baseline: dict[str, float]
    scored: Predictions | Estimates  # for anomalies, class 1 is an anomaly


def score_answers(model: Model, answers: Sequence[Answer], labels: Sequence[Label]) -> LiveScores:
    with np.errstate(over="ignore", invalid="ignore"):  # a huge prediction leaves a score undefined
        metrics, baseline, scored = SCORERS[model.task](model, answers, labels)
    return LiveScores(only_defined(metrics), only_defined(baseline), scored)


def _classification(model: Model, answers: Sequence[Answer], labels: Sequence[Label]) -> LiveScores:
    positions = {label: at for at, label in enumerate(model.classes or ())}
    n_classes = len(positions)
    winners = np.array([positions[answer.prediction] for answer in answers])
    y = np.array([positions.setdefault(label, len(positions)) for label in labels])
    margins = probabilities = None
    if n_classes == 2:
        margins = ((2 * y - 1) * np.array([answer.decision_value for answer in answers]))[:, None]
    if answers[0].probabilities is not None:
        probabilities = np.array([answer.probabilities for answer in answers])
    scored = Predictions(y, winners, n_classes, margins, probabilities, model.positive)
    metrics = measure(scored, OF_LABELS)
    commonest = np.full_like(y, np.bincount(y).argmax())
    baseline = measure(Predictions(y, commonest, n_classes, positive=model.positive), OF_LABELS)
    if margins is not None or probabilities is not None:
        metrics |= measure(scored, ["auc", "average_precision"])
        baseline["auc"] = 0.5 if np.isfinite(metrics["auc"]) else np.nan
    if probabilities is not None and (known := y < n_classes).any():
        of_known = Predictions(y[known], winners[known], n_classes, None, probabilities[known])
        metrics |= measure(of_known, ["log_loss"])
    return LiveScores(metrics, baseline, scored)


def _regression(model: Model, answers: Sequence[Answer], labels: Sequence[Label]) -> LiveScores:
    y = np.array(labels, float)
    scored = Estimates(y, np.array([answer.prediction for answer in answers], float))
    metrics = {name: METRICS[name].score(scored) for name in TASKS[model.task].metrics}
    if answers[0].lower is not None:
        lower, upper = np.array([(answer.lower, answer.upper) for answer in answers]).T
        metrics["coverage"] = float(np.mean((lower <= y) & (y <= upper)))
    return LiveScores(metrics, baseline_scores(y), scored)


def _anomaly(model: Model, answers: Sequence[Answer], labels: Sequence[Label]) -> LiveScores:
    y = np.array([label == LABELS[0] for label in labels], np.intp)
    values = np.array([answer.decision_value for answer in answers], float)
    scored = mark_predictions(y, values)
    metrics = {"flagged": float(scored.winners.mean())} | measure(scored, OF_MARKS)
    return LiveScores(metrics, marks_baseline(y), scored)


SCORERS: dict[str, Callable[[Model, Sequence[Answer], Sequence[Label]], LiveScores]] = {
    "classification": _classification,
    "regression": _regression,
    "anomaly": _anomaly,
}
