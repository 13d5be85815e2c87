"""Draws a machine among its rows: in the plane of two features, as a curve over one, or in a projection."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from svmd.app.data.features.interface import Preparation
from svmd.app.diagnostics.inspection.anomaly import InspectedAnomaly
from svmd.app.diagnostics.inspection.classifier import InspectedClassifier
from svmd.app.diagnostics.inspection.model import InspectedModel
from svmd.app.diagnostics.inspection.regression import InspectedRegression
from svmd.app.diagnostics.report.charts.canvas import (
    BLUE,
    GREEN,
    ORANGE,
    TEXT_COLOUR,
    can_be_drawn,
    chart,
    mark_margins,
)
from svmd.app.diagnostics.report.panel import Panel
from svmd.app.diagnostics.report.points import Component, Points, joined, plotted_points, residual_component
from svmd.solver.matrices import Floats, dense

SIZE = (4.6, 3.7)
MAX_SUPPORT_VECTORS = 500  # added to the sample rows in the plane
MIN_CLASS_ROWS = 50  # if the sample holds fewer, a projection adds support vectors
# Contours through noisy data fill the whole grid, so the grid's size bounds the size of the page.
GRID_SIDE, SMALL_GRID_SIDE = 110, 64
MARGINS = (-1, 1)
CURVE_POINTS = 200


@dataclass(frozen=True)
class Picture:
    svg: Markup
    points: Points
    x_axis: str | None = None  # the feature on each axis, if it shows one
    y_axis: str | None = None
    component: Component | None = None
    out_of_view: tuple[float, ...] = ()  # the levels of f that the picture does not reach


def picture(inspected: InspectedClassifier, panel: Panel) -> Picture | None:
    view: Callable[[InspectedModel, int, Points], Picture | None]
    if len(inspected.preparation.features) == 2:
        points, view = plotted_points(inspected, panel, MAX_SUPPORT_VECTORS), _plane
    else:
        named = [own for own in inspected.pairs[panel.number] if own is not None]
        fewest = min(int((inspected.sample.y == own).sum()) for own in named)
        points, view = plotted_points(inspected, panel, 2 * (MIN_CLASS_ROWS - fewest)), _projection
    return view(inspected, panel.number, points) if len(points.f) >= 2 and can_be_drawn(points.X) else None


def region_picture(inspected: InspectedAnomaly) -> Picture | None:
    """For two features. The anomalies are the positive side, so they get its bolder marks."""
    model, sample = inspected.fit.model, inspected.sample
    every = len(model.support_rows) // MAX_SUPPORT_VECTORS + 1
    rows, X = joined(sample.rows, sample.X, model.support_rows[::every], model.support_vectors[::every])
    f = -inspected.fit.values[rows, 0]
    points = Points(X, f, f > 0, np.zeros(len(f), bool))
    return _plane(inspected, 0, points, margins=(), sign=-1) if can_be_drawn(X) else None


@np.errstate(over="ignore", invalid="ignore")
def curve_picture(inspected: InspectedRegression) -> Markup | None:
    """For one feature: f and its tube among the sample's rows."""
    axis, x, y = FeatureAxis(inspected.preparation, 0), dense(inspected.sample.X)[:, 0], inspected.sample.y
    grid, epsilon = np.linspace(x.min(), x.max(), CURVE_POINTS), inspected.fit.options.epsilon
    f, across = inspected.machines.decision_values(0, grid[:, None]), axis.coordinates(grid)
    if not can_be_drawn(f + epsilon, y, across):
        return None

    def draw(axes: Axes) -> None:
        axes.fill_between(across, f - epsilon, f + epsilon, color=GREEN, alpha=0.25, linewidth=0)
        axes.plot(axis.coordinates(x), y, "o", color=BLUE, ms=3.2, mew=0, alpha=0.6)
        axes.plot(across, f, color=TEXT_COLOUR, linewidth=1.5)
        axes.locator_params(nbins=6)
        axis.set_ticks(axes.xaxis)

    return chart("curve", "The fitted curve and its tube among the training rows", draw, SIZE)


@np.errstate(over="ignore", invalid="ignore")
def _plane(
    inspected: InspectedModel, machine: int, points: Points, margins: tuple[int, ...] = MARGINS, sign: int = 1
) -> Picture | None:
    X, cut = dense(points.X), inspected.model.boundary.cut
    levels = sorted({cut, *margins})
    x_axis, y_axis = FeatureAxis(inspected.preparation, 0), FeatureAxis(inspected.preparation, 1)
    low, high = X.min(axis=0), X.max(axis=0)
    padding = 0.06 * np.where(high > low, high - low, np.maximum(np.abs(high), 1))
    steps = GRID_SIDE if inspected.n_machines == 1 else SMALL_GRID_SIDE
    xs, ys = np.linspace(low - padding, high + padding, steps).T
    grid = np.column_stack([side.ravel() for side in np.meshgrid(xs, ys)])
    f = sign * inspected.machines.decision_values(machine, grid).reshape(steps, steps)
    if not can_be_drawn(f, x_axis.coordinates(xs), y_axis.coordinates(ys)):
        return None

    def draw(axes: Axes) -> None:
        surface, beyond = (
            (x_axis.coordinates(xs), y_axis.coordinates(ys), f),
            2 * np.abs(f).max() + abs(cut) + 1,
        )
        axes.contourf(*surface, [-beyond, cut, beyond], colors=[BLUE, ORANGE], alpha=0.1)
        _scatter(axes, x_axis.coordinates(X[:, 0]), y_axis.coordinates(X[:, 1]), points)
        styles, widths = zip(*(("-", 1.5) if level == cut else ("--", 0.9) for level in levels), strict=True)
        axes.contour(*surface, levels, colors=TEXT_COLOUR, zorder=3, linestyles=styles, linewidths=widths)
        axes.locator_params(nbins=6)
        x_axis.set_ticks(axes.xaxis)
        y_axis.set_ticks(axes.yaxis)

    description = "The boundary among the training rows, in the plane of the two features"
    svg = chart(f"plane {machine}", description, draw, SIZE)
    unreached = tuple(level for level in levels if not f.min() < level < f.max())
    return Picture(svg, points, x_axis.title, y_axis.title, out_of_view=unreached)


@np.errstate(over="ignore", invalid="ignore")
def _projection(inspected: InspectedModel, machine: int, points: Points) -> Picture | None:
    """Plots f(x) on the x axis, so the boundary and the margins are exact for any kernel."""
    axis = FeatureAxis(inspected.preparation, 0)
    component = residual_component(points) if points.X.shape[1] > 1 else None
    heights = component.scores if component else axis.coordinates(dense(points.X)[:, 0])
    if not can_be_drawn(heights):
        return None

    def draw(axes: Axes) -> None:
        _scatter(axes, points.f, heights, points)
        mark_margins(axes, inspected.model.boundary.cut)
        if component is None:
            axis.set_ticks(axes.yaxis)

    svg = chart(f"projection {machine}", "A projection of the training rows", draw, SIZE)
    return Picture(svg, points, y_axis=None if component else axis.title, component=component)


def _scatter(axes: Axes, x: Floats, y: Floats, points: Points) -> None:
    size = 5 if len(x) < 400 else 3.2
    for members, colour, marker in ((~points.positive, BLUE, "o"), (points.positive, ORANGE, "^")):
        plain, support = members & ~points.support, members & points.support
        axes.plot(x[plain], y[plain], marker, color=colour, ms=size, mew=0, alpha=0.6)
        axes.plot(x[support], y[support], marker, color=colour, ms=size + 1, mew=0.9, mfc="none")


@dataclass(frozen=True)
class FeatureAxis:
    """An axis that shows one prepared feature in the user's units."""

    preparation: Preparation
    feature: int

    @property
    def title(self) -> str:
        return self.preparation.features[self.feature]

    def coordinates(self, prepared: Floats) -> Floats:
        origin = self._restored(0)
        if isinstance(origin, float):
            return prepared * float(self.preparation.spread[self.feature]) + origin
        return prepared

    def set_ticks(self, axis: Axis) -> None:
        """Labels a date axis, whose coordinates are prepared values. Numbers keep the default ticks."""
        if isinstance(self._restored(0), str):
            ticks = np.linspace(*axis.get_view_interval(), 7)[1::2]
            moments = [str(self._restored(tick)) for tick in ticks]
            days = [moment.partition("T")[0] for moment in moments]
            lines = [moment.replace("T", "\n") for moment in moments]
            axis.set_ticks(ticks, days if len(set(days)) == len(days) else lines)

    def _restored(self, prepared: float) -> float | str | None:
        """None for a category or a word, which is a part of its column and has no unit."""
        column = self.preparation.columns[self.preparation.sources[self.feature]]
        if column in self.preparation.encoding.numbers.vectors:
            return float(
                prepared * self.preparation.spread[self.feature] + self.preparation.shift[self.feature]
            )
        if self.title != column:
            return None
        row = np.zeros(len(self.preparation.features))
        row[self.feature] = prepared
        value: float | str = self.preparation.to_record(row)[self.title]
        return value
