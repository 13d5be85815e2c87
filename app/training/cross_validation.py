"""Fits a request once for each fold, and scores it on the rows that were held out."""

from contextlib import suppress

from svmd.app.errors import Notice
from svmd.app.learning.algorithms.registry import ALGORITHMS
from svmd.app.learning.metrics import METRICS, join
from svmd.app.learning.validation.advice import advise
from svmd.app.learning.validation.folds import prepare_fold, split_rows
from svmd.app.learning.validation.held_out import FoldPredictions, predict_fold
from svmd.app.learning.validation.scores import Validation, score
from svmd.app.training.input import TrainingInput
from svmd.solver.control import Budget, Control, OutOfTimeError, all_or_nothing


def predict_folds(
    data: TrainingInput, count: int, known: list[FoldPredictions], control: Control
) -> list[FoldPredictions]:
    """Predicts as many of the `count` folds as there is time for. `known` holds the first ones."""
    options, examples, budget = data.options, data.examples, Budget(control)
    algorithm, predictions = ALGORITHMS[options["algorithm"]], list(known)
    with suppress(OutOfTimeError):
        for rows, held_rows in split_rows(examples, count, options["seed"])[len(known) :]:
            budget.check()
            fold = prepare_fold(examples, rows, held_rows, options["scale"], data.max_prepared_cells)
            budget.check()
            part = all_or_nothing(budget.part(1 / (count - len(known))))
            fitted = algorithm.fit(fold.X, fold.y, data.weights[rows], options, part)
            budget.check()  # a fit that was cut short would score too low
            predictions.append(predict_fold(fold, examples, algorithm.load_predictor(fitted.predictor)))
    return predictions


def validate(
    data: TrainingInput, count: int, predictions: list[FoldPredictions]
) -> tuple[Validation | None, list[Notice]]:
    options, notices = data.options, []
    if (done := len(predictions)) < count:
        message = f"The time limit left room for {done} of {count} folds. Raise time_limit for all."
        notices.append(Notice(code="folds_cut_short", message=message))
    if not predictions:
        return None, notices
    pooled = join(predictions)
    validation = Validation(
        **dict(score(pooled.y, pooled.winners, data.examples.classes)),
        folds=done,
        fold_accuracies=[METRICS["accuracy"].score(fold) for fold in predictions],
    )
    return validation, notices + advise(validation, options["class_weight"] is not None, options["tune"])
