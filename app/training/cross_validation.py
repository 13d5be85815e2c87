"""Fits a request once for each fold, and scores it on the rows that were held out."""

import numpy as np

from app.algorithms.registry import ALGORITHMS
from app.errors import Notice
from app.training.input import TrainingInput
from app.validation.advice import advise
from app.validation.scores import Validation, score
from solver.control import Budget, Control


def cross_validate(data: TrainingInput, control: Control) -> tuple[Validation | None, list[Notice]]:
    options, examples, budget = data.options, data.examples, Budget(control)
    algorithm, count = ALGORITHMS[options["algorithm"]], options["folds"]
    truths, answers = [], []
    for fold in data.folds(count):
        fitted = algorithm.fit(fold.X, fold.y, data.weights[fold.rows], options, budget.part(1 / count))
        if budget.spent:  # this fit may have been cut short, and would understate the model
            break
        truths.append(examples.y[fold.held_rows])
        answers.append(fold.classes[algorithm.load_predictor(fitted.predictor).predict(fold.held_X).winners])

    notices = []
    if len(truths) < count:
        message = f"The time limit left room for {len(truths)} of {count} folds. Raise time_limit for all."
        notices.append(Notice(code="folds_cut_short", message=message))
    if not truths:
        return None, notices
    validation = Validation(
        **dict(score(np.concatenate(truths), np.concatenate(answers), examples.classes)),
        folds=len(truths),
        fold_accuracies=[float(np.mean(y == answer)) for y, answer in zip(truths, answers, strict=True)],
    )
    return validation, notices + advise(validation, weighted=options["class_weight"] is not None)
