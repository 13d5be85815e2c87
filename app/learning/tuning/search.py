"""The grid search: successive halving over subsamples, with pruning and widening at each stage."""

import math
from dataclasses import dataclass

import numpy as np

from svmd.app.learning.algorithms.interface import Cell
from svmd.app.learning.tuning.grid import Grid, plan_grid
from svmd.app.learning.tuning.halving import n_promoted, subsamples
from svmd.app.learning.tuning.problem import SearchProblem
from svmd.app.learning.tuning.pruning import PrunedCrossValidation
from svmd.app.learning.tuning.trial import Trial
from svmd.solver.control import Budget, Control
from svmd.solver.kernels.functions import resolve_gamma
from svmd.solver.matrices import Matrix

FIRST_RUN_SHARE = 0.8  # of a stage's progress. Each widening takes half of what is left


@dataclass(frozen=True)
class Search:
    grid: Grid
    trials: list[Trial]  # for each cell, its trial on the largest sample that it reached
    best: Trial
    on_all_rows: bool  # whether `best` was scored on all rows, and not a subsample
    cut_short: bool

    @property
    def chosen(self) -> dict[str, float]:
        """The options with which to fit."""
        return dict(self.best.cell)


def search(problem: SearchProblem, X: Matrix, control: Control, max_cells: float = math.inf) -> Search:
    """`X` is all the rows, prepared. It sets only the gamma around which to look.

    Widening stops at `max_cells`. If every cell fails, this raises the error of the one nearest the defaults.
    """
    options, examples, budget = problem.options, problem.examples, Budget(control)
    tuned = problem.learner.tunable(options)
    counted = np.flatnonzero(examples.sample_weights > 0)
    unit = problem.learner.target_unit(examples.y[counted], options)
    grid = plan_grid(tuned, options, resolve_gamma("scale", X) if "gamma" in tuned else 1.0, unit)
    cells = grid.first
    worth_halving = len(cells) > n_promoted(len(cells))
    samples = subsamples(examples.strata, counted, problem.folds, options["seed"]) if worth_halving else []
    # Rows keep their groups and times in a subsample, but one may lack the rows to fill the folds.
    stages = [stage for stage in map(problem.take, samples) if len(stage.splits) > 1] + [problem]
    sizes = [int(np.count_nonzero(stage.examples.sample_weights)) for stage in stages]

    trials: dict[Cell, Trial] = {}
    best, on_all_rows, cut_short = None, False, False
    for stage, size in zip(stages, sizes, strict=True):
        last, validation = stage is problem, PrunedCrossValidation(stage, grid)
        _run_widening(validation, cells, grid, set(trials), max_cells, budget.part(size / sum(sizes)))
        for cell, trial in validation.trials.items():
            if trial.folds or trial.error or cell not in trials:
                trials[cell] = trial
            else:  # no fold finished here, so it keeps its score from the smaller sample
                trials[cell].status = trial.status
        cut_short = any(trial.status == "unfinished" for trial in validation.trials.values())
        ranking = validation.ranking()
        # If time ran out before the previous best had a fold on these rows, it stays the best.
        if ranking and (best is None or best is not trials[best.cell]):
            best, on_all_rows = ranking[0], last
        if cut_short or last:
            break
        finished = [trial for trial in ranking if trial.status == "complete"]
        cells = [trial.cell for trial in finished[: n_promoted(len(validation.trials))]]
        for trial in finished[len(cells) :]:
            trial.status = "thinned"
        if not cells:
            break

    if best is None or best is not trials[best.cell]:  # no cell was scored, or the best failed on more rows
        best, on_all_rows = _fallback(list(trials.values()), grid), False
    return Search(grid, [trials[cell] for cell in sorted(trials)], best, on_all_rows, cut_short)


def _run_widening(
    validation: PrunedCrossValidation,
    cells: list[Cell],
    grid: Grid,
    earlier: set[Cell],
    max_cells: float,
    control: Control,
) -> None:
    """Runs `cells`, then the best cell's untried neighbours until it has none.

    `earlier` holds the cells tried on smaller samples. If there are any, only more flexible cells are added.
    """
    budget, share, left = Budget(control), FIRST_RUN_SHARE, 1.0
    while cells:
        validation.run(cells, budget.part(share))
        left -= share
        share, ranking = left / 2, validation.ranking()
        if not ranking or any(trial.status == "unfinished" for trial in validation.trials.values()):
            return
        if ranking[0].status != "complete":  # the leader failed, so retry the cells that it pruned
            cells = [trial.cell for trial in ranking]
            continue
        near = grid.above(ranking[0].cell) if earlier else grid.around(ranking[0].cell)
        cells = [cell for cell in near if cell not in validation.trials]
        if len(earlier.union(validation.trials, cells)) > max_cells:
            return


def _fallback(trials: list[Trial], grid: Grid) -> Trial:
    """The cell nearest the defaults, among those that have not failed."""
    nearest = min(trials, key=lambda trial: (trial.error is not None, grid.distance_from_default(trial.cell)))
    if nearest.error:
        raise nearest.error
    return nearest
