"""Classification: the target is one of a few labels."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from svmd.app.data.features.examples import Examples
from svmd.app.data.tables.labels import Label
from svmd.app.db.bundles import Bundle
from svmd.app.errors import Notice, ProblemError
from svmd.app.learning.algorithms.findings import TrainingRows
from svmd.app.learning.algorithms.interface import Fitted
from svmd.app.learning.algorithms.one_vs_rest import OneVsRestPredictor
from svmd.app.learning.algorithms.registry import ALGORITHMS
from svmd.app.learning.calibration.calibrated import Calibration
from svmd.app.learning.calibration.fitting import fit_calibration
from svmd.app.learning.decisions import request
from svmd.app.learning.decisions.advice import allow_for_rule
from svmd.app.learning.decisions.choosing import RATES, Chooser, plain_decision
from svmd.app.learning.decisions.rules import rule_of, rules_given
from svmd.app.learning.decisions.ties import settle_on_margin
from svmd.app.learning.metrics.registry import METRICS, score_folds
from svmd.app.learning.metrics.scored import Predictions, join
from svmd.app.learning.options import Options
from svmd.app.learning.tasks.class_answers import HAS_RULE, ClassAnswerer, OneVsRestAnswerer
from svmd.app.learning.tasks.class_findings import common_findings
from svmd.app.learning.tasks.interface import ABILITIES, Conclusion, Task, Training
from svmd.app.learning.validation.advice import advise
from svmd.app.learning.validation.folds import Fold
from svmd.app.learning.validation.held_out import (
    FoldPredictions,
    HeldOutRows,
    from_pair_values,
    held_out_margins,
    predict_fold,
)
from svmd.app.learning.validation.levels import level_of_classes
from svmd.app.learning.validation.scores import ModelScores, Validation, score
from svmd.solver.checks import check_nu_fits_classes
from svmd.solver.errors import InfeasibleNuError
from svmd.solver.kernels.backend import BackendFactory
from svmd.solver.kernels.tiled import TiledBackend
from svmd.solver.matrices import Floats
from svmd.solver.svm.grid import HeldOut

if TYPE_CHECKING:
    from svmd.app.data.features.targets import TargetReader

ClassTraining = Training[Fitted, FoldPredictions]


class Classification(Task[Fitted, HeldOut, FoldPredictions]):
    name = "classification"
    learners = ALGORITHMS
    options = ("y", "target", "tune", "class_weight", "probability", *request.OPTIONS)
    metrics = ("accuracy", "balanced_accuracy", "f1", "auc", "average_precision")
    abilities = frozenset(ABILITIES)

    def target_reader(self, max_classes: int) -> "TargetReader":
        from svmd.app.data.features.targets import Classes  # loads Polars, which training does not need

        return Classes(max_classes)

    def defaults(self, options: Options) -> dict[str, Any]:
        return {"probability": True} if options["threshold"] else {}

    def apply_options(self, options: Options, examples: Examples) -> Examples:
        return request.with_positive_class(options, examples)

    def check_rows(self, options: Options, examples: Examples, weights: Floats) -> None:
        request.check_rule_has_folds(options, examples)
        if options["nu"] and np.isfinite(totals := np.bincount(examples.y, weights).astype(float)).all():
            try:
                check_nu_fits_classes(options["nu"], totals)
            except InfeasibleNuError as error:
                raise ProblemError(error.code, str(error), field="nu") from None

    def needs_folds(self, options: Options) -> bool:
        return options["probability"] or bool(rules_given(options))

    def score_cell(self, fold: Fold, examples: Examples, held: HeldOut) -> FoldPredictions:
        return from_pair_values(fold, examples, held)

    def score_fold(
        self, fold: Fold, examples: Examples, algorithm: str, fitted: Fitted, backend: BackendFactory
    ) -> FoldPredictions:
        """In batches, since every pair's value for every row may not fit in memory."""
        return predict_fold(fold, examples, ALGORITHMS[algorithm].load_predictor(fitted.predictor, backend))

    def conclude(self, training: ClassTraining) -> Conclusion:
        options, examples, fitted = training.options, training.examples, training.fitted
        validation, scores, held_out, folds = None, None, None, training.scored_folds
        calibration, warnings = _calibrate(training) if options["probability"] else (None, [])
        decision, rule = None, rule_of(options, examples.positive)
        tolerance = ALGORITHMS[options["algorithm"]].margin_tolerance(options["tol"])
        if rule:  # from here on, every score and finding is of the model as it is served
            own = Predictions(examples.y, fitted.winners, 2, fitted.margins).values
            chooser = Chooser(rule, examples, own, tolerance, fitted.n_support or 0)
            folds = chooser.rescore(folds)
            sigmoids = calibration.sigmoids if calibration else None
            decision, notices = chooser.decide(training.folds, folds, sigmoids)
            fitted = replace(fitted, winners=(own > decision.decision_value).astype(np.intp))
            warnings = notices + warnings
        if training.is_scored or rule:
            validation, scores = _validate(folds, examples.classes), self._scores(training, folds)
            held_out = HeldOutRows.of(folds, examples, [fold.winners for fold in folds])
            if held_out.values is not None:
                held_out = replace(held_out, values=settle_on_margin(held_out.values, tolerance))
            advice = advise(validation, options["class_weight"] is not None, options["tune"])
            warnings = advice + level_of_classes(folds, scores) + warnings
        if options["positive_class"] is not None and not rule:
            decision = plain_decision(examples, scores.metrics if scores else {})
        accuracy = validation.accuracy if validation else None
        rows = TrainingRows(
            **vars(training.rows), y=examples.y, classes=examples.classes, held_out_accuracy=accuracy
        )
        findings = ALGORITHMS[options["algorithm"]].findings(fitted, rows)
        findings = findings + common_findings(fitted, rows, validation)
        if rule and scores:
            warnings, findings = allow_for_rule(rule, scores, warnings, findings)
        return Conclusion(
            predictor=fitted.predictor,
            diagnostics=fitted.diagnostics,
            findings=findings,
            scores=scores,
            warnings=warnings,
            validation=validation,
            training_accuracy=float(np.mean(fitted.winners == examples.y)),
            calibration=calibration,
            decision=decision,
            held_out=held_out,
        )

    def load_answerer(
        self,
        algorithm: str,
        classes: list[Label] | None,
        predictor: Bundle,
        calibration: Calibration | None,
        backend: BackendFactory = TiledBackend,
    ) -> ClassAnswerer:
        loaded = ALGORITHMS[algorithm].load_predictor(predictor, backend)
        kind = OneVsRestAnswerer if isinstance(loaded, OneVsRestPredictor) else ClassAnswerer
        return kind(loaded, classes or [], calibration, has_rule=predictor.facts.get(HAS_RULE, False))

    def _scores(self, training: ClassTraining, folds: list[FoldPredictions]) -> ModelScores:
        pooled, names = join(folds), [*self.metrics, *RATES]
        if pooled.n_classes > 2 and training.options["metric"] != "average_precision":
            names.remove("average_precision")  # slow with many classes, and seldom wanted
        commonest = np.full_like(pooled.y, np.bincount(pooled.y).argmax())
        constant = replace(
            pooled, winners=commonest, margins=np.broadcast_to(0.0, (len(pooled), pooled.n_classes - 1))
        )
        return training.scores(
            {name: score_folds(name, folds) for name in names},
            {name: METRICS[name].score(constant) for name in names},
        )


def _calibrate(training: ClassTraining) -> tuple[Calibration, list[Notice]]:
    examples, held_out = training.examples, held_out_margins(training.folds, training.examples)
    return fit_calibration(
        examples, training.class_weights, held_out, training.fitted.margins, training.cut_short
    )


def _validate(folds: list[FoldPredictions], classes: list[Label]) -> Validation:
    pooled = join(folds)
    return Validation(
        **dict(score(pooled.y, pooled.winners, classes)),
        folds=len(folds),
        fold_accuracies=[METRICS["accuracy"].score(fold) for fold in folds],
    )
