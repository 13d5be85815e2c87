"""Fits a request once for each fold, and scores it on the rows that were held out."""

from contextlib import suppress
from typing import Any

from svmd.app.errors import Notice
from svmd.app.learning.validation.folds import prepare_fold, split_rows
from svmd.app.training.input import TrainingInput
from svmd.solver.control import Budget, Control, OutOfTimeError, all_or_nothing
from svmd.solver.errors import InfeasibleNuError


def predict_folds(data: TrainingInput, count: int, known: list[Any], control: Control) -> list[Any]:
    """Predicts as many of the `count` folds as there is time for. `known` holds the first ones."""
    options, examples, budget = data.options, data.examples, Budget(control)
    predictions = list(known)
    with suppress(OutOfTimeError):
        for rows, held_rows in split_rows(examples, count, options["seed"])[len(known) :]:
            budget.check()
            fold = prepare_fold(examples, rows, held_rows, options["scale"], data.max_prepared_cells)
            budget.check()
            part = all_or_nothing(budget.part(1 / (count - len(known))))
            try:
                fitted = data.learner.fit(fold.X, fold.y, data.weights[rows], options, part)
            except InfeasibleNuError as error:
                raise InfeasibleNuError(f"nu suits all the rows, but not those of a fold. {error}") from None
            budget.check()  # a fit that was cut short would score too low
            predictions.append(data.task.score_fold(fold, examples, options["algorithm"], fitted))
    return predictions


def cut_short(done: int, count: int) -> list[Notice]:
    message = f"The time limit left room for {done} of {count} folds. Raise time_limit for all."
    return [Notice(code="folds_cut_short", message=message)] if done < count else []
