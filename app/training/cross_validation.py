"""Fits a request once for each fold, and scores it on the rows that were held out."""

from itertools import islice

import numpy as np

from svmd.app.errors import Notice
from svmd.app.learning.algorithms.registry import ALGORITHMS
from svmd.app.learning.validation.advice import advise
from svmd.app.learning.validation.answers import Answers, predict_answers
from svmd.app.learning.validation.scores import Validation, score
from svmd.app.training.input import TrainingInput
from svmd.solver.control import Budget, Control


def hold_out(data: TrainingInput, count: int, known: list[Answers], control: Control) -> list[Answers]:
    """The answers of as many of the `count` folds as there was time for. The first are `known` already."""
    options, examples, budget = data.options, data.examples, Budget(control)
    algorithm, answers = ALGORITHMS[options["algorithm"]], list(known)
    for fold in islice(data.folds(count), len(known), None):
        part = budget.part(1 / (count - len(known)))
        fitted = algorithm.fit(fold.X, fold.y, data.weights[fold.rows], options, part)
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
