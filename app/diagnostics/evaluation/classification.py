"""Evaluates a classifier."""

from typing import Any, NamedTuple

import numpy as np

from svmd.app.data.features.limits import check_cells
from svmd.app.diagnostics.evaluation.confidence import calibration_scores, margin_bands, referral
from svmd.app.diagnostics.evaluation.evaluator import Evaluator, Request, Truth
from svmd.app.diagnostics.evaluation.labels import match_labels
from svmd.app.diagnostics.evaluation.metrics import score_classes
from svmd.app.diagnostics.evaluation.overlap import dependence_caveat, held_out_bound
from svmd.app.diagnostics.evaluation.rows import Labels
from svmd.app.errors import Notice
from svmd.app.learning.algorithms.interface import vote_on_part
from svmd.app.learning.algorithms.registry import ALGORITHMS
from svmd.app.learning.metrics.scored import Predictions
from svmd.app.learning.validation.scores import score
from svmd.app.models.parts import ModelParts
from svmd.solver.kernels.backend import BackendFactory
from svmd.solver.matrices import Floats, Indices, Matrix
from svmd.solver.one_vs_one import class_margins, row_batches


class Classified(NamedTuple):
    winners: Indices
    margins: Floats  # of the predicted class
    true_margins: Floats  # of the true class, against each other
    probabilities: Floats | None


class ClassEvaluator(Evaluator[Classified]):
    options = ("delta",)
    stored_values = "margins"

    def _load(self, parts: ModelParts, backend: BackendFactory) -> int:
        model = self._model
        self._classes, self._calibration = model.classes or [], parts.calibration()
        self._predictor = ALGORITHMS[model.algorithm].load_predictor(parts.predictor(), backend)
        return self._predictor.nbytes

    def _read(self, labels: Labels, request: Request) -> Truth:
        matched = match_labels(labels.spelt(), self._classes)
        rows = np.flatnonzero(matched.y >= 0)
        check_cells(len(rows), len(rows) * (len(self._classes) - 1), self._max_cells)
        return Truth(rows, matched.y[rows], matched.warnings, matched.unknown)

    def _predict(self, X: Matrix, truth: Truth) -> Classified:
        count, rows, y = len(self._classes), truth.rows, truth.y
        winners, margins = np.empty_like(y), np.empty(len(y))
        true_margins = np.empty((len(y), count - 1))
        probabilities = np.empty((len(y), count if self._calibration else 0))
        for part in row_batches(len(y), count):
            votes = vote_on_part(self._predictor, X, part if len(rows) == X.shape[0] else rows[part])
            winners[part] = votes.winners
            # The margin is the winner's least f against any class. It is raised to at least 0, as the winner
            # may have lost a pair, and to at least 1 if /predict does not mark the row `inside_margin`.
            weakest = class_margins(votes.winners, votes.kept_values, count).min(axis=1)
            if count == 2:
                weakest = np.abs(weakest)  # a rule may predict against the sign of f
            margins[part] = np.maximum(weakest, ~votes.inside_margin)
            # AUC ignores the rows of unknown labels, so any class will do for them.
            true_margins[part] = class_margins(y[part].clip(max=count - 1), votes.kept_values, count)
            if self._calibration:
                probabilities[part] = self._calibration.probabilities(votes.kept_values)
        return Classified(winners, margins, true_margins, probabilities if self._calibration else None)

    def _values(self, truth: Truth, outcome: Classified) -> Floats:
        return outcome.true_margins

    def _scored(self, truth: Truth, outcome: Classified) -> Predictions:
        count, positive = len(self._classes), self._model.positive
        return Predictions(
            truth.y, outcome.winners, count, outcome.true_margins, outcome.probabilities, positive
        )

    def _score(
        self, truth: Truth, outcome: Classified, request: Request, reuse: Notice | None
    ) -> dict[str, Any]:
        y, (winners, margins, _, probabilities) = truth.y, outcome
        classes, correct = [*self._classes, *truth.unknown], winners == y
        metrics, baseline = score_classes(self._scored(truth, outcome))
        n_errors = int(np.count_nonzero(~correct))
        fields = dict(score(y, winners, classes)) | {
            "classes": classes,
            "metrics": metrics,
            "baseline": baseline,
            "auc": metrics.get("auc"),
            "log_loss": metrics.get("log_loss"),
            "bounds": [
                held_out_bound(n_errors, len(y), request.delta, reuse, dependence_caveat(self._model))
            ],
            "referral": referral(margins, correct),
            "margin_bands": margin_bands(margins, correct),
        }
        if probabilities is not None:
            fields |= calibration_scores(y, probabilities, self._model.positive)
        return fields
