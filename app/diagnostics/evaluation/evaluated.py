"""An evaluation, with what is known of each row. Comparing two models needs that."""

from dataclasses import dataclass, replace
from typing import Any

from svmd.app.diagnostics.evaluation.schemas import Evaluation
from svmd.app.errors import Notice
from svmd.app.models.schemas import Model
from svmd.solver.matrices import Indices, Mask


@dataclass(frozen=True)
class Evaluated:
    model: Model
    evaluation: Evaluation
    rows: Indices  # the positions, as sent, of the rows that were scored
    scored: Any  # their Predictions or Estimates. None if they have no labels
    reuse: Notice | None  # the warning that they overlap the training rows
    seen: Mask  # the rows that match a training row
    knows_all_seen: bool  # otherwise some training rows may be missing from `seen`

    def take(self, at: Indices) -> "Evaluated":
        scored = None if self.scored is None else self.scored.take(at)
        return replace(self, rows=self.rows[at], scored=scored, seen=self.seen[at])
