"""Charts of held-out scores: precision against recall, ROC and reliability. Each marks the threshold."""

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes

from svmd.app.diagnostics.report.charts.canvas import BLUE, ORANGE, TEXT_COLOUR, can_be_drawn, chart
from svmd.app.diagnostics.report.thresholds import Reliability, Thresholds
from svmd.solver.matrices import Floats

SIZE = (4.0, 3.6)
RESOLUTION = 400  # points nearer than one part in this are drawn as one, which bounds the size of the page


def precision_recall_chart(found: Thresholds) -> Markup:
    def draw(axes: Axes) -> None:
        _reference(axes, [found.share] * 2)
        # A step reaches back from each point, as average precision counts it.
        recall, precision = np.append(0, found.curve.recall), found.curve.precision
        _curve(axes, recall, np.append(precision[0], precision), "steps-pre")
        _mark(axes, *((point.recall, point.precision) for point in (found.default, found.chosen)))

    return chart("precision", "Precision against recall, on held-out rows", draw, SIZE)


def roc_chart(found: Thresholds) -> Markup:
    def draw(axes: Axes) -> None:
        _reference(axes, [0, 1])
        _curve(axes, np.append(0, found.curve.false_positive_rate), np.append(0, found.curve.recall))
        _mark(axes, *((point.false_positive_rate, point.recall) for point in (found.default, found.chosen)))

    return chart("roc", "The ROC curve, on held-out rows", draw, SIZE)


def reliability_chart(found: Reliability) -> Markup | None:
    def draw(axes: Axes) -> None:
        if found.is_probability:
            _reference(axes, [0, 1])
            _as_shares(axes, "x")
        axes.plot(found.means, found.frequencies, "o-", color=BLUE, linewidth=2, ms=5, clip_on=False)
        axes.axvline(found.cut, color=ORANGE, linewidth=2)
        _as_shares(axes, "y")

    if not can_be_drawn(found.means, np.array(found.cut)):
        return None
    return chart("reliability", "Reliability: how often held-out rows of each score are positive", draw, SIZE)


def _curve(axes: Axes, x: Floats, y: Floats, style: str = "default") -> None:
    moved = np.diff(np.round(RESOLUTION * np.array([x, y]))).any(axis=0)
    kept = np.append(True, moved) | np.append(moved, True)
    axes.plot(x[kept], y[kept], color=BLUE, linewidth=2, drawstyle=style, clip_on=False)
    _as_shares(axes, "x")
    _as_shares(axes, "y")


def _reference(axes: Axes, heights: list[float]) -> None:
    axes.plot([0, 1], heights, color=TEXT_COLOUR, linewidth=0.9, linestyle="--")


def _mark(axes: Axes, default: tuple[float, float | None], chosen: tuple[float, float | None]) -> None:
    if default != chosen and default[1] is not None:
        axes.plot(default[0], default[1], "o", color=TEXT_COLOUR, ms=8, mfc="none", clip_on=False, zorder=4)
    if chosen[1] is not None:
        axes.plot(chosen[0], chosen[1], "o", color=ORANGE, ms=10, clip_on=False, zorder=5)


def _as_shares(axes: Axes, side: str) -> None:
    axis, set_limits = (axes.xaxis, axes.set_xlim) if side == "x" else (axes.yaxis, axes.set_ylim)
    set_limits(0, 1)
    axis.set_ticks(np.linspace(0, 1, 6))
    axis.set_major_formatter("{x:.0%}")
    axis.grid()
