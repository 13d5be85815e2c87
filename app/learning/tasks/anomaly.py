"""Anomaly detection: there is no target, and a new row is flagged if it is unlike the training rows."""

import math
from dataclasses import replace
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np

from svmd.app.data.tables.labels import Label
from svmd.app.db.bundles import Bundle
from svmd.app.errors import Notice
from svmd.app.learning.algorithms.one_machine import OneClass
from svmd.app.learning.calibration.calibrated import Calibration
from svmd.app.learning.metrics import score_folds
from svmd.app.learning.options import Options
from svmd.app.learning.tasks.answers import Answers
from svmd.app.learning.tasks.interface import Conclusion
from svmd.app.learning.tasks.one_machine import MachineTraining, OneMachineAnswerer, OneMachineTask
from svmd.solver.matrices import Mask, Matrix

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
    abilities = frozenset({"counterfactuals"})

    def target_reader(self, max_classes: int) -> "TargetReader":
        from svmd.app.data.features.targets import NoTarget  # loads Polars, which training does not need

        return NoTarget()

    def defaults(self, options: Options) -> dict[str, Any]:
        return {"nu": options["nu"] or DEFAULT_NU}

    def conclude(self, training: MachineTraining) -> Conclusion:
        conclusion, nu = super().conclude(training), training.options["nu"]
        if not (nu and training.is_scored):
            return conclusion
        flagged, warnings = score_folds("flagged", training.folds), []
        scores = training.scores({"flagged": flagged}, {"flagged": nu})
        if flagged - MAX_ERRORS * math.sqrt(flagged * (1 - flagged) / scores.n_rows) > MAX_RATIO * nu:
            message = (
                f"The model flags {flagged:.1%} of held-out rows, though nu is {nu:g}, so its boundary hugs "
                "the training rows and ordinary new rows will be flagged as often. Lower gamma, or add rows."
            )
            warnings.append(Notice(code="flags_too_many", message=message))
        return replace(conclusion, scores=scores, warnings=warnings)

    def load_answerer(
        self, algorithm: str, classes: list[Label] | None, predictor: Bundle, calibration: Calibration | None
    ) -> "AnomalyAnswerer":
        return AnomalyAnswerer(predictor)


class AnomalyAnswerer(OneMachineAnswerer):
    labels = LABELS
    outputs = dict.fromkeys(("predictions", "decision_values", "distances"), ())

    def __init__(self, predictor: Bundle) -> None:
        super().__init__(predictor)
        self._norm = float(self._function.weight_norms[0]) or math.nan

    def answer(self, X: Matrix, keep_pairs: bool = False) -> Answers:
        values = self.values(X)
        return Answers((values >= 0).astype(np.intp), values, np.abs(values) / self._norm)

    def watched(self, answers: Answers) -> Mask:
        flagged: Mask = answers.predictions == 0
        return flagged
