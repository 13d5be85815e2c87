"""The machines of a LIBSVM model file, as a stored predictor."""

from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from svmd.app.db.bundles import Bundle
from svmd.app.learning.algorithms import expansion_format, svm_format
from svmd.app.learning.algorithms.svm_imported import CLASS_ORDER, IMPORTED, machines_in_order
from svmd.app.learning.calibration.calibrated import Calibration
from svmd.app.models.exchange.errors import invalid_file
from svmd.app.models.exchange.libsvm.model_file import Classes, ModelFile, coefficient_positions
from svmd.solver.errors import KernelOverflowError
from svmd.solver.kernels.functions import Linear
from svmd.solver.kernels.points import median_centre
from svmd.solver.matrices import Floats, Indices, Matrix, slices
from svmd.solver.model import ExpansionModel, KernelModel, SvmModel
from svmd.solver.one_vs_one import BATCH_VALUES
from svmd.solver.probability.platt import Sigmoids
from svmd.solver.svm.methods import weights_are_explicit
from svmd.solver.svm.predict import DecisionFunction

# Multiply-adds; ‖w‖ needs the kernel of every two vectors, and is skipped above this.
NORM_WORK = 100_000_000_000
MACHINE_WORK = 100  # the cost of handling one machine's value, in multiply-adds

Form = TypeVar("Form", bound=KernelModel)


class Converted(NamedTuple):
    model: KernelModel
    predictor: Bundle
    y: Indices  # each support vector's class, or zeros
    calibration: Calibration | None = None


def convert_classifier(
    file: ModelFile, classes: Classes, vectors: Matrix, w: Floats | None = None
) -> Converted:
    """`w` holds the linear machines' weights, if they are known."""
    order = np.argsort(np.argsort(classes.labels))
    machines, signs = machines_in_order(order)
    columns, coefficient_signs = coefficient_positions(order, classes.counts)
    alphas, intercepts = np.empty_like(file.coefficients), np.empty_like(file.rho)
    alphas[np.arange(len(alphas))[:, None], columns] = file.coefficients * coefficient_signs + 0.0
    intercepts[machines] = signs * file.rho + 0.0
    y, fields = order.repeat(classes.counts), _shared_fields(file, vectors, intercepts)
    model = _measured(SvmModel(**fields, n_classes=len(order), support_classes=y, alphas=alphas), w)
    predictor = expansion_format.extend(svm_format.pack_model(model), {CLASS_ORDER: order.tolist()})
    return Converted(
        model, predictor, y, _calibration(*classes.sigmoids, order) if classes.sigmoids else None
    )


def convert_one_machine(
    file: ModelFile, vectors: Matrix, target: tuple[float, float] | None, w: Floats | None = None
) -> Converted:
    """`target` is the shift and spread that svm-scale took from the target, which f gives back."""
    shift, spread = target or (0.0, 1.0)
    intercepts = shift - spread * file.rho
    if file.svm_type == "one_class":  # LIBSVM flags f ≤ 0, and svmd only f < 0
        intercepts = np.nextafter(intercepts, -np.inf)
    fields = _shared_fields(file, vectors, intercepts)
    model = _measured(ExpansionModel(**fields, betas=spread * file.coefficients), w)
    predictor = expansion_format.extend(expansion_format.pack_model(model), {IMPORTED: file.svm_type})
    return Converted(model, predictor, np.zeros(vectors.shape[0], np.intp))


def _shared_fields(file: ModelFile, vectors: Matrix, intercepts: Floats) -> dict[str, Any]:
    is_centred = file.kernel.stationary and vectors.shape[0]
    return {
        "kernel": file.kernel,
        "centre": median_centre(vectors) if is_centred else np.zeros(vectors.shape[1]),
        "support_vectors": vectors,
        "support_rows": np.arange(vectors.shape[0]),
        "intercepts": intercepts,
        "weight_norms": np.full(len(intercepts), np.nan),
        "linear_weights": None,
    }


@np.errstate(over="ignore", invalid="ignore")  # the checks of an import refuse what overflows
def _measured(model: Form, w: Floats | None) -> Form:
    """With w if the kernel is linear, and ‖w‖ if it is definite."""
    if w is not None:
        return replace(model, linear_weights=w, weight_norms=np.linalg.norm(w, axis=1))
    vectors, n_machines = model.support_vectors, len(model.intercepts)
    if isinstance(model.kernel, Linear) and weights_are_explicit(vectors, n_machines):
        (betas, groups, machines), weights = model.layout(), np.zeros((n_machines, vectors.shape[1]))
        for group, own in enumerate(machines):
            weights[own] += betas[groups == group].T @ vectors[groups == group]
        return replace(model, linear_weights=weights, weight_norms=np.linalg.norm(weights, axis=1))
    return replace(model, weight_norms=_weight_norms(model)) if model.kernel.definite else model


def _weight_norms(model: KernelModel) -> Floats:
    """‖w‖² = Σ β·(f(x) − b) over the support vectors. NaN if that would take long."""
    squares, (betas, groups, machines) = np.zeros(len(model.intercepts)), model.layout()
    function = DecisionFunction(replace(model, intercepts=np.zeros_like(squares)))
    if len(betas) * (function.cost_per_row + MACHINE_WORK * len(squares)) > NORM_WORK:
        return np.full_like(squares, np.nan)
    for part in slices(len(betas), max(BATCH_VALUES // len(squares), 1)):
        try:
            values = function.values(model.support_vectors[part])
        except KernelOverflowError:
            raise invalid_file("its kernel overflows on its own support vectors") from None
        own = machines[groups[part]]
        terms = betas[part] * np.take_along_axis(values, own, axis=1)
        squares += np.bincount(own.ravel(), terms.ravel(), len(squares))
    return np.asarray(np.sqrt(squares.clip(min=0)))


def _calibration(A: Floats, B: Floats, order: Indices) -> Calibration:
    machines, signs = machines_in_order(order)
    slopes, offsets = np.empty((2, len(machines)))
    slopes[machines], offsets[machines] = -A, signs * B
    return Calibration(Sigmoids(len(order), slopes, offsets, flat=slopes <= 0), class_weighted=False)
