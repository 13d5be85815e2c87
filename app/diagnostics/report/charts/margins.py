"""Charts of the training rows' margins or anomaly scores: their histogram, and the margin loss against ρ."""

from collections.abc import Callable

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from svmd.app.diagnostics.report.charts.canvas import (
    AMBER,
    BLUE,
    GREEN,
    RED,
    TEXT_COLOUR,
    chart,
    mark_boundary,
    mark_margins,
)
from svmd.app.diagnostics.report.pairs import PairDetails
from svmd.app.diagnostics.schemas import Histogram
from svmd.solver.diagnostics.margins import margin_losses

MAX_RHO = 2


def margin_histogram(histogram: Histogram, machine: int) -> tuple[Markup, bool]:
    return _histogram(histogram, f"histogram {machine}", "margins", 1, mark_margins)


def score_histogram(histogram: Histogram) -> tuple[Markup, bool]:
    return _histogram(histogram, "scores", "scores", 0, mark_boundary)


def _histogram(
    histogram: Histogram, key: str, subject: str, safe: float, mark: Callable[[Axes], None]
) -> tuple[Markup, bool]:
    """The chart, and whether an end bar also counts rows beyond the axis. Bars above `safe` are green."""
    edges = np.array(histogram.edges)
    step = np.median(np.diff(edges))
    has_far_tail = bool(np.diff(edges).max() > 1.5 * step)
    edges[0], edges[-1] = edges[1] - step, edges[-2] + step  # draw a tail's wide bin like the others
    colours = np.select([edges[1:] <= 0, edges[1:] <= safe], [RED, AMBER], GREEN).tolist()

    def draw(axes: Axes) -> None:
        # The outline keeps a bar of one row in sight beside a bar of thousands.
        outline = {"edgecolor": colours, "linewidth": np.sign(histogram.counts), "clip_on": False}
        axes.bar(edges[:-1] + step / 2, histogram.counts, 0.75 * step, color=colours, **outline)
        axes.spines["bottom"].set_position(("outward", 3))
        mark(axes)
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter("{x:,.0f}")
        axes.grid(axis="y")

    return chart(key, f"Histogram of the training rows' {subject}", draw), has_far_tail


def margin_loss_curve(pair: PairDetails) -> Markup:
    margins = pair.rows.functional_margin
    rhos = np.linspace(1e-6, MAX_RHO, 101)
    losses = margin_losses(margins, rhos)

    def draw(axes: Axes) -> None:
        axes.axvline(1, color=TEXT_COLOUR, linewidth=0.9, linestyle="--")
        axes.axhline(float(np.mean(margins <= 0)), color=RED, linewidth=1.6, linestyle=":", clip_on=False)
        axes.plot(rhos, losses, color=BLUE, linewidth=2, clip_on=False, zorder=3)
        axes.set(xlim=(0, MAX_RHO), ylim=(0, max(1.08 * losses.max(), 0.01)), xticks=np.arange(5) / 2)
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
        axes.grid(axis="y")

    return chart(f"margin loss {pair.number}", "The margin loss against ρ", draw)
