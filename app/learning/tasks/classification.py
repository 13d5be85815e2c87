"""Classification: the target is one of a few labels."""

from typing import TYPE_CHECKING

import numpy as np

from svmd.app.data.features.examples import Examples
from svmd.app.data.tables.labels import Label
from svmd.app.db.bundles import Bundle
from svmd.app.errors import ProblemError
from svmd.app.learning.algorithms.findings import TrainingRows
from svmd.app.learning.algorithms.interface import Fitted, boundary_of
from svmd.app.learning.algorithms.one_vs_rest import OneVsRestPredictor
from svmd.app.learning.algorithms.registry import ALGORITHMS
from svmd.app.learning.calibration.calibrated import Calibration
from svmd.app.learning.calibration.fitting import fit_calibration
from svmd.app.learning.metrics import METRICS, Predictions, join, score_folds
from svmd.app.learning.options import Options
from svmd.app.learning.tasks.class_answers import ClassAnswerer, OneVsRestAnswerer
from svmd.app.learning.tasks.class_findings import common_findings
from svmd.app.learning.tasks.interface import ABILITIES, Conclusion, Task, Training
from svmd.app.learning.validation.advice import advise
from svmd.app.learning.validation.folds import Fold
from svmd.app.learning.validation.held_out import (
    FoldPredictions,
    from_pair_values,
    held_out_margins,
    predict_fold,
)
from svmd.app.learning.validation.scores import ModelScores, Validation, score
from svmd.solver.checks import check_nu_fits_classes
from svmd.solver.errors import InfeasibleNuError
from svmd.solver.matrices import Floats
from svmd.solver.svm.grid import HeldOut

if TYPE_CHECKING:
    from svmd.app.data.features.targets import TargetReader


class Classification(Task[Fitted, HeldOut, FoldPredictions]):
    name = "classification"
    learners = ALGORITHMS
    options = ("y", "target", "tune", "class_weight", "probability")
    metrics = ("accuracy", "balanced_accuracy", "f1", "auc")
    abilities = frozenset(ABILITIES)

    def target_reader(self, max_classes: int) -> "TargetReader":
        from svmd.app.data.features.targets import Classes  # loads Polars, which training does not need

        return Classes(max_classes)

    def check_rows(self, options: Options, examples: Examples, weights: Floats) -> None:
        if options["nu"] and np.isfinite(totals := np.bincount(examples.y, weights).astype(float)).all():
            try:
                check_nu_fits_classes(options["nu"], totals)
            except InfeasibleNuError as error:
                raise ProblemError(error.code, str(error), field="nu") from None

    def needs_folds(self, options: Options) -> bool:
        return options["probability"]

    def score_cell(self, fold: Fold, examples: Examples, held: HeldOut) -> FoldPredictions:
        return from_pair_values(fold, examples, held)

    def score_fold(self, fold: Fold, examples: Examples, algorithm: str, fitted: Fitted) -> FoldPredictions:
        """In batches, since every pair's value for every row may not fit in memory."""
        return predict_fold(fold, examples, ALGORITHMS[algorithm].load_predictor(fitted.predictor))

    def conclude(self, training: Training[Fitted, FoldPredictions]) -> Conclusion:
        options, examples, fitted = training.options, training.examples, training.fitted
        validation, scores, calibration, warnings = None, None, None, []
        if training.is_scored:
            validation, scores = _validate(training.folds, examples.classes), self._scores(training)
            warnings += advise(validation, options["class_weight"] is not None, options["tune"])
        if options["probability"]:
            held_out = held_out_margins(training.folds, examples)
            calibration, notices = fit_calibration(examples, training.class_weights, held_out, fitted.margins)
            warnings += notices
        accuracy = validation.accuracy if validation else None
        rows = TrainingRows(
            **vars(training.rows), y=examples.y, classes=examples.classes, held_out_accuracy=accuracy
        )
        findings = ALGORITHMS[options["algorithm"]].findings(fitted, rows)
        return Conclusion(
            predictor=fitted.predictor,
            diagnostics=fitted.diagnostics,
            findings=findings + common_findings(fitted, rows, validation),
            scores=scores,
            warnings=warnings,
            validation=validation,
            training_accuracy=float(np.mean(fitted.winners == examples.y)),
            calibration=calibration,
        )

    def load_answerer(
        self, algorithm: str, classes: list[Label] | None, predictor: Bundle, calibration: Calibration | None
    ) -> ClassAnswerer:
        loaded = ALGORITHMS[algorithm].load_predictor(predictor)
        kind = OneVsRestAnswerer if isinstance(loaded, OneVsRestPredictor) else ClassAnswerer
        return kind(loaded, classes or [], calibration, has_rule=boundary_of(predictor).cut != 0)

    def _scores(self, training: Training[Fitted, FoldPredictions]) -> ModelScores:
        y, n_classes = np.concatenate([fold.y for fold in training.folds]), len(training.examples.classes)
        commonest = np.full_like(y, np.bincount(y).argmax())
        constant = Predictions(y, commonest, n_classes)
        return training.scores(
            {name: score_folds(name, training.folds) for name in self.metrics},
            {
                name: METRICS[name].score(constant) if METRICS[name].pooled else METRICS[name].fallback
                for name in self.metrics
            },
        )


def _validate(folds: list[FoldPredictions], classes: list[Label]) -> Validation:
    pooled = join(folds)
    return Validation(
        **dict(score(pooled.y, pooled.winners, classes)),
        folds=len(folds),
        fold_accuracies=[METRICS["accuracy"].score(fold) for fold in folds],
    )
