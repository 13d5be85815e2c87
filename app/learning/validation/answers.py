"""What a fold's model said of the rows that were held out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from svmd.app.data.features.examples import Examples
from svmd.app.learning.algorithms.interface import Predictor
from svmd.app.learning.validation.folds import Fold
from svmd.solver.matrices import Floats, Indices
from svmd.solver.probability.calibration import fold_margins, judge_held_out
from svmd.solver.svm.grid import HeldOut


@dataclass(frozen=True)
class Answers:
    """Classes are numbered among all the classes, whichever the fold had."""

    rows: Indices
    y: Indices
    winners: Indices
    margins: Floats  # (rows, classes − 1): y·f(x) against each rival; NaN where the fold had no such machine


def read_answers(fold: Fold, examples: Examples, held: HeldOut) -> Answers:
    y = examples.y[fold.held_rows]
    margins = fold_margins(y, held.pair_values, fold.classes, len(examples.classes))
    return Answers(fold.held_rows, y, fold.classes[held.winners], margins)


def predict_answers(fold: Fold, examples: Examples, predictor: Predictor) -> Answers:
    y = examples.y[fold.held_rows]
    winners, margins = judge_held_out(predictor.predict, fold.held_X, y, fold.classes, len(examples.classes))
    return Answers(fold.held_rows, y, winners, margins)


def held_out_margins(answers: Sequence[Answers], examples: Examples) -> Floats:
    """Every row's margins in the fold that held it out. NaN if none did."""
    margins = np.full((len(examples.y), len(examples.classes) - 1), np.nan)
    for fold in answers:
        margins[fold.rows] = fold.margins
    return margins
