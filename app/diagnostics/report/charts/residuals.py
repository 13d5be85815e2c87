"""Charts of a regression: predicted against true, and the residuals with the tube."""

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes

from svmd.app.diagnostics.report.charts.canvas import BLUE, GREEN, RED, TEXT_COLOUR, can_be_drawn, chart
from svmd.app.diagnostics.report.estimates import EstimatedRows
from svmd.solver.matrices import Floats

SIZE = (4.4, 3.5)


def predicted_against_true(rows: EstimatedRows) -> Markup | None:
    if not can_be_drawn(rows.y, rows.f):
        return None
    ends = [min(rows.y.min(), rows.f.min()), max(rows.y.max(), rows.f.max())]

    def draw(axes: Axes) -> None:
        _scatter(axes, rows.y, rows.f, rows)
        axes.plot(ends, ends, color=TEXT_COLOUR, linewidth=1)  # which also gives both axes one range

    return chart("predictions", "Each row's prediction against its true value", draw, SIZE)


def residuals_with_tube(rows: EstimatedRows, epsilon: float) -> Markup | None:
    if not can_be_drawn(rows.y, rows.f, np.array(epsilon)):
        return None

    def draw(axes: Axes) -> None:
        axes.axhspan(-epsilon, epsilon, color=GREEN, alpha=0.25, linewidth=0)
        _scatter(axes, rows.f, rows.residuals, rows)
        for edge in (-epsilon, epsilon):
            axes.axhline(edge, color=TEXT_COLOUR, linewidth=0.7, linestyle="--")

    return chart("residuals", "Each training row's residual against its prediction, and the tube", draw, SIZE)


def _scatter(axes: Axes, x: Floats, y: Floats, rows: EstimatedRows) -> None:
    size = 4.5 if len(x) < 400 else 2.8
    axes.plot(x[rows.plotted], y[rows.plotted], "o", color=BLUE, ms=size, mew=0, alpha=0.55)
    axes.plot(x[rows.worst], y[rows.worst], "o", color=RED, ms=size + 2.5, mew=0.9, mfc="none")
    axes.locator_params(nbins=5)
    axes.grid()
