"""The interface of a family of classifiers in a comparison."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

from svmd.solver.matrices import Floats, Indices, Matrix

Settings: TypeAlias = dict[str, Any]
Classifier: TypeAlias = Callable[[Matrix], tuple[Indices, Floats]]  # rows to classes and raw scores
ToProbabilities: TypeAlias = Callable[[Floats], Floats]  # from raw scores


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
class FitContext:
    """What a fit gets besides rows and settings. It has no deadline, since its process can be killed."""

    threads: Callable[[], int]
    seed: int
    searching: bool = False  # the model only serves to choose settings, so a cheaper one may stand in


class Family(Protocol):
    def candidates(self, X: Matrix) -> list[Settings]:
        """The settings to try: five, less any duplicates. The most usual is first, and wins a tie."""

    def fit(self, rows: Rows, settings: Settings, context: FitContext) -> Classifier: ...

    def calibrate(self, held_y: Indices, held_values: Floats) -> ToProbabilities:
        """Fits a map from raw scores to probabilities, on the scores of held-out rows."""
