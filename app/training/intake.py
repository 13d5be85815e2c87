"""Checks a training request and reads its rows, before the job is stored."""

from dataclasses import replace
from typing import cast

import numpy as np
from sqlalchemy import Engine

from svmd.app.data.features.preparation import resolve_scale
from svmd.app.data.tables.weights import check_class_weights, weigh_classes
from svmd.app.datasets.sources.rows import read_examples
from svmd.app.http.validation import refuse_given
from svmd.app.learning.algorithms.landmarks import check_landmarks
from svmd.app.learning.options import Options, override, pick
from svmd.app.learning.tasks.registry import TASKS, unused_options
from svmd.app.learning.tuning.checks import check_grid_size, check_metric, unused_tuning_options
from svmd.app.learning.validation.fold_checks import check_folds, check_outer_folds
from svmd.app.models.request import options_of
from svmd.app.settings import Settings
from svmd.app.training.input import TrainingInput
from svmd.app.training.schemas import TrainFileRequest, TrainOptions, TrainRequest
from svmd.solver.matrices import Floats


def accept(
    request: TrainRequest | TrainFileRequest, engine: Engine | None, settings: Settings
) -> TrainingInput:
    """Without a database, the request cannot name a dataset, and the result is for `train_model`."""
    task, options = TASKS[request.task], cast(Options, pick(dict(request), TrainOptions.model_fields))
    options = override(options, task.defaults(options))
    _refuse(request, unused_options(options))
    learner = task.learners[request.algorithm]
    _refuse(request, unused_tuning_options(learner, options))
    if request.tune:
        check_metric(task, options["metric"])
        check_grid_size(learner, options, settings.max_grid_cells)

    examples = read_examples(request, request, task.target_reader(settings.max_classes), engine, settings)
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


def _refuse(request: TrainRequest | TrainFileRequest, unused: dict[str, str]) -> None:
    for name, reason in unused.items():
        refuse_given(request, [name, "weight_column"] if name == "sample_weight" else [name], reason)
