"""Checks a request to compare and reads its rows, before the job is stored."""

from dataclasses import replace
from typing import cast, get_args

from scipy.sparse import issparse
from sqlalchemy import Engine

from svmd.app.data.features.targets import Classes
from svmd.app.datasets.sources.rows import read_examples
from svmd.app.errors import ProblemError
from svmd.app.learning.decisions.request import with_positive_class
from svmd.app.learning.options import Options, override
from svmd.app.learning.tasks.classification import Classification
from svmd.app.learning.validation.fold_checks import check_folds
from svmd.app.models.request import ROW_FIELDS
from svmd.app.settings import Settings
from svmd.app.training.comparison.input import ComparisonInput
from svmd.app.training.comparison.schemas import (
    CompareFileRequest,
    CompareOptions,
    CompareRequest,
    FamilyName,
)
from svmd.app.training.schemas import TrainOptions
from svmd.solver.probability.calibration import FOLDS


def accept(
    request: CompareRequest | CompareFileRequest, engine: Engine, settings: Settings
) -> ComparisonInput:
    if request.task != Classification.name:
        detail = f"Only classifiers are compared. Send task={request.task} to /train, with folds for a score."
        raise ProblemError("wrong_task", detail, field="task")
    examples = read_examples(request, request, Classes(settings.max_classes), engine, settings)
    defaults = cast(Options, dict(TrainOptions()))
    searched = {"tune": True, "metric": request.metric, "positive_class": request.positive_class}
    examples = with_positive_class(override(defaults, searched), examples)
    # Generated clients send the default, so it counts as not given where groups or times limit the folds.
    asked = None if examples.fold_keys and request.folds == FOLDS else request.folds
    folds, warnings = check_folds(asked, examples, request.seed)
    scale = request.scale
    if scale == "auto":  # unlike /train, X is scaled too: raw units would favour the trees
        scale = "none" if issparse(examples.rows) else "standard"
    return ComparisonInput(
        examples=replace(examples, warnings=examples.warnings + warnings),
        families=list(request.families or get_args(FamilyName)),
        folds=folds,
        metric=request.metric,
        scale=scale,
        seed=request.seed,
        time_limit=request.time_limit,
        max_prepared_cells=settings.max_prepared_cells,
        train_defaults=defaults,
        source_fields=request.model_dump(
            exclude=ROW_FIELDS | set(CompareOptions.model_fields) - {"positive_class"}, exclude_defaults=True
        ),
    )
