"""Charts of a boosted machine by round: its training error with the bound on it, and its margins."""

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullLocator

from svmd.app.diagnostics.report.charts.canvas import AMBER, BLUE, GREEN, RED, TEXT_COLOUR, chart
from svmd.app.diagnostics.schemas import History
from svmd.solver.matrices import Indices

MAX_POINTS = 250
QUANTILE_COLOURS = {0.0: RED, 0.05: AMBER, 0.25: BLUE, 0.5: GREEN}


def error_by_round(history: History, number: int) -> Markup:
    shown = _plotted_rounds(history)

    def draw(axes: Axes) -> None:
        for values, colour in ((history.error_bound, BLUE), (history.training_error, RED)):
            axes.plot(shown, np.take(values, shown - 1), color=colour, linewidth=1.8, clip_on=False, zorder=3)
        axes.set_ylim(0, min(1.08 * history.error_bound[0], 1))
        axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
        _format_axes(axes, history)

    return chart(f"error by round {number}", "The training error and its bound after each round", draw)


def margins_by_round(history: History, number: int) -> Markup:
    shown = _plotted_rounds(history)

    def draw(axes: Axes) -> None:
        axes.axhline(0, color=TEXT_COLOUR, linewidth=1.2)
        for quantile in history.margin_quantiles:
            if colour := QUANTILE_COLOURS.get(quantile.level):
                axes.plot(shown, np.take(quantile.values, shown - 1), color=colour, linewidth=1.6)
        # The first 5% of rounds swing between −1 and 1, so they are left out of the y range.
        later = np.array([each.values for each in history.margin_quantiles if each.level in QUANTILE_COLOURS])
        later = later[:, len(history.z) // 20 :]
        low, high = min(later.min(), 0), max(later.max(), 0)
        padding = 0.25 * (high - low) or 1
        axes.set_ylim(max(low - padding, -1.05), min(high + padding, 1.05))
        _format_axes(axes, history)

    return chart(f"margins by round {number}", "Quantiles of the normalised margin after each round", draw)


def _plotted_rounds(history: History) -> Indices:
    """Rounds, counted from 1, evenly spread on the logarithmic axis."""
    spread = np.geomspace(1, len(history.z), MAX_POINTS).round().astype(np.intp)
    return np.union1d(spread, [history.zero_error_round or 1])


def _format_axes(axes: Axes, history: History) -> None:
    last = len(history.z)
    if history.zero_error_round:
        axes.axvline(history.zero_error_round, color=TEXT_COLOUR, linewidth=0.9, linestyle="--")
    ticks = [tick for tick in (1, 3, 10, 30, 100, 300, 1000) if tick == 1 or 1.6 * tick < last] + [last]
    axes.set(xscale="log", xlim=(1, last))
    axes.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.grid(axis="y")
