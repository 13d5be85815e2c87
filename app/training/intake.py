"""Checks a training request and reads its rows, before the job is stored."""

from typing import cast

from sqlalchemy import Engine

from svmd.app.data.tables.weights import check_class_weights, weigh_classes
from svmd.app.datasets.sources.rows import read_examples
from svmd.app.http.validation import refuse_given
from svmd.app.learning.algorithms.registry import ALGORITHMS, unused_options
from svmd.app.learning.options import Options, pick
from svmd.app.learning.tuning.checks import check_grid_size, unused_tuning_options
from svmd.app.learning.validation.folds import check_folds, default_folds
from svmd.app.settings import Settings
from svmd.app.training.input import TrainingInput
from svmd.app.training.schemas import TrainFileRequest, TrainOptions, TrainRequest


def accept(request: TrainRequest | TrainFileRequest, engine: Engine, settings: Settings) -> TrainingInput:
    options = cast(Options, pick(dict(request), TrainOptions.model_fields))
    algorithm = ALGORITHMS[request.algorithm]
    for name, reason in (unused_options(options) | unused_tuning_options(algorithm, options)).items():
        refuse_given(request, [name, "weight_column"] if name == "sample_weight" else [name], reason)
    if request.tune:
        check_grid_size(algorithm, options, settings.max_grid_cells)

    examples = read_examples(request, request, engine, settings)
    class_weights = weigh_classes(request.class_weight, examples.classes, examples.y)
    check_class_weights("class_weight", class_weights > 0, examples.classes)
    if request.tune:
        folds = request.folds or default_folds(examples)
        options |= {"folds": folds, "max_grid_cells": settings.max_grid_cells}
    check_folds(options["folds"], examples, "folds" if request.folds else "tune")
    return TrainingInput(options, examples, class_weights, settings.max_prepared_cells)
