"""Nested cross-validation: each outer fold is scored by the winner of a search that never saw its rows."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from svmd.app.errors import Notice
from svmd.app.learning.options import override
from svmd.app.learning.tuning.search import search
from svmd.app.learning.validation.folds import prepare_fold, split_rows
from svmd.app.training.cross_validation import predict_fold
from svmd.app.training.input import TrainingInput
from svmd.app.training.tuning import PROGRESS_SHARE, search_problem
from svmd.solver.control import Budget, Control, OutOfTimeError


def predict_outer_folds(data: TrainingInput, control: Control) -> tuple[list[Any], list[Notice]]:
    """Predicts as many outer folds as there is time for. One whose search was cut short does not count."""
    options, examples, budget = data.options, data.examples, Budget(control)
    if not options["outer_folds"]:
        return [], []
    splits, predictions = split_rows(examples, options["outer_folds"], options["seed"]), []
    with suppress(OutOfTimeError):
        for rows, held_rows in splits:
            budget.check()
            fold = prepare_fold(examples, rows, held_rows, options["scale"], data.max_prepared_cells)
            part = budget.part(PROGRESS_SHARE / len(splits))
            found = search(search_problem(data).take(rows), fold.X, part, options["max_grid_cells"])
            if found.cut_short:
                break
            winner = replace(data, options=override(options, found.chosen))
            predictions.append(predict_fold(winner, fold, budget.part((1 - PROGRESS_SHARE) / len(splits))))
    if len(predictions) == len(splits):
        return predictions, []
    result = "" if predictions else ", so the scores are the search's own, which are optimistic"
    message = (
        f"The time limit left room for {len(predictions)} of {len(splits)} outer folds{result}. "
        "Raise time_limit for all."
    )
    return predictions, [Notice(code="folds_cut_short", message=message)]
