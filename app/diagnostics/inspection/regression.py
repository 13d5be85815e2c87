"""A regression, loaded for diagnostics. Every figure is in the target's own units."""

from functools import cached_property
from typing import Any

import numpy as np

from svmd.app.diagnostics.inspection.one_machine import InspectedOneMachine
from svmd.app.diagnostics.verdict.evidence import Evidence
from svmd.app.diagnostics.verdict.values import regression_evidence
from svmd.app.learning.algorithms.expansion_format import HALF_WIDTH
from svmd.app.learning.metrics.registry import METRICS, defined
from svmd.app.learning.metrics.scored import Estimates
from svmd.app.learning.tasks.answers import Answers
from svmd.solver.diagnostics.clearance import OUTSIDE, tube_rows
from svmd.solver.diagnostics.geometry import MachineRows
from svmd.solver.diagnostics.margins import margin_distribution
from svmd.solver.matrices import Floats


class InspectedRegression(InspectedOneMachine):
    roles = ("inside_tube", "on_tube", "outside_tube")

    def label_of(self, y: Any) -> float | None:
        return float(y) if self.has_rows else None

    def machine_values(self, answers: Answers) -> Floats:
        return np.asarray(answers.predictions, float)[:, None]

    @property
    def half_width(self) -> float | None:
        """Of the intervals, if the model gives any."""
        return self._stored_predictor.facts.get(HALF_WIDTH)

    @cached_property
    def training_r2(self) -> float | None:
        if not self.has_rows:
            return None
        return defined(METRICS["r2"].score(Estimates(self.y, self.fit.values[:, 0])))

    def _evidence(self) -> Evidence:
        return regression_evidence(self.model, self.training_r2)

    def _rank_rows(self) -> MachineRows:
        return tube_rows(self.fit, self.y)

    def _training_figures(self) -> dict[str, Any]:
        epsilon, residuals = self.fit.options.epsilon, np.sort(self.y - self.fit.values[:, 0])
        return {
            "epsilon": epsilon,
            "share_in_tube": float(np.mean(self.machines.rows(0).role != OUTSIDE)),
            "residual_distribution": margin_distribution(residuals, reach=epsilon),
        }

    def _row_fields(self, row: int) -> dict[str, Any]:
        prediction = self.fit.values[row, 0]
        # The tube's width is in the target's units, so a row has no distance in feature space.
        return {"prediction": prediction, "residual": self.y[row] - prediction, "distance": None}
