"""Evaluates a regression, or a model of anomalies."""

from typing import Any

import numpy as np

from svmd.app.diagnostics.evaluation.evaluator import Evaluator, Request, Truth
from svmd.app.diagnostics.evaluation.labels import skipped_warnings
from svmd.app.diagnostics.evaluation.marks import read_marks
from svmd.app.diagnostics.evaluation.metrics import mark_predictions, score_estimates, score_marks
from svmd.app.diagnostics.evaluation.rows import Labels
from svmd.app.diagnostics.evaluation.schemas import WORST_ROWS, EvaluatedRow
from svmd.app.errors import Notice
from svmd.app.learning.metrics.scored import Estimates, Predictions
from svmd.app.learning.tasks.anomaly import LABELS
from svmd.app.learning.tasks.answers import Answers
from svmd.app.models.parts import ModelParts
from svmd.solver.kernels.backend import BackendFactory
from svmd.solver.matrices import Floats, Indices, Matrix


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
        lower, upper = (None if ends is None else ends[rows] for ends in (outcome.lower, outcome.upper))
        metrics, baseline = score_estimates(estimates, lower, upper)
        residuals = estimates.residuals
        worst = [
            EvaluatedRow(
                row=rows[at],
                label=float(y[at]),
                prediction=float(estimates.values[at]),
                residual=residuals[at],
            )
            for at in _lowest(-np.abs(residuals))
        ]
        return {"metrics": metrics, "baseline": baseline, "worst_rows": worst}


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
        metrics, baseline = score_marks(scores, self._scored(truth, outcome))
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
        return {"metrics": metrics, "baseline": baseline, "auc": metrics.get("auc"), "worst_rows": worst}


def _lowest(keys: Floats) -> Indices:
    return np.argsort(keys, kind="stable")[:WORST_ROWS]
