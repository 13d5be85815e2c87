"""Checks the values in a model's summary. Pydantic has already checked the types."""

import math
from itertools import pairwise
from typing import Any

from svmd.app.data.tables.labels import check_types
from svmd.app.errors import ProblemError, quote
from svmd.app.learning.algorithms.registry import ALGORITHMS
from svmd.app.learning.tuning.schemas import Tuning
from svmd.app.learning.validation.scores import Validation
from svmd.app.models.exchange.errors import check_class_count, invalid_file, require
from svmd.app.models.schemas import ModelSummary
from svmd.app.settings import Settings

LABEL_FIELDS = ("classes", "label")  # their integers may be of any size
MAX_GRID_CELLS = 250_000  # in the report's table of C against gamma


def check_summary(model: ModelSummary, settings: Settings) -> None:
    require(model.task == "classification", f"this svmd does not know the task {quote(model.task)}")
    require(model.algorithm in ALGORITHMS, f"this svmd does not know the algorithm {quote(model.algorithm)}")
    _check_classes(model.classes or [], settings)
    _check_numbers(model.model_dump(exclude={"features"}), "summary")
    require(_is_share(model.training_accuracy), "training_accuracy is not from 0 to 1")
    names = [column.name for column in model.columns or []]
    require(model.target is None or model.target in names, "its target is none of its columns")
    if model.validation:
        _check_validation(model.validation, model)
    if model.tuning:
        _check_tuning(model.tuning)


def _check_classes(classes: list[Any], settings: Settings) -> None:
    require(len(classes) >= 2, "it has fewer than two classes")
    check_class_count(len(classes), settings)
    try:
        check_types(classes)
    except ProblemError:
        reason = "its classes are not all short strings, all finite numbers or all booleans"
        raise invalid_file(reason) from None
    require(all(first < second for first, second in pairwise(classes)), "its classes are not sorted")


def _check_numbers(value: Any, key: str) -> None:
    if isinstance(value, dict):
        for name, child in value.items():
            _check_numbers(None if name in LABEL_FIELDS else child, name)
    elif isinstance(value, list):
        for child in value:
            _check_numbers(child, key)
    elif isinstance(value, int | float):
        valid = 0 <= value < 1 << 63 if isinstance(value, int) else math.isfinite(value)
        require(valid, f"{quote(key)} is out of range")


def _check_validation(scores: Validation, model: ModelSummary) -> None:
    counts, classes = scores.confusion_matrix, model.classes or []
    require([each.label for each in scores.per_class] == classes, "its validation is of other classes")
    require({len(counts), *map(len, counts)} == {len(classes)}, "its confusion matrix is of the wrong shape")
    require(sum(map(sum, counts)) <= (model.n_rows or 0), "its confusion matrix has too many rows")
    shares = [scores.accuracy, scores.balanced_accuracy, scores.baseline_accuracy, *scores.fold_accuracies]
    shares += [share or 0 for each in scores.per_class for share in (each.recall, each.precision)]
    require(all(map(_is_share, shares)), "a score of its validation is not from 0 to 1")


def _check_tuning(tuning: Tuning) -> None:
    cells = tuning.cells
    grid_cells = len({cell.C for cell in cells}) * len({cell.gamma for cell in cells})
    require(0 < grid_cells <= MAX_GRID_CELLS, "its tuning has no cells, or too many")
    scores = [cell.score for cell in (tuning.best, *cells)]
    require(all(map(_is_share, scores)), "a score of its tuning is not from 0 to 1")


def _is_share(value: float | None) -> bool:
    return value is None or 0 <= value <= 1 + 1e-9  # a mean may be rounded up
