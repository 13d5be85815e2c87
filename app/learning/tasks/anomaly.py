"""Anomaly detection: there is no target, and a new row is flagged if it is unlike the training rows."""

import math
from collections.abc import Iterator
from dataclasses import replace
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np

from svmd.app.data.tables.labels import Label
from svmd.app.db.bundles import Bundle
from svmd.app.errors import Notice
from svmd.app.learning.algorithms.one_machine import OneClass
from svmd.app.learning.calibration.calibrated import Calibration
from svmd.app.learning.metrics.registry import score_folds
from svmd.app.learning.options import Options
from svmd.app.learning.tasks.answers import Answers
from svmd.app.learning.tasks.interface import Conclusion
from svmd.app.learning.tasks.one_machine import MachineTraining, OneMachineAnswerer, OneMachineTask
from svmd.app.learning.validation.scores import ModelScores
from svmd.solver.kernels.backend import BackendFactory
from svmd.solver.kernels.tiled import TiledBackend
from svmd.solver.matrices import Floats, Indices, Mask, Matrix
from svmd.solver.model import ExpansionFit

if TYPE_CHECKING:
    from svmd.app.data.features.targets import TargetReader

LABELS = ["anomaly", "normal"]  # in the order of f's sign
DEFAULT_NU = 0.05
# flags_too_many: the held-out share is over this many times nu, by this many standard errors.
MAX_RATIO, MAX_ERRORS = 2, 2


class Anomaly(OneMachineTask):
    name = "anomaly"
    learners = MappingProxyType({OneClass.name: OneClass()})
    options = ()
    metrics = ("flagged",)
    abilities = frozenset()

    def target_reader(self, max_classes: int) -> "TargetReader":
        from svmd.app.data.features.targets import NoTarget  # loads Polars, which training does not need

        return NoTarget()

    def defaults(self, options: Options) -> dict[str, Any]:
        return {"nu": options["nu"] or DEFAULT_NU}

    def predict(self, values: Floats) -> Indices:
        return _sides(values)

    def conclude(self, training: MachineTraining) -> Conclusion:
        fit, scores = training.fitted.fit, None
        if training.is_scored:
            flagged = score_folds("flagged", training.scored_folds)
            scores = training.scores({"flagged": flagged}, {"flagged": fit.options.nu or DEFAULT_NU})
        return replace(super().conclude(training), scores=scores, warnings=list(_advice(fit, scores)))

    def load_answerer(
        self,
        algorithm: str,
        classes: list[Label] | None,
        predictor: Bundle,
        calibration: Calibration | None,
        backend: BackendFactory = TiledBackend,
    ) -> "AnomalyAnswerer":
        return AnomalyAnswerer(predictor, backend)


def _sides(values: Floats) -> Indices:
    """Positions in LABELS."""
    return (values >= 0).astype(np.intp)


def fewer_flags(scores: ModelScores | None) -> str:
    """The advice for flags_too_many."""
    if scores and scores.scheme == "time":
        return (
            "Every later time is new to it, so list the time column under ignore if you have not, with any "
            "other that drifts. Otherwise lower gamma, or add rows."
        )
    return "Lower gamma, or add rows."


def _advice(fit: ExpansionFit, scores: ModelScores | None) -> Iterator[Notice]:
    if not (kernel := fit.model.kernel).stationary:
        message = (
            f"The {kernel.name} kernel only separates the rows from the origin, so a row far from them "
            "can pass as normal. If the features are centred, as standardised ones are, f may be 0 "
            "everywhere. Use the rbf kernel, which encloses the rows."
        )
        yield Notice(code="open_region", message=message)
    if scores is None:
        return
    flagged, nu = scores.metrics["flagged"], scores.baseline["flagged"]
    if flagged - MAX_ERRORS * math.sqrt(flagged * (1 - flagged) / scores.n_rows) > MAX_RATIO * nu:
        message = (
            f"The model flags {flagged:.1%} of held-out rows, though nu is {nu:g}, so its boundary hugs "
            f"the training rows and ordinary new rows will be flagged as often. {fewer_flags(scores)}"
        )
        yield Notice(code="flags_too_many", message=message)


class AnomalyAnswerer(OneMachineAnswerer):
    labels = LABELS
    outputs = dict.fromkeys(("predictions", "decision_values", "distances"), ())

    def __init__(self, predictor: Bundle, backend: BackendFactory) -> None:
        super().__init__(predictor, backend)
        self._norm = float(self._function.weight_norms[0]) or math.nan

    def answer(self, X: Matrix, keep_pairs: bool = False) -> Answers:
        values = self.values(X)
        return Answers(_sides(values), values, np.abs(values) / self._norm)

    def watched(self, answers: Answers) -> Mask:
        flagged: Mask = answers.predictions == 0
        return flagged
