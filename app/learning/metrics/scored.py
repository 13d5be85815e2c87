"""What is scored: a model's answers for rows whose targets are known."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from svmd.solver.matrices import Floats, Indices


@dataclass(frozen=True)
class Predictions:
    """What a model predicted for labelled rows."""

    y: Indices
    winners: Indices  # the predicted classes
    n_classes: int
    margins: Floats | None = None  # (rows, classes − 1): y·f(x) against each other class, or NaN
    probabilities: Floats | None = None  # (rows, classes), all above 0
    positive: int = 1  # with two classes, the one that F1, precision and recall are about

    def __len__(self) -> int:
        return len(self.y)

    @property
    def values(self) -> Floats:
        """f(x), with two classes."""
        assert self.margins is not None
        return self.margins[:, 0] * (2 * self.y - 1)

    def take(self, rows: Indices) -> "Predictions":
        margins = None if self.margins is None else self.margins[rows]
        probabilities = None if self.probabilities is None else self.probabilities[rows]
        return Predictions(
            self.y[rows], self.winners[rows], self.n_classes, margins, probabilities, self.positive
        )

    def join(self, others: Sequence["Predictions"]) -> "Predictions":
        """Margins are left out, since each fold's are on a scale of their own."""
        parts = [self, *others]
        y, winners = np.concatenate([p.y for p in parts]), np.concatenate([p.winners for p in parts])
        given = [p.probabilities for p in parts if p.probabilities is not None]
        probabilities = np.concatenate(given) if given else None
        return Predictions(y, winners, self.n_classes, None, probabilities, self.positive)


@dataclass(frozen=True)
class Estimates:
    """f(x) of a model that has no classes, and the rows' targets, which are zeros if there are none."""

    y: Floats
    values: Floats

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Indices) -> "Estimates":
        return Estimates(self.y[rows], self.values[rows])

    def join(self, others: Sequence["Estimates"]) -> "Estimates":
        parts = [self, *others]
        return Estimates(np.concatenate([p.y for p in parts]), np.concatenate([p.values for p in parts]))

    @property
    def residuals(self) -> Floats:
        return self.y - self.values


Scored = TypeVar("Scored", Predictions, Estimates)


def join(parts: Sequence[Scored]) -> Scored:
    """Pools folds."""
    return parts[0].join(parts[1:])
