"""A machine among its rows: the plane itself with two features, and otherwise a projection."""

from dataclasses import dataclass

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes

from svmd.app.diagnostics.inspection import InspectedModel
from svmd.app.diagnostics.report.charts.canvas import BLUE, INK, ORANGE, chart, mark_margins
from svmd.app.diagnostics.report.charts.units import Units
from svmd.app.diagnostics.report.pairs import Pair
from svmd.app.diagnostics.report.points import Component, Points, known_points, remaining_component
from svmd.solver.matrices import Floats, Matrix, dense

SIZE = (4.6, 3.7)
MOST_SUPPORT_VECTORS = 500
ENOUGH_OF_A_CLASS = 50  # if the sample holds fewer, a projection adds support vectors
# Contours through noise fill the whole grid, so its side bounds the size of the page.
GRID_SIDE, SMALL_GRID_SIDE = 110, 64
LEVELS = (-1, 0, 1)
LARGEST = 1e150  # beyond this the projection and matplotlib's axes overflow


@dataclass(frozen=True)
class Picture:
    svg: Markup
    points: Points
    across: str | None = None  # the feature on each axis, if it shows one
    upward: str | None = None
    component: Component | None = None
    out_of_view: tuple[int, ...] = ()  # the levels of f that the picture does not reach


def picture(inspected: InspectedModel, pair: Pair) -> Picture | None:
    if len(inspected.preparation.features) == 2:
        points, view = known_points(inspected, pair, MOST_SUPPORT_VECTORS), _plane
    else:
        fewest = min(int((inspected.sample.y == own).sum()) for own in inspected.pairs[pair.number])
        points, view = known_points(inspected, pair, 2 * (ENOUGH_OF_A_CLASS - fewest)), _projection
    return view(inspected, pair, points) if len(points.f) >= 2 and _can_be_drawn(points.X) else None


def _can_be_drawn(*values: Matrix) -> bool:
    return all(abs(each).max() <= LARGEST for each in values)


@np.errstate(over="ignore", invalid="ignore")
def _plane(inspected: InspectedModel, pair: Pair, points: Points) -> Picture | None:
    X, across, upward = dense(points.X), Units(inspected.preparation, 0), Units(inspected.preparation, 1)
    low, high = X.min(axis=0), X.max(axis=0)
    padding = 0.06 * np.where(high > low, high - low, np.maximum(np.abs(high), 1))
    steps = GRID_SIDE if len(inspected.pairs) == 1 else SMALL_GRID_SIDE
    xs, ys = np.linspace(low - padding, high + padding, steps).T
    grid = np.column_stack([side.ravel() for side in np.meshgrid(xs, ys)])
    f = inspected.machines.decision_values(pair.number, grid).reshape(steps, steps)
    if not _can_be_drawn(f, across.place(xs), upward.place(ys)):
        return None

    def draw(axes: Axes) -> None:
        surface, beyond = (across.place(xs), upward.place(ys), f), 2 * np.abs(f).max() + 1
        axes.contourf(*surface, [-beyond, 0, beyond], colors=[BLUE, ORANGE], alpha=0.1)
        _scatter(axes, across.place(X[:, 0]), upward.place(X[:, 1]), points)
        axes.contour(
            *surface, LEVELS, colors=INK, zorder=3, linestyles=["--", "-", "--"], linewidths=[0.9, 1.5, 0.9]
        )
        axes.locator_params(nbins=6)
        across.mark(axes.xaxis)
        upward.mark(axes.yaxis)

    description = "The boundary, both margins and the support vectors in the plane of the two features"
    svg = chart(f"plane {pair.number}", description, draw, SIZE)
    unreached = tuple(level for level in LEVELS if not f.min() < level < f.max())
    return Picture(svg, points, across.title, upward.title, out_of_view=unreached)


@np.errstate(over="ignore", invalid="ignore")
def _projection(inspected: InspectedModel, pair: Pair, points: Points) -> Picture | None:
    """With f(x) across, the boundary and the margins are exact, whatever the kernel."""
    only = Units(inspected.preparation, 0)
    component = remaining_component(points) if points.X.shape[1] > 1 else None
    heights = component.scores if component else only.place(dense(points.X)[:, 0])
    if not _can_be_drawn(heights):
        return None

    def draw(axes: Axes) -> None:
        _scatter(axes, points.f, heights, points)
        mark_margins(axes)
        if component is None:
            only.mark(axes.yaxis)

    svg = chart(f"projection {pair.number}", "A projection of the training rows", draw, SIZE)
    return Picture(svg, points, upward=None if component else only.title, component=component)


def _scatter(axes: Axes, x: Floats, y: Floats, points: Points) -> None:
    size = 5 if len(x) < 400 else 3.2
    for members, colour, marker in ((~points.positive, BLUE, "o"), (points.positive, ORANGE, "^")):
        plain, support = members & ~points.support, members & points.support
        axes.plot(x[plain], y[plain], marker, color=colour, ms=size, mew=0, alpha=0.6)
        axes.plot(x[support], y[support], marker, color=colour, ms=size + 1, mew=0.9, mfc="none")
