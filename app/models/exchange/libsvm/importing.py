"""A LIBSVM model file, with or without its range file, as the summary and bundles of a stored model."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from svmd.app.data.features.imported import ImportedPreparation
from svmd.app.data.features.libsvm import MAX_CONTIGUOUS_FEATURES, select_features
from svmd.app.data.features.numbers import NumericEncoder
from svmd.app.db.bundles import Bundle
from svmd.app.errors import Notice, ProblemError
from svmd.app.learning.algorithms.svm_format import pack_model
from svmd.app.learning.algorithms.svm_imported import CLASS_ORDER, machines_in_order
from svmd.app.learning.calibration.calibrated import Calibration
from svmd.app.models.exchange.errors import ByteBudget, invalid_file, require
from svmd.app.models.exchange.libsvm.model_file import ModelFile, coefficient_positions
from svmd.app.models.exchange.libsvm.range_file import FIELD, Ranges
from svmd.app.models.format import Part, predictor_parts, sample_part
from svmd.app.models.schemas import ModelSummary, Parameters
from svmd.app.settings import Settings
from svmd.solver.errors import KernelOverflowError
from svmd.solver.kernels.functions import Linear
from svmd.solver.kernels.points import SPARSE_DENSITY, median_centre
from svmd.solver.matrices import Floats, Indices, Matrix
from svmd.solver.model import SvmModel
from svmd.solver.one_vs_one import machines_by_class, row_batches
from svmd.solver.probability.platt import Sigmoids
from svmd.solver.svm.methods import weights_are_explicit
from svmd.solver.svm.predict import Predictor

# Multiply-adds; ‖w‖ needs the kernel of every two vectors, and is skipped above this.
NORM_WORK = 100_000_000_000
VOTE_WORK = 100  # the cost of one machine's vote, in multiply-adds
NO_NORMS = Notice(
    code="no_weight_norms",
    message="The model has too many support vectors to measure ‖w‖, so its margins and distances are null.",
)


def convert(
    file: ModelFile, ranges: Ranges | None, n_features: int | None, settings: Settings
) -> tuple[ModelSummary, dict[Part, Bundle]]:
    numbers = _feature_numbers(file, ranges, n_features)
    vectors = select_features(file.vectors, numbers)
    preparation = _preparation(file, vectors, numbers, ranges, settings)
    if not preparation.sparse:
        ByteBudget(settings.max_expanded_bytes).reserve(8 * vectors.shape[0] * len(numbers))
    order = np.argsort(np.argsort(file.labels))
    svm = _model(file, vectors if preparation.sparse else vectors.toarray(), order)
    norms = _weight_norms(svm) if svm.kernel.definite else svm.weight_norms
    predictor = pack_model(svm if norms is None else replace(svm, weight_norms=norms))
    parts: dict[Part, Bundle] = {
        "preparation": preparation.to_bundle(),
        **predictor_parts(Bundle(predictor.facts | {CLASS_ORDER: order.tolist()}, predictor.arrays)),
        "diagnostics": Bundle({"findings": []}, {"y": svm.support_classes}),
        "sample": sample_part(svm.support_vectors, svm.support_classes, seed=0),
    }
    if file.sigmoids:
        parts["calibration"] = _calibration(*file.sigmoids, order).to_bundle()
    return _summary(file, preparation, [NO_NORMS] * (norms is None)), parts


def _feature_numbers(file: ModelFile, ranges: Ranges | None, n_features: int | None) -> Indices:
    """Every number up to the highest or, if that is too many, only those that occur."""
    named = np.unique(file.vectors.indices).astype(np.intp)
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


def _model(file: ModelFile, vectors: Matrix, order: Indices) -> SvmModel:
    (machines, signs), (n, width) = machines_in_order(order), vectors.shape
    columns, coefficient_signs = coefficient_positions(order, file.counts)
    alphas, intercepts = np.empty_like(file.coefficients), np.empty_like(file.rho)
    alphas[np.arange(n)[:, None], columns] = file.coefficients * coefficient_signs + 0.0
    intercepts[machines] = signs * file.rho + 0.0
    classes, weights = order.repeat(file.counts), None
    if isinstance(file.kernel, Linear) and weights_are_explicit(vectors, len(machines)):
        weights = np.zeros((len(machines), width))
        for own, (own_machines, sides) in enumerate(zip(*machines_by_class(len(order)), strict=True)):
            weights[own_machines] += (alphas[classes == own] * sides).T @ vectors[classes == own]
    return SvmModel(
        kernel=file.kernel,
        n_classes=len(order),
        centre=median_centre(vectors) if file.kernel.stationary else np.zeros(width),
        support_vectors=vectors,
        support_rows=np.arange(n),
        support_classes=classes,
        alphas=alphas,
        intercepts=intercepts,
        weight_norms=np.full(len(machines), np.nan),
        linear_weights=weights,
    )


@np.errstate(over="ignore", invalid="ignore")
def _weight_norms(svm: SvmModel) -> Floats | None:
    """‖w‖² = Σ yα·(f(x) − b) over the support vectors. None if that would take long."""
    if svm.linear_weights is not None:
        return np.asarray(np.linalg.norm(svm.linear_weights, axis=1))
    squares, n = np.zeros(len(svm.intercepts)), len(svm.alphas)
    predictor = Predictor(replace(svm, intercepts=np.zeros_like(squares)))
    if n * (predictor.cost_per_row + VOTE_WORK * len(squares)) > NORM_WORK:
        return None
    machines, signs = machines_by_class(svm.n_classes)
    for part in row_batches(n, svm.n_classes):
        try:
            values = predictor.predict(svm.support_vectors[part], keep_pairs=True).kept_values
        except KernelOverflowError:
            raise invalid_file("its kernel overflows on its own support vectors") from None
        own = svm.support_classes[part]
        terms = svm.alphas[part] * signs[own] * np.take_along_axis(values, machines[own], axis=1)
        squares += np.bincount(machines[own].ravel(), terms.ravel(), len(squares))
    return np.asarray(np.sqrt(squares.clip(min=0)))


def _calibration(A: Floats, B: Floats, order: Indices) -> Calibration:
    machines, signs = machines_in_order(order)
    slopes, offsets = np.empty((2, len(machines)))
    slopes[machines], offsets[machines] = -A, signs * B
    return Calibration(Sigmoids(len(order), slopes, offsets, flat=slopes <= 0), class_weighted=False)


def _summary(file: ModelFile, preparation: ImportedPreparation, warnings: list[Notice]) -> ModelSummary:
    kernel = file.kernel
    return ModelSummary(
        task="classification",
        algorithm="svm",
        classes=sorted(file.labels),
        target=None,
        features=preparation.columns,
        columns=None,
        parameters=Parameters(
            kernel=kernel.name,
            **{name: getattr(kernel, name) for name in kernel.parameters},
            scale=preparation.scale,
            probability=file.sigmoids is not None,
        ),
        n_rows=None,
        n_support=file.vectors.shape[0],
        training_accuracy=None,
        converged=None,
        fit_seconds=None,
        validation=None,
        data_hash=None,
        warnings=warnings,
    )
