"""One cell's cross-validation: its predictions so far, and their score."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from svmd.app.learning.algorithms.interface import Cell
from svmd.app.learning.metrics.registry import METRICS, pool
from svmd.app.learning.metrics.scored import Estimates, Predictions
from svmd.solver.errors import SolverError
from svmd.solver.matrices import Floats, Indices


@dataclass(frozen=True)
class Measure:
    """A score and each row's loss, so that two cells can be compared row by row."""

    score: float  # signed so that higher is better; NaN if undefined
    losses: Floats

    @classmethod
    def of(cls, name: str, predictions: Predictions | Estimates) -> "Measure":
        metric = METRICS[name]
        assert metric.row_losses is not None
        return cls(metric.sign * metric.score(predictions), metric.row_losses(predictions))

    def deficit(self, leader: "Measure", clusters: Indices | None = None) -> float:
        """How far this trails the leader, in standard errors. For accuracy it is McNemar's (1947) statistic.

        The standard error is that of swapping the two cells' predictions at random, row by row, or cluster
        by cluster. It is not centred, so a few rows can never look like strong evidence.
        """
        differences = self.losses - leader.losses
        error = float(np.linalg.norm(differences if clusters is None else np.bincount(clusters, differences)))
        return (leader.score - self.score) / error if error else 0.0


@dataclass
class Trial:
    cell: Cell
    metric: str
    n_rows: int
    status: str = "unfinished"  # as in a TuningCell
    error: SolverError | None = None
    predictions: list[Any] = field(default_factory=list)  # each fold's, as the task scores them
    fold_measures: list[Measure] = field(default_factory=list)
    _score: float | None = math.nan  # None until it is asked for, since it reads every fold

    @property
    def folds(self) -> int:
        return len(self.predictions)

    @property
    def score(self) -> float:
        """Over the finished folds, signed as in a Measure."""
        if self._score is None:
            self._score = self.measure(self.folds).score
        return self._score

    def add(self, predictions: Predictions | Estimates, measure: Measure) -> None:
        self.predictions.append(predictions)
        self.fold_measures.append(measure)
        self._score = None

    def measure(self, folds: int) -> Measure:
        """Over the first `folds` folds. Their rows are pooled where possible, which suits rare classes."""
        if (pooled := pool(self.metric, self.predictions[:folds])) is not None:
            return Measure.of(self.metric, pooled)
        scores = [fold.score for fold in self.fold_measures[:folds] if not math.isnan(fold.score)]
        losses = np.concatenate([fold.losses for fold in self.fold_measures[:folds]])
        return Measure(float(np.mean(scores)), losses / len(scores)) if scores else Measure(math.nan, losses)
