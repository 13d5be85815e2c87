"""What a fold's model said of the rows that were held out."""

from dataclasses import dataclass

import numpy as np

from app.validation.auc import class_margins
from app.validation.folds import Fold
from solver.matrices import Floats, Indices


@dataclass(frozen=True)
class Answers:
    """Classes are numbered among all the classes, whichever the fold had."""

    rows: Indices
    y: Indices
    winners: Indices
    margins: Floats  # (rows, classes − 1): y·f(x) against each rival; NaN where the fold had no such machine


def read_answers(fold: Fold, y: Indices, n_classes: int, winners: Indices, pair_values: Floats) -> Answers:
    """`y` holds the classes of all rows. `winners` and `pair_values` are as the fold's model gave them."""
    if len(fold.classes) < n_classes:
        low, high = np.triu_indices(n_classes, 1)
        known, pair_values = pair_values, np.full((len(winners), len(low)), np.nan)
        pair_values[:, np.isin(low, fold.classes) & np.isin(high, fold.classes)] = known
    truths = y[fold.held_rows]
    return Answers(fold.held_rows, truths, fold.classes[winners], class_margins(truths, pair_values, n_classes))
