"""Checks the values in a model's summary. Pydantic has already checked the types."""

import math
from itertools import pairwise
from typing import Any, get_args

from svmd.app.data.tables.labels import check_types
from svmd.app.errors import ProblemError, quote
from svmd.app.learning.decisions.choosing import RATES
from svmd.app.learning.tasks.classification import Classification
from svmd.app.learning.tasks.interface import AnyTask
from svmd.app.learning.tasks.registry import TASKS
from svmd.app.learning.tuning.schemas import Tuning
from svmd.app.learning.validation.scores import ModelScores, Validation
from svmd.app.models.exchange.errors import check_class_count, invalid_file, require
from svmd.app.models.schemas import ModelSummary, Parameters
from svmd.app.settings import Settings
from svmd.solver.placement import ComputedOn

LABEL_FIELDS = ("classes", "label", "positive_class")  # their integers may be of any size
MAX_GRID_CELLS = 250_000  # in the report's table of C against gamma
SCORE_RANGES = {"r2": (-math.inf, 1), "rmse": (0, math.inf), "mae": (0, math.inf)}  # any other is a share


def check_summary(model: ModelSummary, settings: Settings) -> None:
    require(model.task in TASKS, f"this svmd does not know the task {quote(model.task)}")
    task = TASKS[model.task]
    known = model.algorithm in task.learners
    require(known, f"this svmd does not know the algorithm {quote(model.algorithm)} for {task.name}")
    if isinstance(task, Classification):
        _check_classes(model.classes or [], settings)
    else:
        of_classes = (model.classes, model.validation, model.training_accuracy)
        require(all(each is None for each in of_classes), f"its task is {task.name}, yet it tells of classes")
    require((model.parameters.tol or 0) >= 0, "tol is negative")
    _check_parameters(model.parameters, task, model.algorithm)
    _check_landmarks(model)
    require(
        model.computed_on in (None, *get_args(ComputedOn)), "computed_on is no place that this svmd knows"
    )
    _check_numbers(model.model_dump(exclude={"features", "request"}), "summary")
    require(_is_share(model.training_accuracy), "training_accuracy is not from 0 to 1")
    require(model.n_rows or model.training_accuracy is None, "it has a training_accuracy, but no n_rows")
    names = [column.name for column in model.columns or []]
    require(model.target is None or model.target in names, "its target is none of its columns")
    if model.validation:
        _check_validation(model.validation, model)
    if model.scores:
        _check_scores(model.scores, task, model)
    if model.tuning:
        _check_tuning(model.tuning, task)


def _check_parameters(parameters: Parameters, task: AnyTask, algorithm: str) -> None:
    require(parameters.folds is None or parameters.folds > 0, "folds is not positive")
    taken = {*task.options, *task.learners[algorithm].options}
    for name in ("probability", "class_weight", "coverage", "nu", "epsilon", "landmarks"):
        require(name in taken or not getattr(parameters, name), f"{algorithm} has no {name} for {task.name}")
    require(parameters.nu is None or 0 < parameters.nu <= 1, "nu is not above 0 and at most 1")
    require(parameters.coverage is None or 0 < parameters.coverage < 1, "coverage is not between 0 and 1")


def _check_landmarks(model: ModelSummary) -> None:
    if (parameters := model.parameters).landmarks is not None:
        require(parameters.landmarks > 0, "a model with landmarks has one at least")
        require(
            not (parameters.nu or parameters.hard_margin), "landmarks go with neither nu nor a hard margin"
        )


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


def _check_scores(scores: ModelScores, task: AnyTask, model: ModelSummary) -> None:
    require(0 < scores.folds <= scores.n_rows <= (model.n_rows or 0), "its scores are of other rows")
    for name, score in (*scores.metrics.items(), *scores.baseline.items()):
        known = (
            name in task.metrics
            or (name in RATES and model.classes)
            or (name == "coverage" and model.parameters.coverage)
        )
        require(known, f"its scores have {quote(name)}, which is no metric of such a model")
        require(_is_score(name, score), f"its {name} is out of range")


def _check_tuning(tuning: Tuning, task: AnyTask) -> None:
    is_tunable = "tune" in task.options and tuning.metric in task.metrics
    require(is_tunable, f"{task.name} cannot be tuned for {quote(tuning.metric)}")
    cells = tuning.cells
    grid_cells = len({cell.C for cell in cells}) * len({cell.gamma for cell in cells})
    require(0 < grid_cells <= MAX_GRID_CELLS, "its tuning has no cells, or too many")
    valid = all(_is_score(tuning.metric, cell.score) for cell in (tuning.best, *cells))
    require(valid, "a score of its tuning is out of range")


def _is_score(metric: str, value: float | None) -> bool:
    if value is None or metric not in SCORE_RANGES:
        return _is_share(value)
    low, high = SCORE_RANGES[metric]
    return low <= value <= high


def _is_share(value: float | None) -> bool:
    return value is None or 0 <= value <= 1 + 1e-9  # a mean may be rounded up
