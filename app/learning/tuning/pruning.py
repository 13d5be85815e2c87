"""Cross-validates cells fold by fold, and prunes those that fall far behind (Maron and Moore, 1994)."""

import math
from collections.abc import Sequence
from contextlib import closing
from typing import Any

import numpy as np

from svmd.app.learning.algorithms.interface import Cell
from svmd.app.learning.tasks.registry import TASKS
from svmd.app.learning.tuning.grid import Grid
from svmd.app.learning.tuning.parallel import CellRunner
from svmd.app.learning.tuning.problem import SearchProblem
from svmd.app.learning.tuning.trial import Measure, Trial
from svmd.app.learning.validation.folds import Fold
from svmd.solver.control import Budget, Control, Deadline
from svmd.solver.errors import SolverError

# A cell is dropped once it trails the leader by this many standard errors. One that is as good as the leader
# is wrongly dropped in about 0.6% of comparisons.
MAX_DEFICIT = 2.5
MAX_PRUNINGS = 100  # with more folds than this, cells are compared only after every few


class PrunedCrossValidation:
    def __init__(self, problem: SearchProblem, grid: Grid) -> None:
        self._problem, self._grid, self._folds = problem, grid, len(problem.splits)
        self._clusters = keys.clusters if (keys := problem.examples.fold_keys) else None
        self.trials: dict[Cell, Trial] = {}

    def run(self, cells: Sequence[Cell], control: Control) -> None:
        """Cross-validates `cells`. They are also compared with those of earlier calls, on the same folds."""
        with closing(self._problem.runner(control)) as runner:
            self._run(runner, cells, control)

    def _run(self, runner: CellRunner, cells: Sequence[Cell], control: Control) -> None:
        problem, options, budget = self._problem, self._problem.options, Budget(control)
        n_rows = int(np.count_nonzero(problem.examples.sample_weights))
        running = [Trial(cell, options["metric"], n_rows) for cell in cells]
        self.trials |= {trial.cell: trial for trial in running}
        for done in range(1, self._folds + 1):
            if budget.spent:
                return
            fold = problem.fold(done - 1)
            # No cell is pruned before the first fold, so it gets a double share of the progress.
            predicted = self._predict(
                runner, fold, running, budget.part((1 + (done == 1)) / (self._folds + 1))
            )
            running = [trial for trial in running if trial.status != "failed"]
            cut_short = len(predicted) < len(running)
            if cut_short and done > 1:  # a fold that only the quick cells finished would favour them
                return
            for cell, (predictions, measure) in predicted.items():
                self.trials[cell].add(predictions, measure)
            if cut_short:
                return
            if done < self._folds and done % math.ceil(self._folds / MAX_PRUNINGS) == 0:
                running = self._prune(running, done)
            if not running:
                return
        for trial in running:
            trial.status = "complete"

    def ranking(self) -> list[Trial]:
        """The best first: by the number of finished folds, and then by score."""
        scored = [trial for trial in self.trials.values() if trial.folds and trial.status != "failed"]
        return sorted(
            scored, key=lambda t: (-t.folds, _best_first(t.score), self._grid.distance_from_default(t.cell))
        )

    def _predict(
        self, runner: CellRunner, fold: Fold, running: list[Trial], control: Control
    ) -> dict[Cell, tuple[Any, Measure]]:
        problem, deadline = self._problem, Deadline(control.time_limit)
        cells, predicted = [trial.cell for trial in running], {}
        for cell, result in runner.try_cells(problem.arrays(fold), cells, control):
            if isinstance(result, SolverError):
                self.trials[cell].status, self.trials[cell].error = "failed", result.with_traceback(None)
            else:
                predictions = TASKS[problem.options["task"]].score_cell(fold, problem.examples, result)
                predicted[cell] = predictions, Measure.of(problem.options["metric"], predictions)
            if deadline.passed:  # with many classes, measuring a cell can take longer than fitting it
                break
        return predicted

    def _prune(self, running: list[Trial], folds: int) -> list[Trial]:
        if not running:
            return []
        compared = running + [trial for trial in self.trials.values() if trial.status == "complete"]
        measures = [trial.measure(folds) for trial in compared]
        leader, clusters = min(measures, key=lambda each: _best_first(each.score)), self._clusters
        if clusters is not None:
            clusters = clusters[np.concatenate([fold.rows for fold in running[0].predictions])]
        for trial, measure in zip(running, measures, strict=False):
            if measure.deficit(leader, clusters) > MAX_DEFICIT:
                trial.status = "dropped"
        return [trial for trial in running if trial.status != "dropped"]


def _best_first(score: float) -> float:
    """A sort key. Scores that differ only by rounding error are tied, and NaN comes last."""
    return math.inf if math.isnan(score) else -float(f"{score:.12g}")
