"""What a fold's model said of the rows that were held out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.algorithms.interface import Predictor
from app.preparation.examples import Examples
from app.validation.auc import class_margins
from app.validation.folds import Fold
from solver.grid import HeldOut
from solver.matrices import Floats, Indices, slices
from solver.voting import contests

BATCH_VALUES = 1 << 22


@dataclass(frozen=True)
class Answers:
    """Classes are numbered among all the classes, whichever the fold had."""

    rows: Indices
    y: Indices
    winners: Indices
    margins: Floats  # (rows, classes − 1): y·f(x) against each rival; NaN where the fold had no such machine


def read_answers(fold: Fold, examples: Examples, held: HeldOut) -> Answers:
    y = examples.y[fold.held_rows]
    margins = _margins(y, held.pair_values, fold.classes, len(examples.classes))
    return Answers(fold.held_rows, y, fold.classes[held.winners], margins)


def predict_answers(fold: Fold, examples: Examples, predictor: Predictor) -> Answers:
    """In batches, since with many classes all the machines' values far outnumber the margins."""
    y, n_classes = examples.y[fold.held_rows], len(examples.classes)
    answers = Answers(fold.held_rows, y, np.empty_like(y), np.empty((len(y), n_classes - 1)))
    for part in slices(len(y), max(BATCH_VALUES // n_classes**2, 1)):
        verdict = predictor.predict(fold.held_X[part], keep_pairs=True)
        answers.winners[part] = fold.classes[verdict.winners]
        answers.margins[part] = _margins(y[part], np.asarray(verdict.pair_values), fold.classes, n_classes)
    return answers


def held_out_margins(answers: Sequence[Answers], examples: Examples) -> Floats:
    """Every row's margins in the fold that held it out. NaN if none did."""
    margins = np.full((len(examples.y), len(examples.classes) - 1), np.nan)
    for fold in answers:
        margins[fold.rows] = fold.margins
    return margins


def _margins(y: Indices, pair_values: Floats, known: Indices, n_classes: int) -> Floats:
    """`pair_values` come from a model of the `known` classes alone."""
    if len(known) == n_classes:
        return class_margins(y, pair_values, n_classes)
    low, high = np.triu_indices(n_classes, 1)
    fitted = np.isin(low, known) & np.isin(high, known)
    machines, signs = contests(n_classes)
    values = np.take_along_axis(pair_values, (np.cumsum(fitted) - 1)[machines[y]], axis=1)
    return np.where(fitted[machines[y]], values * signs[y], np.nan)
