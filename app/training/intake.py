"""Checks a request in full before anything of it is stored."""

from sqlalchemy import Engine

from app.algorithms.registry import idle_options
from app.http.validation import refuse_given
from app.settings import Settings
from app.sources.reading import read_examples
from app.tables.weights import check_every_class_counts, weigh_classes
from app.training.input import TrainingInput
from app.training.schemas import TrainFileRequest, TrainOptions, TrainRequest
from app.validation.folds import check_folds


def accept(request: TrainRequest | TrainFileRequest, engine: Engine, settings: Settings) -> TrainingInput:
    options = {name: getattr(request, name) for name in TrainOptions.model_fields}
    for name, reason in idle_options(options).items():
        refuse_given(request, [name, "weight_column"] if name == "sample_weight" else [name], reason)

    examples = read_examples(request, request, engine, settings)
    class_weights = weigh_classes(request.class_weight, examples.classes, examples.y)
    check_every_class_counts("class_weight", class_weights > 0, examples.classes)
    check_folds(request.folds, examples)
    return TrainingInput(options, examples, class_weights, settings.max_prepared_cells)
