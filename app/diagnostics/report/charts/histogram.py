"""How many training rows have each margin."""

from dataclasses import dataclass

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from svmd.app.diagnostics.report.charts.canvas import AMBER, GREEN, RED, chart, mark_margins
from svmd.app.diagnostics.schemas import Histogram


@dataclass(frozen=True)
class MarginHistogram:
    svg: Markup
    has_far_tail: bool


def margin_histogram(histogram: Histogram, machine: int) -> MarginHistogram:
    edges = np.array(histogram.edges)
    step = edges[2] - edges[1]
    has_far_tail = bool(np.diff(edges).max() > 1.5 * step)
    edges[0], edges[-1] = edges[1] - step, edges[-2] + step  # a tail's wide bin would squeeze the others
    colours = np.select([edges[1:] <= 0, edges[1:] <= 1], [RED, AMBER], GREEN).tolist()

    def draw(axes: Axes) -> None:
        # The outline keeps a bar of one row in sight beside a bar of thousands.
        outline = {"edgecolor": colours, "linewidth": np.sign(histogram.counts), "clip_on": False}
        axes.bar(edges[:-1] + step / 2, histogram.counts, 0.75 * step, color=colours, **outline)
        axes.spines["bottom"].set_position(("outward", 3))
        mark_margins(axes)
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter("{x:,.0f}")
        axes.grid(axis="y")

    svg = chart(f"histogram {machine}", "Histogram of the training rows' margins", draw)
    return MarginHistogram(svg, has_far_tail)
