"""A LIBSVM model file, with or without its range file, as the summary and bundles of a stored model."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from svmd.app.data.features.imported import ImportedPreparation
from svmd.app.data.features.libsvm import MAX_CONTIGUOUS_FEATURES, select_features
from svmd.app.data.features.matrix import MatrixPreparation
from svmd.app.data.features.numbers import NumericEncoder
from svmd.app.data.tables.labels import Label
from svmd.app.db.bundles import Bundle
from svmd.app.errors import Notice, ProblemError
from svmd.app.models.exchange.errors import ByteBudget, invalid_file, require
from svmd.app.models.exchange.libsvm.model_file import SVM_TYPES, ModelFile
from svmd.app.models.exchange.libsvm.predictors import Converted, convert_classifier, convert_one_machine
from svmd.app.models.exchange.libsvm.range_file import FIELD, Ranges
from svmd.app.models.format import Part, predictor_parts, sample_part
from svmd.app.models.schemas import ModelSummary, Parameters
from svmd.app.settings import Settings
from svmd.solver.kernels.points import SPARSE_DENSITY
from svmd.solver.matrices import Indices, Matrix
from svmd.solver.model import KernelModel


def convert(
    file: ModelFile, ranges: Ranges | None, n_features: int | None, settings: Settings
) -> tuple[ModelSummary, dict[Part, Bundle]]:
    target = ranges.target if ranges else None
    if target and SVM_TYPES[file.svm_type] != "regression":
        raise invalid_file(
            f"it scales the labels too, and a model of {file.svm_type} is no regression", FIELD
        )
    numbers = _feature_numbers(file, ranges, n_features)
    vectors = select_features(file.vectors, numbers)
    preparation = _preparation(file, vectors, numbers, ranges, settings)
    if not preparation.sparse:
        ByteBudget(settings.max_expanded_bytes).reserve(8 * vectors.shape[0] * len(numbers))
        vectors = vectors.toarray()
    if file.classes:
        converted = convert_classifier(file, file.classes, vectors)
    else:
        converted = convert_one_machine(file, vectors, target)
    classes = sorted(file.classes.labels) if file.classes else None
    warnings = list(_warnings(file, converted.model))
    return imported_model(SVM_TYPES[file.svm_type], classes, preparation, converted, vectors, warnings)


def imported_model(
    task: str,
    classes: list[Label] | None,
    preparation: MatrixPreparation,
    converted: Converted,
    rows: Matrix,
    warnings: list[Notice],
) -> tuple[ModelSummary, dict[Part, Bundle]]:
    """The prepared `rows`, which are the support vectors if there are any, stand for the training rows."""
    parts: dict[Part, Bundle] = {
        "preparation": preparation.to_bundle(),
        **predictor_parts(converted.predictor),
        "diagnostics": Bundle({"findings": []}, {"y": converted.y}),
        "sample": sample_part(rows, converted.y, seed=0),
    }
    if converted.calibration:
        parts["calibration"] = converted.calibration.to_bundle()
    return _summary(task, classes, preparation, converted, warnings), parts


def _feature_numbers(file: ModelFile, ranges: Ranges | None, n_features: int | None) -> Indices:
    """Every number up to the highest or, if that is too many, only those that occur."""
    named = np.unique(file.vectors.indices).astype(np.intp)
    require(file.vectors.shape[0], "it has no support vectors, so it gives every row the same answer")
    require(len(named), "no support vector has a feature")
    if ranges is not None:
        if len(lacking := np.setdiff1d(file.vectors.indices[file.vectors.data != 0], ranges.numbers)):
            raise invalid_file(f"it lacks feature {lacking[0]}, so it is not this model's", FIELD)
        named = np.union1d(named, ranges.numbers)
    first, last = min(int(named[0]), 1), int(named[-1])
    if n_features is None:
        return named if last > MAX_CONTIGUOUS_FEATURES else np.arange(first, last + 1)
    if first + n_features <= last:
        detail = f"n_features is {n_features}, but the model numbers its features from {first} to {last}."
        raise ProblemError("invalid_value", detail, field="n_features")
    return np.arange(first, first + n_features)


def _preparation(
    file: ModelFile, vectors: csr_array, numbers: Indices, ranges: Ranges | None, settings: Settings
) -> ImportedPreparation:
    """The training range is estimated from the support vectors, and the range file if there is one."""
    low, high = vectors.min(axis=0).toarray().ravel(), vectors.max(axis=0).toarray().ravel()
    shift, spread, dropped = np.zeros_like(low), np.ones_like(low), np.zeros(len(numbers), bool)
    if ranges is not None:
        dropped = ~np.isin(numbers, ranges.numbers)
        shift[~dropped], spread[~dropped] = ranges.shift, ranges.spread
        low, high = low * spread + shift, high * spread + shift
        low[~dropped] = np.minimum(low[~dropped], ranges.low)
        high[~dropped] = np.maximum(high[~dropped], ranges.high)
    names, fill = list(map(str, numbers.tolist())), np.zeros_like(low)
    return ImportedPreparation(
        numbers=NumericEncoder(names, "minmax" if ranges else "none", fill, shift, spread, low, high),
        sparse=bool(not shift.any() and vectors.nnz < SPARSE_DENSITY * vectors.shape[0] * len(numbers)),
        max_cells=settings.max_prepared_cells,
        dropped=dropped,
        keeps_rest=file.kernel.stationary and ranges is None,
    )


def norm_warnings(model: KernelModel) -> Iterator[Notice]:
    if model.kernel.definite and np.isnan(model.weight_norms).any():
        message = (
            "The model has too many support vectors to measure ‖w‖, so its margins and distances are null."
        )
        yield Notice(code="no_weight_norms", message=message)


def _warnings(file: ModelFile, model: KernelModel) -> Iterator[Notice]:
    yield from norm_warnings(model)
    if file.unused_keys:
        message = (
            f"svmd gives no probabilities for a model of {file.svm_type}, so it left out the file's "
            f"{' and '.join(file.unused_keys)}. The predictions are those of svm-predict without -b."
        )
        yield Notice(code="probabilities_not_imported", message=message)


def _summary(
    task: str,
    classes: list[Label] | None,
    preparation: MatrixPreparation,
    converted: Converted,
    warnings: list[Notice],
) -> ModelSummary:
    kernel = converted.model.kernel
    return ModelSummary(
        task=task,
        algorithm="svm",
        classes=classes,
        target=None,
        features=preparation.columns,
        columns=None,
        parameters=Parameters(
            kernel=kernel.name,
            **{name: getattr(kernel, name) for name in kernel.parameters},
            scale=preparation.scale,
            probability=converted.calibration is not None if classes else None,
        ),
        n_rows=None,
        n_support=len(converted.model.support_rows),
        training_accuracy=None,
        converged=None,
        fit_seconds=None,
        validation=None,
        data_hash=None,
        warnings=warnings,
    )
