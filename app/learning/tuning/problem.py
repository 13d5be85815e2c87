"""The rows, learner and folds that a search works on."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from svmd.app.data.features.examples import Examples
from svmd.app.learning.algorithms.interface import Learner
from svmd.app.learning.options import Options
from svmd.app.learning.tuning.cluster import ClusterRunner, Folds
from svmd.app.learning.tuning.parallel import CellRunner
from svmd.app.learning.validation.folds import Fold, prepare_fold, split_rows
from svmd.app.learning.validation.splits import Splits
from svmd.solver.cluster.placement import ClusterPlacement
from svmd.solver.control import Control
from svmd.solver.matrices import Floats, Indices
from svmd.solver.svm.grid import FoldArrays


@dataclass(frozen=True)
class SearchProblem:
    learner: Learner[Any, Any]
    options: Options
    examples: Examples
    weights: Floats  # each row's multiplier of C
    folds: int
    max_prepared_cells: int

    @cached_property
    def splits(self) -> Splits:
        return split_rows(self.examples, self.folds, self.options["seed"])

    def take(self, rows: Indices) -> "SearchProblem":
        return replace(self, examples=self.examples.take(rows), weights=self.weights[rows])

    def fold(self, at: int) -> Fold:
        return prepare_fold(self.examples, *self.splits[at], self.options["scale"], self.max_prepared_cells)

    def arrays(self, fold: Fold) -> FoldArrays:
        return FoldArrays(fold.X, fold.y, self.weights[fold.rows], fold.held_X)

    def runner(self, control: Control) -> CellRunner:
        if not isinstance(control.backend, ClusterPlacement):
            return CellRunner(self.learner, self.options, control.threads)
        folds = Folds(len(self.splits), lambda at: self.arrays(self.fold(at)))
        return ClusterRunner(self.learner, self.options, control.threads, control.backend.cluster, folds)
