"""An anomaly detector, loaded for diagnostics."""

from typing import Any

import numpy as np

from svmd.app.diagnostics.inspection.one_machine import InspectedOneMachine
from svmd.app.diagnostics.verdict.evidence import Evidence
from svmd.app.diagnostics.verdict.values import anomaly_evidence
from svmd.app.learning.tasks.answers import Answers
from svmd.solver.diagnostics.clearance import region_rows
from svmd.solver.diagnostics.geometry import MachineRows
from svmd.solver.diagnostics.margins import margin_distribution
from svmd.solver.matrices import Floats


class InspectedAnomaly(InspectedOneMachine):
    roles = ("normal", "on_boundary", "anomaly")

    def label_of(self, y: Any) -> None:
        return None

    def machine_values(self, answers: Answers) -> Floats:
        assert answers.decision_values is not None
        return answers.decision_values[:, None]

    @property
    def share_flagged(self) -> float | None:
        """Of the training rows."""
        return float(np.mean(self.fit.values < 0)) if self.has_rows else None

    def _evidence(self) -> Evidence:
        return anomaly_evidence(self.model, self.share_flagged)

    def _rank_rows(self) -> MachineRows:
        return region_rows(self.fit)

    def _training_figures(self) -> dict[str, Any]:
        return {
            "share_flagged": self.share_flagged,
            "score_distribution": margin_distribution(self.machines.rows(0).functional_margin, reach=0),
        }
