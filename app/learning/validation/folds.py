"""Folds, stratified if there are classes, each prepared on its own training rows."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from svmd.app.data.features.examples import Examples
from svmd.app.data.features.preparation import fit_preparation
from svmd.app.errors import ProblemError
from svmd.app.learning.options import Scale
from svmd.solver.matrices import Indices, Matrix
from svmd.solver.probability.calibration import FOLDS, count_folds


@dataclass(frozen=True)
class Fold:
    """A class of one row is missing from one fold's training rows, so each fold renumbers `y`."""

    rows: Indices
    X: Matrix
    y: NDArray[Any]
    classes: Indices  # for each class of `y`, its number in the whole data
    held_rows: Indices
    held_X: Matrix


def default_folds(examples: Examples) -> int:
    """For tuning, calibration and intervals: five, or as many as the rows allow. 0 if none is possible."""
    counted = examples.strata[examples.sample_weights > 0]
    if examples.classes:
        return count_folds(counted)
    return min(FOLDS, len(counted)) if len(counted) > 1 else 0


def check_folds(folds: int | None, examples: Examples, field: str = "folds") -> None:
    """`field` is the option that asked for cross-validation."""
    if folds is None:
        return
    if not default_folds(examples):
        needs = "two classes with at least two rows each" if examples.classes else "at least two rows"
        detail = f"Cross-validation needs {needs}. Add rows, or leave it out."
        raise ProblemError("invalid_value", detail, field=field)
    if folds > (largest := np.bincount(examples.strata[examples.sample_weights > 0]).max()):
        has = "the largest class has" if examples.classes else "there are"
        detail = f"folds is {folds}, but {has} {largest} rows. Use at most {largest} folds."
        raise ProblemError("invalid_value", detail, field="folds")


def scheme(examples: Examples) -> str:
    """How `split_rows` splits these rows, as a model's scores name it."""
    return "stratified" if examples.classes else "shuffled"


def split_rows(examples: Examples, folds: int, seed: int) -> list[tuple[Indices, Indices]]:
    """The training rows and held-out rows of each fold. A row of weight 0 is in neither."""
    from sklearn.model_selection import KFold, StratifiedKFold  # slow to import, and most jobs do without

    rows = np.flatnonzero(examples.sample_weights > 0)
    kind = StratifiedKFold if examples.classes else KFold
    splitter = kind(folds, shuffle=True, random_state=seed % (1 << 32))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class|The number of unique classes")
        return [(rows[kept], rows[held]) for kept, held in splitter.split(rows, examples.strata[rows])]


def prepare_fold(examples: Examples, rows: Indices, held_rows: Indices, scale: Scale, max_cells: int) -> Fold:
    training = examples.take(rows)
    preparation = fit_preparation(training, scale, max_cells)
    classes, y = np.unique(training.strata, return_inverse=True)
    X, held_X = preparation.transform(training), preparation.transform(examples.take(held_rows))
    return Fold(rows, X, y if examples.classes else training.y, classes, held_rows, held_X)
