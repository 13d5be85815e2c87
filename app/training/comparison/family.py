"""The interface of a family of classifiers in a comparison."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

from svmd.solver.control import Control, Deadline
from svmd.solver.matrices import Floats, Indices, Matrix

Settings: TypeAlias = dict[str, Any]
Classifier: TypeAlias = Callable[[Matrix], tuple[Indices, Floats]]  # rows to classes and raw scores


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
    """The time, threads and seed that a family gets for one fold."""

    deadline: Deadline
    threads: Callable[[], int]
    seed: int

    def check(self) -> None:
        """A fit that was cut short would score too low, so it is discarded."""
        if self.deadline.passed:
            raise OutOfTimeError

    def control(self) -> Control:
        return Control(time_limit=self.deadline.remaining, threads=self.threads)


class Family(Protocol):
    def candidates(self, X: Matrix) -> list[Settings]:
        """The settings to try: five, less any duplicates. The most usual is first, and wins a tie."""

    def fit(self, rows: Rows, settings: Settings, limits: FitLimits) -> Classifier: ...

    def calibrate(self, held_y: Indices, held_values: Floats) -> Callable[[Floats], Floats]:
        """Fits a map from raw scores to probabilities, on the scores of held-out rows."""
