"""Checks a training request and reads its rows, before the job is stored."""

from dataclasses import replace
from typing import cast

import numpy as np
from sqlalchemy import Engine

from svmd.app.data.features.examples import Examples
from svmd.app.data.features.preparation import resolve_scale
from svmd.app.data.tables.weights import check_class_weights, weigh_classes
from svmd.app.datasets.sources.rows import examples_from_rows, read_training_rows
from svmd.app.errors import ProblemError, errors_under
from svmd.app.http.validation import refuse_given
from svmd.app.learning.algorithms.landmarks import check_landmarks
from svmd.app.learning.options import Options, override, pick
from svmd.app.learning.tasks.registry import TASKS, unused_options
from svmd.app.learning.tuning.checks import check_grid_size, check_metric, unused_tuning_options
from svmd.app.learning.validation.fold_checks import check_folds, check_outer_folds
from svmd.app.models import store as models
from svmd.app.models.request import options_of
from svmd.app.models.schemas import Model
from svmd.app.settings import Settings
from svmd.app.training.inheritance import BINDING, Inheritance, Request
from svmd.app.training.input import TrainingInput
from svmd.app.training.schemas import TrainOptions, TrainRequest
from svmd.solver.matrices import Floats


def accept(
    request: Request, engine: Engine | None, settings: Settings, parent: Model | None = None
) -> TrainingInput:
    """The input for `train_model`.

    Without an engine the request cannot name a dataset, and `parent` is the model that its `like` names.
    """
    parent = parent or _find_parent(request.like, engine)
    inheritance = Inheritance(request, parent)
    inheritance.attempt(lambda: _check_options(request, settings))
    examples = _read_examples(request, inheritance, engine, settings)
    inheritance.keep_scale(examples)
    data = inheritance.attempt(lambda: _checked_input(request, examples, settings), BINDING)
    warnings = inheritance.warnings(examples) + data.examples.warnings
    return replace(
        data,
        examples=replace(data.examples, warnings=warnings),
        dataset_ids=(request.datasets or None) if isinstance(request, TrainRequest) else None,
        like=parent.id if parent else None,
    )


def _find_parent(like: str | None, engine: Engine | None) -> Model | None:
    if like is None:
        return None
    if engine is None:
        raise ProblemError(
            "option_does_not_apply", "like names a model, and there is no server.", field="like"
        )
    with engine.connect() as connection, errors_under("like"):
        return models.get(connection, like)


def _options(request: Request) -> Options:
    """As the request now stands: `Inheritance` changes it until the rows have been checked."""
    options = cast(Options, pick(dict(request), TrainOptions.model_fields))
    return override(options, TASKS[request.task].defaults(options))


def _check_options(request: Request, settings: Settings) -> None:
    task, options = TASKS[request.task], _options(request)
    _refuse(request, unused_options(options))
    learner = task.learners[request.algorithm]
    _refuse(request, unused_tuning_options(learner, options))
    if request.tune:
        check_metric(task, options["metric"])
        check_grid_size(learner, options, settings.max_grid_cells)


def _read_examples(
    request: Request, inheritance: Inheritance, engine: Engine | None, settings: Settings
) -> Examples:
    arguments = request, request, TASKS[request.task].target_reader(settings.max_classes), engine, settings
    rows = inheritance.attempt(lambda: read_training_rows(*arguments, inheritance.column_use()), BINDING)
    optional = inheritance.fit_to(rows)
    return inheritance.attempt(lambda: examples_from_rows(rows, *arguments, optional), BINDING)


def _checked_input(request: Request, examples: Examples, settings: Settings) -> TrainingInput:
    task, options = TASKS[request.task], _options(request)
    examples = task.apply_options(options, examples)
    options["scale"] = resolve_scale(examples, request.scale)
    class_weights: Floats = np.ones(1)
    if examples.classes:
        class_weights = weigh_classes(request.class_weight, examples.classes, examples.y)
        check_class_weights("class_weight", class_weights > 0, examples.classes)
    if request.tune:
        options["max_grid_cells"] = settings.max_grid_cells
    if options["folds"] or request.tune or examples.fold_keys:
        field = "folds" if options["folds"] else "tune"
        folds, warnings = check_folds(options["folds"], examples, request.seed, field)
        if request.outer_folds:  # the warnings are about the folds that are scored
            warnings = check_outer_folds(request.outer_folds, folds, examples, request.seed)
        options["folds"], examples = folds, replace(examples, warnings=examples.warnings + warnings)
    n_rows = int(np.count_nonzero(examples.sample_weights))
    options["landmarks"], warnings = check_landmarks(request.landmarks, n_rows, len(examples.classes))
    examples = replace(examples, warnings=examples.warnings + warnings)
    data = TrainingInput(options, examples, class_weights, settings.max_prepared_cells, options_of(request))
    task.check_rows(options, examples, data.weights)
    return data


def _refuse(request: Request, unused: dict[str, str]) -> None:
    for name, reason in unused.items():
        refuse_given(request, [name, "weight_column"] if name == "sample_weight" else [name], reason)
