"""Fits a request once for each fold, and scores it on the rows that were held out."""

import numpy as np

from app.algorithms.registry import ALGORITHMS
from app.errors import Notice
from app.training.input import TrainingInput
from app.validation.advice import advise
from app.validation.answers import Answers, predict_answers
from app.validation.scores import Validation, score
from solver.control import Budget, Control


def hold_out(data: TrainingInput, count: int, control: Control) -> list[Answers]:
    """The answers of as many of the `count` folds as there was time for."""
    options, examples, budget = data.options, data.examples, Budget(control)
    algorithm, answers = ALGORITHMS[options["algorithm"]], []
    for fold in data.folds(count):
        fitted = algorithm.fit(fold.X, fold.y, data.weights[fold.rows], options, budget.part(1 / count))
        if budget.spent:  # this fit may have been cut short, and would understate the model
            break
        predictor = algorithm.load_predictor(fitted.predictor)
        answers.append(predict_answers(fold, examples, predictor))
    return answers


def validate(data: TrainingInput, answers: list[Answers]) -> tuple[Validation | None, list[Notice]]:
    options, notices = data.options, []
    if len(answers) < (count := options["folds"]):
        message = f"The time limit left room for {len(answers)} of {count} folds. Raise time_limit for all."
        notices.append(Notice(code="folds_cut_short", message=message))
    if not answers:
        return None, notices
    y, winners = np.concatenate([f.y for f in answers]), np.concatenate([f.winners for f in answers])
    validation = Validation(
        **dict(score(y, winners, data.examples.classes)),
        folds=len(answers),
        fold_accuracies=[float(np.mean(fold.y == fold.winners)) for fold in answers],
    )
    return validation, notices + advise(
        validation, weighted=options["class_weight"] is not None, tuned=options["tune"]
    )
