"""Checks a request in full before anything of it is stored."""

import numpy as np

from app.algorithms.registry import ALGORITHMS
from app.errors import ProblemError
from app.tables.labels import number_classes
from app.tables.matrix import check_length, name_features, read_matrix
from app.tables.weights import check_every_class_counts, weigh_classes
from app.training.input import TrainingInput
from app.training.schemas import TrainOptions, TrainRequest


def accept(request: TrainRequest, max_classes: int) -> TrainingInput:
    options = {name: getattr(request, name) for name in TrainOptions.model_fields}
    for name, reason in ALGORITHMS[request.algorithm].idle_options(options).items():
        # Generated clients send every default, so only another value shows a misunderstanding.
        if getattr(request, name) != TrainRequest.model_fields[name].default:
            detail = f"{name} does not apply: {reason}. Leave it out."
            raise ProblemError("option_does_not_apply", detail, field=name)

    X = read_matrix(request.X)
    features = name_features(request.feature_names, X.shape[1])
    check_length("y", len(request.y), len(X))
    classes, y = number_classes(request.y, max_classes)

    sample_weights = np.ones(len(X)) if request.sample_weight is None else np.array(request.sample_weight)
    check_length("sample_weight", len(sample_weights), len(X))
    check_every_class_counts("sample_weight", np.bincount(y, sample_weights) > 0, classes)
    class_weights = weigh_classes(request.class_weight, classes, y)
    check_every_class_counts("class_weight", class_weights > 0, classes)
    return TrainingInput(options, features, classes, X, y, sample_weights, class_weights)
