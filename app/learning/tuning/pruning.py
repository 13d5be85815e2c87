"""Cells run fold by fold on the same rows, and one that falls hopelessly behind is dropped."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from svmd.app.data.features.examples import Examples
from svmd.app.learning.algorithms.cells import try_cells
from svmd.app.learning.algorithms.interface import Algorithm
from svmd.app.learning.tuning.grid import Grid
from svmd.app.learning.tuning.trial import Trial
from svmd.app.learning.validation.answers import Answers, read_answers
from svmd.app.learning.validation.folds import Fold, prepare_folds
from svmd.solver.control import Budget, Control
from svmd.solver.errors import SolverError
from svmd.solver.matrices import Floats, Indices
from svmd.solver.svm.grid import Cell, FoldArrays

HOPELESS = 2.5  # standard errors behind the leader. Its equal falls so far in under 1% of comparisons


@dataclass(frozen=True)
class Problem:
    """Besides the learner's own, `options` holds folds, metric, C_grid, gamma_grid, scale and seed."""

    algorithm: Algorithm
    options: Mapping[str, Any]
    examples: Examples
    weights: Floats  # what multiplies C, row by row
    max_prepared_cells: int

    def take(self, rows: Indices) -> "Problem":
        return replace(self, examples=self.examples.take(rows), weights=self.weights[rows])


class Race:
    def __init__(self, problem: Problem, grid: Grid) -> None:
        self._problem, self._grid, self._folds = problem, grid, problem.options["folds"]
        self.trials: dict[Cell, Trial] = {}

    def run(self, cells: Sequence[Cell], control: Control) -> None:
        """These cells also meet those of earlier runs, on the same folds."""
        problem, options, budget = self._problem, self._problem.options, Budget(control)
        n_rows = int(np.count_nonzero(problem.examples.sample_weights))
        running = [Trial(cell, options["metric"], n_rows) for cell in cells]
        self.trials |= {trial.cell: trial for trial in running}
        folds = prepare_folds(
            problem.examples, self._folds, options["seed"], options["scale"], problem.max_prepared_cells
        )
        for done, fold in enumerate(folds, 1):
            # The first fold has every cell, so it counts double.
            answered = self._answer(fold, running, budget.part((1 + (done == 1)) / (self._folds + 1)))
            running = [trial for trial in running if trial.status != "failed"]
            cut_short = len(answered) < len(running)
            if cut_short and done > 1:  # a fold that only the quick cells finished would favour them
                return
            for cell, answers in answered.items():
                self.trials[cell].add(answers)
            if cut_short:
                return
            if done < self._folds:
                running = self._drop_hopeless(running, done)
            if not running:
                return
        for trial in running:
            trial.status = "complete"

    def ranking(self) -> list[Trial]:
        """The best first: by how far each got, and then by score."""
        scored = [trial for trial in self.trials.values() if trial.folds and trial.status != "failed"]
        return sorted(scored, key=lambda t: (-t.folds, _shortfall(t.score), self._grid.boldness(t.cell)))

    def _answer(self, fold: Fold, running: list[Trial], control: Control) -> dict[Cell, Answers]:
        problem = self._problem
        arrays = FoldArrays(fold.X, fold.y, problem.weights[fold.rows], fold.held_X)
        cells, answered = [trial.cell for trial in running], {}
        for cell, result in try_cells(problem.algorithm, arrays, problem.options, cells, control):
            if isinstance(result, SolverError):
                self.trials[cell].status, self.trials[cell].error = "failed", result.with_traceback(None)
            else:
                answered[cell] = read_answers(fold, problem.examples, result)
        return answered

    def _drop_hopeless(self, running: list[Trial], folds: int) -> list[Trial]:
        rivals = running + [trial for trial in self.trials.values() if trial.status == "complete"]
        measures = [trial.measure(folds) for trial in rivals]
        for trial, measure in zip(running, measures, strict=False):
            if measure.deficit(min(measures, key=lambda each: _shortfall(each.score))) > HOPELESS:
                trial.status = "dropped"
        return [trial for trial in running if trial.status != "dropped"]


def _shortfall(score: float) -> float:
    """Sorts the best first. Scores that differ by rounding alone are tied."""
    return math.inf if math.isnan(score) else -round(score, 12)
