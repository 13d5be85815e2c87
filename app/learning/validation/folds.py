"""Folds that keep to the rows' groups, times or classes, each prepared on its own training rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from svmd.app.data.features.examples import Examples
from svmd.app.data.features.preparation import fit_preparation
from svmd.app.extras import SKLEARN_IMPORT
from svmd.app.learning.options import Scale
from svmd.app.learning.validation.splits import NEVER, Splits
from svmd.solver.matrices import Indices, Mask, Matrix
from svmd.solver.probability.calibration import FOLDS, count_folds

MAX_FOLDS = 1000


@dataclass(frozen=True)
class Fold:
    """A class may be missing from a fold's training rows, so each fold renumbers `y`."""

    rows: Indices
    X: Matrix
    y: NDArray[Any]
    classes: Indices  # for each class of `y`, its number in the whole data
    held_rows: Indices
    held_X: Matrix


def scheme(examples: Examples) -> str:
    """How `split_rows` splits these rows, as a model's scores name it."""
    if examples.fold_keys:
        return examples.fold_keys.scheme
    return "stratified" if examples.classes else "shuffled"


def most_folds(examples: Examples) -> int:
    """One for each row, group or given fold, or for each time but the earliest."""
    keys, counted = examples.fold_keys, examples.sample_weights > 0
    return len(np.unique(keys.keys[counted])) - (keys.scheme == "time") if keys else int(counted.sum())


def default_folds(examples: Examples) -> int:
    """Five, or as many as the rows allow, or all that the user gave. 0 if none is possible."""
    if scheme(examples) == "stratified":
        return count_folds(examples.y[examples.sample_weights > 0])
    if (most := most_folds(examples)) < 2:
        return 0
    return most if scheme(examples) == "given" else min(FOLDS, most)


def split_rows(examples: Examples, folds: int, seed: int) -> Splits:
    """At most `folds` folds, and none that has too little to learn from. A row of weight 0 is in none."""
    with SKLEARN_IMPORT:
        from svmd.app.learning.validation import splitters  # slow to import, and most jobs do without

    rows, keys, seed = np.flatnonzero(examples.sample_weights > 0), examples.fold_keys, seed % (1 << 32)
    strata, most = examples.strata[rows], most_folds(examples)
    folds = most if scheme(examples) == "given" else min(folds, most)
    learnt_from: Indices = np.zeros(len(rows), np.intp)
    if folds < (1 if scheme(examples) == "time" else 2):
        folds, held_in = 0, np.full(len(rows), NEVER)
    elif keys is None and examples.classes:
        held_in = splitters.stratified_folds(strata, folds, seed)
    elif keys is None:
        held_in = splitters.shuffled_folds(len(rows), folds, seed)
    elif keys.scheme == "time":
        held_in, learnt_from = splitters.time_folds(keys.keys[rows], folds, keys.gap)
    else:
        held_in = np.unique(keys.keys[rows], return_inverse=True)[1]
        if keys.scheme == "grouped":
            held_in = splitters.grouped_folds(held_in, strata, folds, seed)
    return Splits(rows, strata, held_in, learnt_from, folds, strata_needed=2 if examples.classes else 1)


def last_fold(examples: Examples, rows: Indices, seed: int) -> tuple[Mask, Mask]:
    """Which of `rows` the last of their five folds learns from, and holds out. In time, the latest."""
    splits = split_rows(replace(examples, rows=[]).take(rows), FOLDS, seed)
    kept, held = np.zeros((2, len(rows)), bool)
    if len(splits):
        kept_rows, held_rows = splits[len(splits) - 1]
        kept[kept_rows] = held[held_rows] = True
    return kept, held


def prepare_fold(examples: Examples, rows: Indices, held_rows: Indices, scale: Scale, max_cells: int) -> Fold:
    training = examples.take(rows)
    preparation = fit_preparation(training, scale, max_cells)
    classes, y = np.unique(training.strata, return_inverse=True)
    X, held_X = preparation.transform(training), preparation.transform(examples.take(held_rows))
    return Fold(rows, X, y if examples.classes else training.y, classes, held_rows, held_X)
