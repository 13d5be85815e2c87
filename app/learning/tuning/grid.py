"""Which cells to try: those asked for, or a lattice around the untuned model that grows where it pays."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from svmd.solver.svm.grid import Cell

STEP = 4.0
# In powers of STEP, from C = 1 and from gamma = scale.
FIRST_C, FIRST_C_ALONE = range(-1, 4), range(-3, 2)
FIRST_GAMMA, FIRST_GAMMA_OF_PRODUCTS = range(-2, 3), range(-2, 1)
FURTHEST = 10


@dataclass(frozen=True)
class Axis:
    values: list[float]  # all that may be tried, rising
    first: list[float]
    untuned: float

    @classmethod
    def given(cls, values: Iterable[float], untuned: float) -> "Axis":
        rising = sorted(set(values))
        return cls(rising, rising, untuned)

    @classmethod
    def around(cls, untuned: float, first: range) -> "Axis":
        def at(powers: range) -> list[float]:
            return [value for power in powers if 0 < (value := untuned * STEP**power) < math.inf]

        return cls(at(range(-FURTHEST, FURTHEST + 1)), at(first), untuned)

    def near(self, value: float, below: int, above: int) -> list[float]:
        place = self.values.index(value)
        return self.values[max(place - below, 0) : place + above + 1]

    def distance(self, value: float) -> float:
        return abs(math.log(value) - math.log(self.untuned))


@dataclass(frozen=True)
class Grid:
    """An axis that is not tuned has one value, which the learner ignores."""

    C: Axis
    gamma: Axis

    @property
    def first(self) -> list[Cell]:
        return _cells(self.C.first, self.gamma.first)

    def around(self, cell: Cell) -> list[Cell]:
        return _cells(self.C.near(cell.C, 1, 1), self.gamma.near(cell.gamma, 1, 1))

    def above(self, cell: Cell) -> list[Cell]:
        """The next more flexible models, which more rows may bear."""
        return _cells(self.C.near(cell.C, 0, 1), [cell.gamma]) + _cells(
            [cell.C], self.gamma.near(cell.gamma, 0, 1)
        )

    def boldness(self, cell: Cell) -> tuple[float, Cell]:
        """Breaks ties towards the untuned model, so that a plateau never draws the search outwards."""
        return round(self.C.distance(cell.C) + self.gamma.distance(cell.gamma), 9), cell


def plan_grid(tuned: Sequence[str], options: Mapping[str, Any], scale: float) -> Grid:
    """`scale` is the gamma that `gamma: scale` means on these rows."""
    # A polynomial's values grow as gamma to the degree, and a sigmoid saturates: both want small gammas.
    first_gamma = FIRST_GAMMA if options["kernel"] == "rbf" else FIRST_GAMMA_OF_PRODUCTS

    def axis(name: str, untuned: float, first: range) -> Axis:
        if name not in tuned:
            return Axis.given([1.0], 1.0)
        given = options[f"{name}_grid"]
        return Axis.given(given, untuned) if given else Axis.around(untuned, first)

    return Grid(
        axis("C", 1.0, FIRST_C if "gamma" in tuned else FIRST_C_ALONE), axis("gamma", scale, first_gamma)
    )


def _cells(Cs: Sequence[float], gammas: Sequence[float]) -> list[Cell]:
    return [Cell(C, gamma) for C, gamma in product(Cs, gammas)]
