"""Checks the predictor and diagnostics of an SVM, and of a logistic regression, which has the same form."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from svmd.app.models.exchange.checks.contents import BundleChecker, Count, Findings, Layout, StrictSchema
from svmd.app.models.format import SAMPLE_ROWS
from svmd.solver.certificate import StopReason
from svmd.solver.kernels.functions import KernelName, Linear, make_kernel
from svmd.solver.matrices import Indices

ENTRY_BYTES = 12  # a sparse entry: its value and its index

Positive = Annotated[float, Field(gt=0)]
Figure = Annotated[float, Field(allow_inf_nan=True)] | None  # only displayed, so it may be NaN


class _Kernel(StrictSchema):
    name: KernelName
    gamma: float = Field(ge=0)
    degree: int = Field(ge=0, lt=1 << 31)
    coef0: float


class _Predictor(StrictSchema):
    n_classes: int
    is_sparse: bool
    kernel: _Kernel
    bytes_apart: dict[Literal["support_vectors"], Count]


class _ImportedPredictor(_Predictor):
    class_order: list[int] = Field(fail_fast=True)


class _Certificate(StrictSchema):
    weight_norm: Figure
    primal_objective: Figure
    dual_objective: Figure
    duality_gap: Figure
    kkt_violation: Figure
    converged: bool
    stop_reason: StopReason
    iterations: Count


class _Options(StrictSchema):
    C: Positive
    tol: Positive
    loss: Literal["hinge", "squared_hinge"]
    hard_margin: bool


class _Certified(Findings):
    certificates: list[_Certificate] = Field(fail_fast=True)


class _Fit(_Certified):
    options: _Options
    gamma_from_rows: bool


def check_svm(predictor: BundleChecker, diagnostics: BundleChecker, layout: Layout) -> Indices:
    """Returns the class of each training row or, for a LIBSVM model, of each support vector."""
    if layout.model.n_rows is None:
        return _check_imported(predictor, diagnostics, layout)
    y = _check_fit(diagnostics, diagnostics.facts(_Fit), layout)
    diagnostics.integers("winners", y.shape, high=layout.n_classes - 1)
    n_support = _check_predictor(predictor, predictor.facts(_Predictor), layout, y)
    predictor.require(n_support == layout.model.n_support, "the summary has another n_support")
    return y


def check_logistic(predictor: BundleChecker, diagnostics: BundleChecker, layout: Layout) -> Indices:
    y = _check_fit(diagnostics, diagnostics.facts(_Certified), layout)
    _check_predictor(predictor, predictor.facts(_Predictor), layout, y)
    return y


def _check_imported(predictor: BundleChecker, diagnostics: BundleChecker, layout: Layout) -> Indices:
    facts = predictor.facts(_ImportedPredictor)
    predictor.require(sorted(facts.class_order) == list(range(layout.n_classes)), "class_order is no order")
    diagnostics.facts(Findings)
    y = diagnostics.integers("y", (layout.model.n_support or 0,), high=layout.n_classes - 1)
    predictor.require(_check_predictor(predictor, facts, layout, y) == len(y), "a vector is missing")
    return y


def _check_fit(diagnostics: BundleChecker, facts: _Certified, layout: Layout) -> Indices:
    y = layout.check_training_rows(diagnostics)
    diagnostics.require(len(facts.certificates) == layout.n_machines, "a machine has no certificate")
    weights = diagnostics.finite("weights", y.shape, 0)
    diagnostics.require(np.bincount(y, weights > 0).all(), "a class has no weight")
    diagnostics.finite("kernel_least", (layout.n_classes,))
    diagnostics.finite("kernel_most", (layout.n_classes,), 0)
    return y


def _check_predictor(predictor: BundleChecker, facts: _Predictor, layout: Layout, y: Indices) -> int:
    """Returns the number of support vectors."""
    model, machines, kernel = layout.model, layout.n_machines, make_kernel(**dict(facts.kernel))
    named = model.parameters.kernel if model.algorithm == "svm" else "linear"
    agrees = (facts.n_classes, facts.is_sparse, kernel.name) == (layout.n_classes, layout.sparse, named)
    predictor.require(agrees, "the classes, the kernel or the sparseness is not the summary's")
    rows = predictor.ascending("support_rows", None, below=len(y))
    classes, n = predictor.integers("support_classes", rows.shape), len(rows)
    predictor.require((classes == y[rows]).all(), "a support vector is not of its row's class")
    predictor.matrix("support_vectors", (n, layout.width), layout.sparse)
    centre = predictor.finite("centre", (layout.width,))
    if layout.sparse:  # centring makes those features dense, in the vectors and in each batch of rows
        layout.budget.reserve(ENTRY_BYTES * int(np.count_nonzero(centre)) * max(n, SAMPLE_ROWS))
    imported = model.n_rows is None
    if imported:  # a LIBSVM file's coefficients may have either sign
        predictor.floats("alphas", (n, layout.n_classes - 1))
    else:
        predictor.floats("alphas", (n, layout.n_classes - 1), 0)
    predictor.floats("intercepts", (machines,))
    predictor.floats("weight_norms", (machines,), 0, allow_nan=imported or not kernel.definite)
    if isinstance(kernel, Linear) and "linear_weights" in predictor:
        predictor.floats("linear_weights", (machines, layout.width))
    return n
