"""All that a comparison knows of a family of classifiers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

from svmd.solver.control import Control, Deadline
from svmd.solver.matrices import Floats, Indices, Matrix

Settings: TypeAlias = dict[str, Any]
Classifier: TypeAlias = Callable[[Matrix], tuple[Indices, Floats]]  # each row's class, and its raw values

PREDICT_BATCH_ROWS = 1000  # rows, between two looks at the clock


class OutOfTimeError(Exception):
    pass


@dataclass(frozen=True)
class Rows:
    """Prepared rows to learn from. Every class from 0 to the highest in `y` has some."""

    X: Matrix
    y: Indices
    weights: Floats

    @property
    def n_classes(self) -> int:
        return int(self.y.max()) + 1

    def take(self, indices: Indices) -> "Rows":
        return Rows(self.X[indices], self.y[indices], self.weights[indices])


@dataclass(frozen=True)
class FitLimits:
    """What a family may spend on one fold."""

    deadline: Deadline
    threads: Callable[[], int]
    seed: int

    def check(self) -> None:
        """Work that was cut short would understate its family, so it is thrown away."""
        if self.deadline.passed:
            raise OutOfTimeError

    def control(self) -> Control:
        return Control(time_limit=self.deadline.remaining, threads=self.threads)


class Family(Protocol):
    def candidates(self, X: Matrix) -> list[Settings]:
        """Five for every family, less any that repeat another. The most usual is first, and wins a tie."""

    def fit(self, rows: Rows, settings: Settings, limits: FitLimits) -> Classifier: ...

    def calibrate(self, held_y: Indices, held_values: Floats) -> Callable[[Floats], Floats]:
        """From raw values to probabilities, given the values of rows that their classifier had not seen."""
