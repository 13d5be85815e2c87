"""Scores logged answers against their labels. Nothing is predicted again."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from svmd.app.data.tables.labels import Label
from svmd.app.diagnostics.evaluation.metrics import (
    mark_predictions,
    score_classes,
    score_estimates,
    score_marks,
)
from svmd.app.learning.metrics.scored import Estimates, Predictions
from svmd.app.learning.tasks.anomaly import LABELS
from svmd.app.models.log.entries import Answer
from svmd.app.models.schemas import Model


class LiveScores(NamedTuple):
    metrics: dict[str, float]
    baseline: dict[str, float]
    scored: Predictions | Estimates  # for anomalies, class 1 is an anomaly


def score_answers(model: Model, answers: Sequence[Answer], labels: Sequence[Label]) -> LiveScores:
    return SCORERS[model.task](model, answers, labels)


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
    return LiveScores(*score_classes(scored), scored)


def _regression(model: Model, answers: Sequence[Answer], labels: Sequence[Label]) -> LiveScores:
    scored = Estimates(np.array(labels, float), np.array([answer.prediction for answer in answers], float))
    lower = upper = None
    if answers[0].lower is not None:
        lower, upper = np.array([(answer.lower, answer.upper) for answer in answers]).T
    return LiveScores(*score_estimates(scored, lower, upper), scored)


def _anomaly(model: Model, answers: Sequence[Answer], labels: Sequence[Label]) -> LiveScores:
    y = np.array([label == LABELS[0] for label in labels], np.intp)
    values = np.array([answer.decision_value for answer in answers], float)
    scored = mark_predictions(y, values)
    return LiveScores(*score_marks(values, scored), scored)


SCORERS: dict[str, Callable[[Model, Sequence[Answer], Sequence[Label]], LiveScores]] = {
    "classification": _classification,
    "regression": _regression,
    "anomaly": _anomaly,
}
