"""Evaluates a regression, or a model of anomalies."""

from typing import Any

import numpy as np

from svmd.app.diagnostics.evaluation.evaluator import Evaluator, Request, Truth
from svmd.app.diagnostics.evaluation.labels import skipped_warnings
from svmd.app.diagnostics.evaluation.marks import read_marks
from svmd.app.diagnostics.evaluation.rows import Labels
from svmd.app.diagnostics.evaluation.schemas import WORST_ROWS, EvaluatedRow
from svmd.app.diagnostics.evaluation.scores import measure, only_defined
from svmd.app.errors import Notice
from svmd.app.learning.metrics.registry import METRICS
from svmd.app.learning.metrics.scored import Estimates, Predictions
from svmd.app.learning.tasks.anomaly import LABELS
from svmd.app.learning.tasks.answers import Answers
from svmd.app.learning.tasks.registry import TASKS
from svmd.app.learning.tasks.regression import baseline_scores
from svmd.app.models.parts import ModelParts
from svmd.solver.kernels.backend import BackendFactory
from svmd.solver.matrices import Floats, Indices, Matrix

# Accuracy is left out: where anomalies are rare, flagging nothing scores high on it.
OF_MARKS = ("precision", "recall", "f1", "auc", "average_precision")


class OneMachineEvaluator(Evaluator[Answers]):
    stored_values = "values"

    def _load(self, parts: ModelParts, backend: BackendFactory) -> int:
        self._answerer = parts.answerer(backend)
        return self._answerer.nbytes

    def _predict(self, X: Matrix, truth: Truth) -> Answers:
        return self._answerer.answer(X)

    def _values(self, truth: Truth, outcome: Answers) -> Floats:
        f = outcome.predictions if outcome.decision_values is None else outcome.decision_values
        return f[truth.rows, None]

    def _metrics(self, estimates: Estimates) -> dict[str, float]:
        return {name: METRICS[name].score(estimates) for name in TASKS[self._model.task].metrics}


class RegressionEvaluator(OneMachineEvaluator):
    def _read(self, labels: Labels, request: Request) -> Truth:
        y, warnings = labels.numbers()
        rows = np.flatnonzero(~np.isnan(y))
        return Truth(rows, y[rows], warnings + skipped_warnings(np.isnan(y), labels.field))

    def _scored(self, truth: Truth, outcome: Answers) -> Estimates:
        return Estimates(truth.y, outcome.predictions[truth.rows])

    def _score(
        self, truth: Truth, outcome: Answers, request: Request, reuse: Notice | None
    ) -> dict[str, Any]:
        rows, y, estimates = truth.rows, truth.y, self._scored(truth, outcome)
        metrics, residuals = self._metrics(estimates), estimates.residuals
        if outcome.lower is not None and outcome.upper is not None:
            metrics["coverage"] = float(np.mean((outcome.lower[rows] <= y) & (y <= outcome.upper[rows])))
        worst = [
            EvaluatedRow(
                row=rows[at],
                label=float(y[at]),
                prediction=float(estimates.values[at]),
                residual=residuals[at],
            )
            for at in _lowest(-np.abs(residuals))
        ]
        return {"metrics": only_defined(metrics), "baseline": baseline_scores(y), "worst_rows": worst}


class AnomalyEvaluator(OneMachineEvaluator):
    """A truth is 1 for an anomaly and 0 for a normal row, or −1 throughout if the rows are not marked."""

    options = ("anomaly_label",)
    needs_labels = False

    def _read(self, labels: Labels, request: Request) -> Truth:
        y, warnings = read_marks(labels.spelt(), request.anomaly_label)
        if (y < 0).all():
            return Truth(np.arange(len(y)), y, warnings)
        rows = np.flatnonzero(y >= 0)
        return Truth(rows, y[rows], warnings + skipped_warnings(y < 0, labels.field))

    def _scored(self, truth: Truth, outcome: Answers) -> Predictions | None:
        if (truth.y < 0).any():
            return None
        return mark_predictions(truth.y, self._values(truth, outcome)[:, 0])

    def _score(
        self, truth: Truth, outcome: Answers, request: Request, reuse: Notice | None
    ) -> dict[str, Any]:
        assert outcome.decision_values is not None
        rows, y, scores = truth.rows, truth.y, outcome.decision_values[truth.rows]
        metrics = self._metrics(Estimates(y, scores))
        if (found := self._scored(truth, outcome)) is not None:
            metrics |= measure(found, OF_MARKS)
        marks = {1: LABELS[0], 0: LABELS[1]}
        worst = [
            EvaluatedRow(
                row=rows[at],
                label=marks.get(y[at]),
                prediction=LABELS[outcome.predictions[rows[at]]],
                decision_value=scores[at],
            )
            for at in _lowest(scores)
        ]
        return {
            "metrics": only_defined(metrics),
            "baseline": marks_baseline(y),
            "auc": only_defined(metrics).get("auc"),
            "worst_rows": worst,
        }


def mark_predictions(y: Indices, values: Floats) -> Predictions:
    """An anomaly model's f as a classifier's answers. Class 1 is an anomaly."""
    return Predictions(y, (values < 0).astype(np.intp), 2, ((1 - 2 * y) * values)[:, None])


def marks_baseline(y: Indices) -> dict[str, float]:
    share = float(y.mean())
    return {"auc": 0.5, "average_precision": share, "precision": share} if 0 < share < 1 else {}


def _lowest(keys: Floats) -> Indices:
    return np.argsort(keys, kind="stable")[:WORST_ROWS]
