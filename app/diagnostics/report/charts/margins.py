"""Charts of the training rows' margins or anomaly scores: their histogram, and the margin loss against ρ."""

from collections.abc import Callable, Sequence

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
from svmd.app.diagnostics.report.panel import Panel
from svmd.app.diagnostics.schemas import Histogram
from svmd.solver.diagnostics.geometry import MachineRows
from svmd.solver.diagnostics.margins import margin_losses
from svmd.solver.matrices import Indices

MAX_RHO = 2


def margin_histogram(histogram: Histogram, panel: Panel) -> tuple[Markup, bool]:
    return _histogram(histogram, panel, "margins", (GREEN, BLUE, AMBER, RED), mark_margins)


def score_histogram(histogram: Histogram, panel: Panel) -> tuple[Markup, bool]:
    return _histogram(histogram, panel, "scores", (GREEN, BLUE, RED), mark_boundary)


def counts_by_role(histogram: Histogram, rows: MachineRows, n_roles: int) -> Indices:
    """Of shape (roles, bins). A bin's edges do not tell a row's role, which allows for the tolerance."""
    n_bins = len(histogram.counts)
    bins = np.repeat(np.arange(n_bins), histogram.counts)  # the rows are sorted
    return np.bincount(rows.role * n_bins + bins, minlength=n_roles * n_bins).reshape(n_roles, n_bins)


def _histogram(
    histogram: Histogram,
    panel: Panel,
    subject: str,
    colours: Sequence[str],
    mark: Callable[[Axes], None],
) -> tuple[Markup, bool]:
    """The chart, with a colour for each role, and whether an end bar also counts rows beyond the axis."""
    edges = np.array(histogram.edges)
    step = np.median(np.diff(edges))
    has_far_tail = bool(np.diff(edges).max() > 1.5 * step)
    edges[0], edges[-1] = edges[1] - step, edges[-2] + step  # draw a tail's wide bin like the others
    counts = counts_by_role(histogram, panel.rows, len(colours))
    centres, bottoms = edges[:-1] + step / 2, counts.sum(axis=0) - counts.cumsum(axis=0)

    def draw(axes: Axes) -> None:
        for colour, heights, bottom in zip(colours, counts, bottoms, strict=True):
            # The outline keeps a bar of one row in sight beside a bar of thousands.
            at = heights > 0
            axes.bar(centres[at], heights[at], 0.75 * step, bottom[at], fc=colour, ec=colour, clip_on=False)
        axes.set_ylim(0, 1.05 * max(histogram.counts))
        axes.spines["bottom"].set_position(("outward", 3))
        mark(axes)
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter("{x:,.0f}")
        axes.grid(axis="y")

    return chart(
        f"{subject} {panel.number}", f"Histogram of the training rows' {subject}", draw
    ), has_far_tail


def margin_loss_curve(panel: Panel) -> Markup:
    margins = panel.rows.functional_margin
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

    return chart(f"margin loss {panel.number}", "The margin loss against ρ", draw)
