"""The rows to check, and the interface of a suspected dependence between them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from svmd.app.data.columns.column import Column
from svmd.app.data.features.examples import Examples
from svmd.app.data.features.interface import Preparation
from svmd.app.errors import Notice
from svmd.app.training.dependence.likeness import PairComparer, neighbours
from svmd.solver.matrices import Indices, Mask, Matrix


@dataclass(frozen=True)
class Rows:
    examples: Examples
    preparation: Preparation
    X: Matrix
    seed: int

    @cached_property
    def counted(self) -> Indices:
        return np.flatnonzero(self.examples.sample_weights > 0)

    @cached_property
    def shuffled(self) -> Indices:
        return np.random.default_rng(self.seed).permutation(self.counted)

    @cached_property
    def comparer(self) -> PairComparer:
        return PairComparer(self.X, self.examples.y, bool(self.examples.classes), neighbours(self.shuffled))

    @property
    def is_table(self) -> bool:
        return isinstance(self.examples.rows, list)

    @cached_property
    def columns(self) -> list[Column]:
        """Those that are not features come first."""
        return [*self.examples.spare, *(self.examples.rows if isinstance(self.examples.rows, list) else [])]

    def features_without(self, names: set[str]) -> Mask:
        if not names:
            return np.ones(self.X.shape[1], bool)
        kept: Mask = np.array([name not in names for name in self.preparation.columns])
        return kept[self.preparation.sources]


class SampleFolds(NamedTuple):
    """Folds of a sample that respect a dependence. Each trains on as many rows as the others."""

    sample: Indices
    folds: list[tuple[Indices, Indices]]  # training rows and held-out rows, as positions in the sample


def seen_in_training(values: NDArray[Any], training: Indices, held: Indices) -> Indices:
    """The held-out rows whose value, such as their class, occurs in training.

    The others would be missed for lack of rows of their kind, which shows no dependence.
    """
    return held[np.isin(values[held], values[training])]


class Suspect(ABC):
    """Groups or an order in which rows are alike, which a trial has yet to confirm."""

    shuffled_features: Mask  # those of the model that stands for shuffled folds
    features: Mask  # those of the models whose folds respect the dependence

    @abstractmethod
    def split(self, rows: Rows, size: int) -> SampleFolds:
        """Of a sample of at most `size` rows."""

    @abstractmethod
    def warning(self, rows: Rows, scores: str) -> Notice:
        """`scores` ends with the lower score, and the warning goes on to say how that was measured."""
