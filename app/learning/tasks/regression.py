"""Regression: the target is a number."""

from collections.abc import Iterator
from dataclasses import replace
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np

from svmd.app.data.features.examples import Examples
from svmd.app.data.tables.labels import Label
from svmd.app.db.bundles import Bundle
from svmd.app.errors import Notice
from svmd.app.learning.algorithms.expansion_format import HALF_WIDTH, extend
from svmd.app.learning.algorithms.one_machine import Svr
from svmd.app.learning.calibration.calibrated import Calibration
from svmd.app.learning.calibration.intervals import check_coverage, fit_intervals, held_out_coverage
from svmd.app.learning.metrics.registry import METRICS
from svmd.app.learning.metrics.scored import Estimates, join
from svmd.app.learning.options import Options
from svmd.app.learning.tasks.answers import Answers
from svmd.app.learning.tasks.interface import Conclusion
from svmd.app.learning.tasks.one_machine import MachineTraining, OneMachineAnswerer, OneMachineTask
from svmd.app.learning.validation.advice import advise_on_r2
from svmd.app.learning.validation.folds import scheme, split_rows
from svmd.app.learning.validation.levels import level_of_numbers
from svmd.app.learning.validation.scores import ModelScores
from svmd.solver.kernels.backend import BackendFactory
from svmd.solver.kernels.tiled import TiledBackend
from svmd.solver.matrices import Floats, Matrix

if TYPE_CHECKING:
    from svmd.app.data.features.targets import TargetReader

MAX_SPREAD = 30  # target_not_scaled: the target's standard deviation is over this many times C


class Regression(OneMachineTask):
    name = "regression"
    learners = MappingProxyType({Svr.name: Svr()})
    options = ("y", "target", "tune", "coverage")
    metrics = ("r2", "rmse", "mae")
    abilities = frozenset()

    def target_reader(self, max_classes: int) -> "TargetReader":
        from svmd.app.data.features.targets import Numbers  # loads Polars, which training does not need

        return Numbers()

    def defaults(self, options: Options) -> dict[str, Any]:
        # accuracy is the field's default, which a generated client sends whatever the task.
        return {"metric": self.metrics[0]} if options["metric"] == "accuracy" else {}

    def check_rows(self, options: Options, examples: Examples, weights: Floats) -> None:
        if options["coverage"]:
            n_held = int(np.count_nonzero(weights))
            if scheme(examples) == "time":  # the earliest rows are never held out
                n_held = int(split_rows(examples, options["folds"] or 0, options["seed"]).held.sum())
            check_coverage(options["coverage"], n_held)

    def needs_folds(self, options: Options) -> bool:
        return options["coverage"] is not None

    def conclude(self, training: MachineTraining) -> Conclusion:
        conclusion, counted = super().conclude(training), training.rows.counted
        own = Estimates(training.examples.y[counted], training.fitted.fit.values[counted, 0])
        scores = self._scores(training) if training.is_scored else None
        predictor, warnings = conclusion.predictor, list(_advice(training.options, own.y, scores))
        warnings += level_of_numbers(training.scored_folds, scores) if scores else []
        if coverage := training.options["coverage"]:
            width, notices = fit_intervals(training.folds, own, coverage, training.cut_short)
            predictor, warnings = extend(predictor, {HALF_WIDTH: width}), warnings + notices
        return replace(conclusion, predictor=predictor, scores=scores, warnings=warnings)

    def load_answerer(
        self,
        algorithm: str,
        classes: list[Label] | None,
        predictor: Bundle,
        calibration: Calibration | None,
        backend: BackendFactory = TiledBackend,
    ) -> "NumberAnswerer":
        return NumberAnswerer(predictor, backend)

    def _scores(self, training: MachineTraining) -> ModelScores:
        pooled = join(training.scored_folds)
        metrics = {name: METRICS[name].score(pooled) for name in self.metrics}
        if coverage := training.options["coverage"]:
            metrics["coverage"] = held_out_coverage(
                training.scored_folds, coverage, scheme(training.examples) == "time"
            )
        return training.scores(metrics, baseline_scores(pooled.y))


def baseline_scores(y: Floats) -> dict[str, float]:
    """Of the best constant for each metric: the mean, or for mae the median."""
    return {"r2": 0.0, "rmse": float(y.std()), "mae": float(np.abs(y - np.median(y)).mean())}


def _advice(options: Options, y: Floats, scores: ModelScores | None) -> Iterator[Notice]:
    if options["scale"] == "none" and not options["tune"]:
        spread, fault = float(y.std()), None
        if not options["nu"] and options["epsilon"] > spread:
            fault = f"epsilon is {options['epsilon']:g}, so the tube holds most rows whatever their features"
        elif spread > MAX_SPREAD * options["C"]:
            fault = f"C is only {options['C']:g}, so predictions may stay near the median"
        if fault:
            message = (
                f"The target is not scaled and has a standard deviation of {spread:.3g}, but {fault}. "
                "Use scale=standard, which also standardises the target, or tune=true."
            )
            yield Notice(code="target_not_scaled", message=message)
    if scores:
        yield from advise_on_r2(scores.metrics.get("r2", 1), options["tune"])


class NumberAnswerer(OneMachineAnswerer):
    labels = None

    def __init__(self, predictor: Bundle, backend: BackendFactory) -> None:
        super().__init__(predictor, backend)
        self._half_width: float | None = predictor.facts.get(HALF_WIDTH)
        intervals = () if self._half_width is None else ("lower", "upper")
        self.outputs = dict.fromkeys(("predictions", *intervals), ())

    def answer(self, X: Matrix, keep_pairs: bool = False) -> Answers:
        values, width = self.values(X), self._half_width
        return (
            Answers(values) if width is None else Answers(values, lower=values - width, upper=values + width)
        )
