"""The whole search: a race on each subsample and then on all rows, widened while the best is on an edge."""

import math
from dataclasses import dataclass

import numpy as np

from svmd.app.learning.algorithms.cells import tunable
from svmd.app.learning.tuning.grid import Grid, plan_grid
from svmd.app.learning.tuning.halving import subsamples, survivors
from svmd.app.learning.tuning.pruning import Problem, Race
from svmd.app.learning.tuning.trial import Trial
from svmd.solver.control import Budget, Control
from svmd.solver.kernels.functions import resolve_gamma
from svmd.solver.matrices import Matrix
from svmd.solver.svm.grid import Cell

FIRST_RUN_SHARE = 0.8  # of a race's progress. Each widening fills half of what is left


@dataclass(frozen=True)
class Search:
    tuned: tuple[str, ...]  # C, gamma or both
    grid: Grid
    trials: list[Trial]  # each cell's, on the most rows that it met
    best: Trial
    on_all_rows: bool  # whether `best` was scored on all rows, and not a subsample
    cut_short: bool

    @property
    def chosen(self) -> dict[str, float]:
        """The options with which to fit."""
        return {name: getattr(self.best.cell, name) for name in self.tuned}


def search(problem: Problem, X: Matrix, control: Control, max_cells: float = math.inf) -> Search:
    """`X` is all the rows, prepared. It sets only the gamma around which to look.

    Widening stops at `max_cells`. If every cell fails, this raises the SolverError of the mildest.
    """
    options, examples, budget = problem.options, problem.examples, Budget(control)
    tuned = tunable(problem.algorithm, options)
    grid = plan_grid(tuned, options, resolve_gamma("scale", X) if "gamma" in tuned else 1.0)
    cells, counted = grid.first, np.flatnonzero(examples.sample_weights > 0)
    worth_thinning = len(cells) > survivors(len(cells))
    samples = subsamples(examples.y, counted, options["folds"], options["seed"]) if worth_thinning else []
    sizes = [*map(len, samples), len(counted)]

    trials: dict[Cell, Trial] = {}
    best, on_all_rows, cut_short = None, False, False
    for stage, size in enumerate(sizes):
        last = stage == len(samples)
        race = Race(problem if last else problem.take(samples[stage]), grid)
        _run_widening(race, cells, grid, set(trials), max_cells, budget.part(size / sum(sizes)))
        for cell, trial in race.trials.items():
            if trial.folds or trial.error or cell not in trials:
                trials[cell] = trial
            else:  # it keeps its score from fewer rows
                trials[cell].status = trial.status
        cut_short = any(trial.status == "unfinished" for trial in race.trials.values())
        ranking = race.ranking()
        # A cell that merely ran first must not displace a leader that had no turn on these rows.
        if ranking and (best is None or best is not trials[best.cell]):
            best, on_all_rows = ranking[0], last
        if cut_short or last:
            break
        finished = [trial for trial in ranking if trial.status == "complete"]
        cells = [trial.cell for trial in finished[: survivors(len(race.trials))]]
        for trial in finished[len(cells) :]:
            trial.status = "thinned"
        if not cells:
            break

    if best is None or best is not trials[best.cell]:  # no cell was scored, or the best failed on more rows
        best, on_all_rows = _last_resort(list(trials.values()), grid), False
    return Search(tuned, grid, [trials[cell] for cell in sorted(trials)], best, on_all_rows, cut_short)


def _run_widening(
    race: Race, cells: list[Cell], grid: Grid, earlier: set[Cell], max_cells: float, control: Control
) -> None:
    """`earlier` holds the cells that were tried on fewer rows."""
    budget, share, left = Budget(control), FIRST_RUN_SHARE, 1.0
    while cells:
        race.run(cells, budget.part(share))
        left -= share
        share, ranking = left / 2, race.ranking()
        if not ranking or any(trial.status == "unfinished" for trial in race.trials.values()):
            return
        if ranking[0].status != "complete":  # the leader failed after it had knocked the others out
            cells = [trial.cell for trial in ranking]
            continue
        near = grid.above(ranking[0].cell) if earlier else grid.around(ranking[0].cell)
        cells = [cell for cell in near if cell not in race.trials]
        if len(earlier.union(race.trials, cells)) > max_cells:
            return


def _last_resort(trials: list[Trial], grid: Grid) -> Trial:
    """The cell nearest to the untuned model, of those that have not failed."""
    mildest = min(trials, key=lambda trial: (trial.error is not None, grid.boldness(trial.cell)))
    if mildest.error:
        raise mildest.error
    return mildest
