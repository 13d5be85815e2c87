"""A training job's search for C and gamma."""

import time
from dataclasses import dataclass, replace

from svmd.app.errors import Notice
from svmd.app.learning.algorithms.registry import ALGORITHMS
from svmd.app.learning.tuning import summary as account
from svmd.app.learning.tuning.pruning import Problem
from svmd.app.learning.tuning.schemas import Tuning
from svmd.app.learning.tuning.search import search
from svmd.app.learning.validation.answers import Answers
from svmd.app.training.input import TrainingInput
from svmd.solver.control import Budget
from svmd.solver.matrices import Matrix

TIME_SHARE = 2 / 3  # of the time limit; the rest is kept for the fit on all rows
PROGRESS_SHARE = 0.9


@dataclass(frozen=True)
class Choice:
    data: TrainingInput  # with the winner's C and gamma in its options
    tuning: Tuning | None
    answers: list[Answers]  # of the folds of all rows that the winner finished
    warnings: list[Notice]


def choose(data: TrainingInput, X: Matrix, budget: Budget) -> Choice:
    options, started = data.options, time.perf_counter()
    if not options["tune"]:
        return Choice(data, None, [], [])
    algorithm = ALGORITHMS[options["algorithm"]]
    problem = Problem(algorithm, options, data.examples, data.weights, data.max_prepared_cells)
    control = replace(budget.part(PROGRESS_SHARE), time_limit=TIME_SHARE * options["time_limit"])
    found = search(problem, X, control, options["max_grid_cells"])
    return Choice(
        data=replace(data, options=options | found.chosen),
        tuning=account.describe(found, options["folds"], time.perf_counter() - started),
        answers=found.best.answers if found.on_all_rows else [],
        warnings=account.warnings(found),
    )
