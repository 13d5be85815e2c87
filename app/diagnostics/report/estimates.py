"""A regression's rows, as the report plots and lists them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svmd.app.diagnostics.inspection.regression import InspectedRegression
from svmd.app.diagnostics.report.worst import WORST_ROWS
from svmd.app.figures import digits_to_resolve
from svmd.app.learning.metrics.registry import METRICS
from svmd.app.learning.metrics.scored import Estimates
from svmd.solver.matrices import Floats, Indices

PLOTTED_ROWS = 1500


@dataclass(frozen=True)
class EstimatedRows:
    rows: Indices  # positions among the rows as sent
    y: Floats
    f: Floats

    @cached_property
    def residuals(self) -> Floats:
        return self.y - self.f

    @cached_property
    def worst(self) -> Indices:
        return np.argsort(-np.abs(self.residuals), kind="stable")[:WORST_ROWS]

    @cached_property
    def plotted(self) -> Indices:
        """A random sample, and the worst rows, which a sample would hide."""
        return np.union1d(np.random.default_rng(0).permutation(len(self.y))[:PLOTTED_ROWS], self.worst)

    @property
    def digits(self) -> int:
        """Enough to tell the worst rows' targets from their predictions."""
        return digits_to_resolve(np.abs(self.y[self.worst]).max(), self.residuals[self.worst[-1]])

    def score(self, metric: str) -> float:
        return METRICS[metric].score(Estimates(self.y, self.f))

    def share_within(self, distance: float) -> float:
        return float(np.mean(np.abs(self.residuals) <= distance))


def training_estimates(inspected: InspectedRegression) -> EstimatedRows:
    assert inspected.row_numbers is not None
    return EstimatedRows(inspected.row_numbers, inspected.y, inspected.fit.values[:, 0])


def held_out_estimates(inspected: InspectedRegression) -> EstimatedRows | None:
    held = inspected.held_out_rows
    return EstimatedRows(held.rows, held.y, held.predictions) if held else None
