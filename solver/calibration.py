"""From the folds' machines to the sigmoids of the model that was fitted on all the rows."""

import math
from collections.abc import Callable

import numpy as np

from .matrices import Floats, Indices, Mask, Matrix, slices
from .platt import Sigmoids, fit_sigmoids
from .voting import Verdict, contests

FOLDS = 5
BATCH_VALUES = 1 << 22


def count_folds(y: Indices) -> int:
    """As many as the rows allow, up to FOLDS. 0 if some fold would be left with one class to learn from."""
    second, largest = np.sort(np.bincount(y))[-2:]
    return min(FOLDS, int(largest)) if second >= 2 else 0


def batches(n_rows: int, n_classes: int) -> list[slice]:
    """Runs of rows that are short enough to hold every machine's value."""
    return slices(n_rows, BATCH_VALUES // math.comb(n_classes, 2) + 1)


def held_out_margins(
    predict: Callable[[Matrix, bool], Verdict], X: Matrix, y: Indices, known: Indices, n_classes: int
) -> Floats:
    """y·f(x) against each other class, (rows, classes − 1), by a model that has only the `known` classes.

    `y` and `known` number all the classes. A contest for which the model has no machine is NaN.
    """
    machines, signs = contests(len(known))
    rivals = np.broadcast_to(known, (len(known), len(known)))[~np.eye(len(known), dtype=bool)]
    rivals = rivals.reshape(machines.shape)
    columns = rivals - (rivals > known[:, None])
    margins, judged = np.full((len(y), n_classes - 1), np.nan), np.flatnonzero(np.isin(y, known))
    for part in batches(len(judged), len(known)):
        rows = judged[part]
        own, values = known.searchsorted(y[rows]), np.asarray(predict(X[rows], True).pair_values)
        margins[rows[:, None], columns[own]] = np.take_along_axis(values, machines[own], axis=1) * signs[own]
    return margins


def calibrate(y: Indices, held_out: Floats, own_margins: Floats, weights: Floats) -> tuple[Sigmoids, Mask]:
    """The sigmoids, and the classes that had no held-out margin at all.

    Where a class has none against a rival, its `own_margins` under the final model stand in.
    """
    n_classes = held_out.shape[1] + 1
    known = np.isfinite(held_out) & (weights > 0)[:, None]
    covered = np.array([known[y == own].any(axis=0) for own in range(n_classes)])
    return fit_sigmoids(y, np.where(covered[y], held_out, own_margins), weights), ~covered.any(axis=1)
