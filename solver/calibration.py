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


def judge_held_out(
    predict: Callable[[Matrix, bool], Verdict], X: Matrix, y: Indices, known: Indices, n_classes: int
) -> tuple[Indices, Floats]:
    """Winners, and y·f(x) against each other class, from a model that has only the `known` classes.

    `y`, `known` and the winners number all the classes. A contest that has no machine is NaN.
    """
    machines, signs = contests(len(known))
    rivals = np.broadcast_to(known, (len(known), len(known)))[~np.eye(len(known), dtype=bool)]
    rivals = rivals.reshape(machines.shape)
    columns = rivals - (rivals > known[:, None])
    winners, margins = np.empty_like(y), np.full((len(y), n_classes - 1), np.nan)
    for part in batches(len(y), len(known)):
        verdict, rows = predict(X[part], True), np.flatnonzero(np.isin(y[part], known))[:, None]
        own, values = known.searchsorted(y[part][rows[:, 0]]), np.asarray(verdict.pair_values)
        winners[part] = known[verdict.winners]
        margins[part][rows, columns[own]] = values[rows, machines[own]] * signs[own]
    return winners, margins


def calibrate(y: Indices, held_out: Floats, own_margins: Floats, weights: Floats) -> tuple[Sigmoids, Mask]:
    """The sigmoids, and the classes that had no held-out margin at all.

    Where a class has none against a rival, its `own_margins` under the final model stand in.
    """
    n_classes = held_out.shape[1] + 1
    known = np.isfinite(held_out) & (weights > 0)[:, None]
    covered = np.array([known[y == own].any(axis=0) for own in range(n_classes)])
    return fit_sigmoids(y, np.where(covered[y], held_out, own_margins), weights), ~covered.any(axis=1)
