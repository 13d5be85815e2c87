"""A training job's search for C, gamma and epsilon."""

import time
from dataclasses import dataclass, replace
from typing import Any

from svmd.app.errors import Notice
from svmd.app.learning.options import override
from svmd.app.learning.tuning import summary
from svmd.app.learning.tuning.problem import SearchProblem
from svmd.app.learning.tuning.schemas import Tuning
from svmd.app.learning.tuning.search import search
from svmd.app.training.input import TrainingInput
from svmd.solver.control import Budget
from svmd.solver.matrices import Matrix

TIME_SHARE = 2 / 3  # of time_limit. The rest is for the fit on all rows, then the winner's unfinished folds
PROGRESS_SHARE = 0.9  # of the job's progress


@dataclass(frozen=True)
class Tuned:
    data: TrainingInput  # with the winner's values in its options
    tuning: Tuning | None
    predictions: list[Any]  # the winner's finished folds, reused for validation and calibration
    warnings: list[Notice]


def search_problem(data: TrainingInput) -> SearchProblem:
    options, folds = data.options, data.options["folds"]
    assert folds is not None  # `accept` sets it
    return SearchProblem(data.learner, options, data.examples, data.weights, folds, data.max_prepared_cells)


def tune(data: TrainingInput, X: Matrix, budget: Budget) -> Tuned:
    options, started = data.options, time.perf_counter()
    if not options["tune"]:
        return Tuned(data, None, [], [])
    problem = search_problem(data)
    control = replace(budget.part(PROGRESS_SHARE), time_limit=TIME_SHARE * options["time_limit"])
    found = search(problem, X, control, options["max_grid_cells"])
    return Tuned(
        data=replace(data, options=override(options, found.chosen)),
        tuning=summary.describe(found, len(problem.splits), time.perf_counter() - started),
        predictions=found.best.predictions if found.on_all_rows else [],
        warnings=summary.warnings(found),
    )
