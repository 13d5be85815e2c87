"""Fits a request once for each fold, and scores it on the rows that were held out."""

from collections.abc import Callable
from contextlib import closing, suppress
from itertools import takewhile
from typing import Any

from svmd.app.errors import Notice
from svmd.app.learning.validation.folds import Fold, prepare_fold
from svmd.app.learning.validation.splits import Split, Splits
from svmd.app.subprocesses import Failure, Subprocesses
from svmd.app.training.input import TrainingInput
from svmd.solver.control import Budget, Control, OutOfTimeError, all_or_nothing
from svmd.solver.errors import InfeasibleNuError

# A small fit mostly holds the GIL, so many of them are run in a process for each core and not in threads.
MANY_FOLDS, FEW_ROWS = 30, 5000


def predict_folds(data: TrainingInput, splits: Splits, known: list[Any], control: Control) -> list[Any]:
    """Predicts as many folds as there is time for. `known` holds the first ones."""
    predictions, budget, share = list(known), Budget(control), 1 / (len(splits) - len(known))
    if len(splits) - len(known) >= MANY_FOLDS and len(splits.rows) <= FEW_ROWS and control.threads() > 1:
        predictions += _predict_in_processes(data, splits, len(known), control.threads, budget)
    with suppress(OutOfTimeError):
        for at in range(len(predictions), len(splits)):
            budget.check()
            predictions.append(predict_split(data, splits[at], budget.part(share)))
    return predictions


def _predict_in_processes(
    data: TrainingInput, splits: Splits, first: int, cores: Callable[[], int], budget: Budget
) -> list[Any]:
    """The folds from `first` on, up to one that fails or runs out of time."""

    def predict(at: int) -> Any:
        with suppress(Exception):  # the caller fits this fold again, and raises the error
            return predict_split(data, splits[at], Control(threads=lambda: 1))

    found = {}
    waiting = ((at, budget.part(0).time_limit or 0.0) for at in range(first, len(splits)) if not budget.spent)
    with closing(Subprocesses(predict, cores)) as processes:
        for at, result in processes.run(waiting):
            if result is None or isinstance(result, Failure):
                break
            found[at] = result
            budget.part(1 / (len(splits) - first)).report(1)
    return [found[at] for at in takewhile(found.__contains__, range(first, len(splits)))]


def predict_split(data: TrainingInput, split: Split, control: Control) -> Any:
    budget = Budget(control)
    fold = prepare_fold(data.examples, *split, data.options["scale"], data.max_prepared_cells)
    return predict_fold(data, fold, budget.part(1))


def predict_fold(data: TrainingInput, fold: Fold, control: Control) -> Any:
    """The fold's held-out rows, as the task scores them. Raises OutOfTimeError."""
    budget = Budget(control)
    budget.check()
    try:
        fitted = data.fit(fold.X, fold.y, fold.rows, all_or_nothing(budget.part(1)))
    except InfeasibleNuError as error:
        raise InfeasibleNuError(f"nu suits all the rows, but not those of a fold. {error}") from None
    budget.check()  # a fit that was cut short would score too low
    return data.task.score_fold(fold, data.examples, data.options["algorithm"], fitted, control.backend)


def cut_short(done: int, count: int) -> list[Notice]:
    message = f"The time limit left room for {done} of {count} folds. Raise time_limit for all."
    return [Notice(code="folds_cut_short", message=message)] if done < count else []
