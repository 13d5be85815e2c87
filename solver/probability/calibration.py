"""Fits a model's Platt sigmoids on held-out margins from cross-validation."""

from collections.abc import Callable

import numpy as np

from svmd.solver.matrices import Floats, Indices, Mask, Matrix
from svmd.solver.one_vs_one import Votes, machines_by_class, row_batches
from svmd.solver.probability.platt import Sigmoids, fit_sigmoids

FOLDS = 5


def count_folds(y: Indices) -> int:
    """As many as the rows allow, up to FOLDS. 0 if some fold would have only one class to train on."""
    second, largest = np.sort(np.bincount(y))[-2:]
    return min(FOLDS, int(largest)) if second >= 2 else 0


def fold_margins(y: Indices, pair_values: Floats, known: Indices, n_classes: int) -> Floats:
    """y·f(x) against each other class, (rows, classes − 1), from a model of the `known` classes alone.

    `y` and `known` number all the classes. A pair of classes for which the model has no machine gives NaN.
    """
    low, high = np.triu_indices(n_classes, 1)
    fitted = np.isin(low, known) & np.isin(high, known)
    machines, signs = machines_by_class(n_classes)
    values = np.take_along_axis(pair_values, (np.cumsum(fitted) - 1)[machines[y]], axis=1)
    return np.where(fitted[machines[y]], values * signs[y], np.nan)


def predict_held_out(
    predict: Callable[[Matrix, bool], Votes], X: Matrix, y: Indices, known: Indices, n_classes: int
) -> tuple[Indices, Floats]:
    """Each row's predicted class, numbered among all the classes, and its `fold_margins`."""
    winners, margins = np.empty_like(y), np.empty((len(y), n_classes - 1))
    for part in row_batches(len(y), n_classes):
        votes = predict(X[part], True)
        winners[part] = known[votes.winners]
        margins[part] = fold_margins(y[part], votes.kept_values, known, n_classes)
    return winners, margins


def calibrate(y: Indices, held_out: Floats, own_margins: Floats, weights: Floats) -> tuple[Sigmoids, Mask]:
    """The sigmoids, and the classes that had no held-out margin at all.

    Where a class has none against another, the final model's training margins, `own_margins`, are used.
    """
    n_classes = held_out.shape[1] + 1
    known = np.isfinite(held_out) & (weights > 0)[:, None]
    covered = np.array([known[y == own].any(axis=0) for own in range(n_classes)])
    sigmoids = fit_sigmoids(y, np.where(covered[y], held_out, own_margins), weights)
    return sigmoids, covered.sum(axis=1) == 0
