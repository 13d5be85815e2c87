"""The margin loss against ρ."""

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from svmd.app.diagnostics.report.charts.canvas import BLUE, INK, RED, chart
from svmd.app.diagnostics.report.pairs import Pair
from svmd.solver.diagnostics.losses import margin_losses

WIDEST_RHO = 2


def margin_loss_curve(pair: Pair) -> Markup:
    margins = pair.rows.functional_margin
    rhos = np.linspace(1e-6, WIDEST_RHO, 101)
    losses = margin_losses(margins, rhos)

    def draw(axes: Axes) -> None:
        axes.axvline(1, color=INK, linewidth=0.9, linestyle="--")
        axes.axhline(float(np.mean(margins <= 0)), color=RED, linewidth=1.6, linestyle=":", clip_on=False)
        axes.plot(rhos, losses, color=BLUE, linewidth=2, clip_on=False, zorder=3)
        axes.set(xlim=(0, WIDEST_RHO), ylim=(0, max(1.08 * losses.max(), 0.01)), xticks=np.arange(5) / 2)
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
        axes.grid(axis="y")

    return chart(f"margin loss {pair.number}", "The margin loss against ρ", draw)
