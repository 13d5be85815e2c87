"""Which cells to try: the user's values, or a geometric grid around the defaults that a search can widen."""

import math
from dataclasses import dataclass
from itertools import product

from svmd.app.learning.algorithms.interface import Cell
from svmd.app.learning.options import Options, pick

STEP = 4.0  # the ratio of neighbouring values
# The first values to try, as powers of STEP times the default (C = 1, gamma = scale).
FIRST_C, FIRST_C_WITHOUT_GAMMA = range(-1, 4), range(-3, 2)
# A polynomial kernel grows as gamma to the degree and a sigmoid saturates, so both start with small gammas.
FIRST_RBF_GAMMA, FIRST_OTHER_GAMMA = range(-2, 3), range(-2, 1)
POWERS = range(-10, 11)  # widening stops this many steps from the default
# Epsilon matters least, so the search starts with the default alone and widens from the best C and gamma.
EPSILON, FIRST_EPSILON, EPSILON_POWERS = 0.1, range(1), range(-3, 2)
SMALLEST = 1e-300  # stands for an epsilon of 0, which has no logarithm


@dataclass(frozen=True)
class Axis:
    values: list[float]  # all that may be tried, ascending
    first: list[float]
    default: float
    rising: bool = True  # whether a larger value makes the model more flexible

    def near(self, value: float, below: int, above: int) -> list[float]:
        place = self.values.index(value)
        return self.values[max(place - below, 0) : place + above + 1]

    def more_flexible(self, value: float) -> list[float]:
        return self.near(value, 0, 1)[1:] if self.rising else self.near(value, 1, 0)[:-1]


@dataclass(frozen=True)
class Grid:
    axes: dict[str, Axis]  # by the name of the option

    @property
    def first(self) -> list[Cell]:
        return _cells({name: axis.first for name, axis in self.axes.items()})

    def around(self, cell: Cell) -> list[Cell]:
        return _cells({name: self.axes[name].near(value, 1, 1) for name, value in cell})

    def above(self, cell: Cell) -> list[Cell]:
        """The cells one step more flexible on one axis, which may help on more rows."""
        steps = [(name, step) for name, value in cell for step in self.axes[name].more_flexible(value)]
        return [tuple((dict(cell) | {name: step}).items()) for name, step in steps]

    def distance_from_default(self, cell: Cell) -> tuple[float, Cell]:
        """A sort key. Ties go to the cell nearest the defaults, so a plateau never widens the search."""
        distances = (abs(math.log(at or SMALLEST) - math.log(self.axes[name].default)) for name, at in cell)
        return round(sum(distances), 9), cell


def plan_grid(tuned: tuple[str, ...], options: Options, scale: float, unit: float = 1.0) -> Grid:
    """`scale` is the value of `gamma: scale` on these rows, and `unit` the size of the target."""
    starts = {
        "C": (unit, FIRST_C if "gamma" in tuned else FIRST_C_WITHOUT_GAMMA, POWERS, True),
        "gamma": (scale, FIRST_RBF_GAMMA if options["kernel"] == "rbf" else FIRST_OTHER_GAMMA, POWERS, True),
        "epsilon": (EPSILON * unit, FIRST_EPSILON, EPSILON_POWERS, False),
    }
    given = pick(options, (f"{name}_grid" for name in tuned))
    return Grid({name: _axis(given[f"{name}_grid"], *starts[name]) for name in tuned})


def _axis(given: list[float] | None, default: float, first: range, widest: range, rising: bool) -> Axis:
    def at(powers: range) -> list[float]:
        return [value for power in powers if 0 < (value := default * STEP**power) < math.inf]

    if given:  # the user's grid is never widened
        return Axis(sorted(set(given)), sorted(set(given)), default, rising)
    return Axis(at(widest), at(first), default, rising)


def _cells(values: dict[str, list[float]]) -> list[Cell]:
    return [tuple(zip(values, each, strict=True)) for each in product(*values.values())]
