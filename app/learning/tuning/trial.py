"""One cell's record on one set of folds."""

import math
from dataclasses import dataclass, field

import numpy as np

from svmd.app.learning.tuning import metrics
from svmd.app.learning.tuning.metrics import Measure
from svmd.app.learning.validation.answers import Answers
from svmd.solver.errors import SolverError
from svmd.solver.svm.grid import Cell


@dataclass
class Trial:
    cell: Cell
    metric: str
    n_rows: int
    status: str = "unfinished"  # as in a TuningCell
    error: SolverError | None = None
    answers: list[Answers] = field(default_factory=list)
    fold_measures: list[Measure] = field(default_factory=list)

    @property
    def folds(self) -> int:
        return len(self.answers)

    @property
    def score(self) -> float:
        return self.measure(self.folds).score if self.folds else math.nan

    def add(self, answers: Answers) -> None:
        self.answers.append(answers)
        auc = self.metric == "auc"
        self.fold_measures.append(metrics.auc(answers.y, answers.margins) if auc else self._pooled([answers]))

    def measure(self, folds: int) -> Measure:
        """Over the first folds. Labels are pooled, which suits rare classes. Values of f are on each
        fold's own scale, and cannot be."""
        if self.metric == "auc":
            return metrics.mean_of_folds(self.fold_measures[:folds])
        return self._pooled(self.answers[:folds])

    def _pooled(self, folds: list[Answers]) -> Measure:
        y, winners = np.concatenate([f.y for f in folds]), np.concatenate([f.winners for f in folds])
        return metrics.OF_LABELS[self.metric](y, winners, folds[0].margins.shape[1] + 1)
