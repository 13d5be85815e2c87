"""Evaluates a classifier."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from svmd.app.data.features.limits import check_cells
from svmd.app.diagnostics.evaluation.evaluator import Evaluator, Request, Truth
from svmd.app.diagnostics.evaluation.labels import match_labels
from svmd.app.diagnostics.evaluation.overlap import dependence, held_out_bound
from svmd.app.diagnostics.evaluation.rows import Labels
from svmd.app.diagnostics.evaluation.scores import (
    margin_bands,
    measure,
    only_defined,
    probability_scores,
    referral,
)
from svmd.app.errors import Notice
from svmd.app.learning.algorithms.interface import vote_on_part
from svmd.app.learning.algorithms.registry import ALGORITHMS
from svmd.app.learning.metrics.registry import METRICS, defined
from svmd.app.learning.metrics.scored import Predictions
from svmd.app.learning.validation.scores import score
from svmd.app.models.parts import ModelParts
from svmd.solver.kernels.backend import BackendFactory
from svmd.solver.matrices import Floats, Indices, Matrix
from svmd.solver.one_vs_one import class_margins, row_batches

OF_LABELS = ("accuracy", "balanced_accuracy", "precision", "recall", "f1")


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
            # The winner's least f against any class, which is negative if it lost a pair. It is raised to 0,
            # or to 1 unless /predict marks the row `inside_margin`.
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
        count, classes, correct = len(self._classes), [*self._classes, *truth.unknown], winners == y
        positive = self._model.positive
        ranked = self._scored(truth, outcome)
        auc = defined(METRICS["auc"].score(ranked))
        calibrated = {} if probabilities is None else probability_scores(y, probabilities, positive)
        ranking = {"auc": auc, "log_loss": calibrated.get("log_loss")} | measure(
            ranked, ["average_precision"]
        )
        chance = {"auc": None if auc is None else 0.5}
        if count == 2 and auc is not None:
            chance["average_precision"] = float(np.mean(y[y < count] == positive))
        n_errors = int(np.count_nonzero(~correct))
        commonest = replace(ranked, winners=np.full_like(y, np.bincount(y).argmax()))
        return (
            dict(score(y, winners, classes))
            | calibrated
            | {
                "classes": classes,
                "auc": auc,
                "metrics": only_defined(measure(ranked, OF_LABELS) | ranking),
                "baseline": only_defined(measure(commonest, OF_LABELS) | chance),
                "bounds": [held_out_bound(n_errors, len(y), request.delta, reuse, dependence(self._model))],
                "referral": referral(margins, correct),
                "margin_bands": margin_bands(margins, correct),
            }
        )
