"""The checks that every form of SVM shares: its kernel, its vectors, and how it was fitted."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from svmd.app.models.exchange.checks.contents import (
    BundleChecker,
    Count,
    Findings,
    Layout,
    Positive,
    StrictSchema,
)
from svmd.app.models.format import SAMPLE_ROWS
from svmd.solver.certificate import StopReason
from svmd.solver.kernels.functions import KernelName, Linear, make_kernel
from svmd.solver.matrices import Indices

ENTRY_BYTES = 12  # a sparse entry: its value and its index

Figure = Annotated[float, Field(allow_inf_nan=True)] | None  # only displayed, so it may be NaN


class _Kernel(StrictSchema):
    name: KernelName
    gamma: float = Field(ge=0)
    degree: int = Field(ge=0, lt=1 << 31)
    coef0: float


class PredictorFacts(StrictSchema):
    is_sparse: bool
    kernel: _Kernel
    bytes_apart: dict[Literal["support_vectors"], Count]


class _Certificate(StrictSchema):
    weight_norm: Figure
    primal_objective: Figure
    dual_objective: Figure
    duality_gap: Figure
    kkt_violation: Figure
    converged: bool
    stop_reason: StopReason
    iterations: Count
    landmarks: Count | None = None


class Certified(Findings):
    certificates: list[_Certificate] = Field(fail_fast=True)


class Options(StrictSchema):
    C: Positive
    tol: Positive
    loss: Literal["hinge", "squared_hinge"]
    hard_margin: bool
    nu: float | None = None
    landmarks: Count | None = None


def check_options(diagnostics: BundleChecker, options: Options, layout: Layout) -> None:
    diagnostics.require(options.nu == layout.model.parameters.nu, "the summary has another nu")
    diagnostics.require(
        options.landmarks == layout.model.parameters.landmarks, "the summary has other landmarks"
    )
    plain = options.loss == "hinge" and not options.hard_margin
    diagnostics.require(plain or (layout.n_classes and not options.nu), "the loss does not suit the problem")


def check_certificates(diagnostics: BundleChecker, facts: Certified, layout: Layout, n_machines: int) -> None:
    diagnostics.require(
        len(facts.certificates) == n_machines, "there must be one certificate for each machine"
    )
    is_exact = layout.model.parameters.landmarks is None
    agree = all((each.landmarks is None) == is_exact for each in facts.certificates)
    diagnostics.require(agree, "a certificate and the summary disagree on whether there are landmarks")


def check_class_fit(diagnostics: BundleChecker, facts: Certified, layout: Layout, n_machines: int) -> Indices:
    """Returns each training row's class."""
    y = layout.check_training_rows(diagnostics)
    check_certificates(diagnostics, facts, layout, n_machines)
    weights = diagnostics.finite("weights", y.shape, 0)
    diagnostics.require(np.bincount(y, weights > 0).all(), "a class has no weight")
    diagnostics.finite("kernel_least", (layout.n_classes,))
    diagnostics.finite("kernel_most", (layout.n_classes,), 0)
    return y


def check_kernel_model(
    predictor: BundleChecker, facts: PredictorFacts, layout: Layout, n_rows: int, n_machines: int
) -> Indices:
    """All but the coefficients. Returns the rows that are support vectors."""
    model, kernel = layout.model, make_kernel(**dict(facts.kernel))
    is_svm = model.algorithm == "svm"
    agrees = (facts.is_sparse, kernel.name) == (
        layout.sparse,
        model.parameters.kernel if is_svm else "linear",
    )
    predictor.require(agrees, "the kernel or the sparseness is not the summary's")
    rows = predictor.ascending("support_rows", None, below=n_rows)
    # An uploaded LinearSVC or LinearSVR has only w.
    only_weights = model.n_rows is None and isinstance(kernel, Linear) and "linear_weights" in predictor
    stated = model.n_support or 0 if only_weights else model.n_support
    predictor.require(not is_svm or len(rows) == stated, "the summary has another n_support")
    if landmarks := model.parameters.landmarks:
        predictor.require(len(rows) <= landmarks, "there are more vectors than landmarks")
        predictor.require(kernel.definite and not isinstance(kernel, Linear), "this kernel has no landmarks")
    predictor.matrix("support_vectors", (len(rows), layout.width), layout.sparse)
    centre = predictor.finite("centre", (layout.width,))
    if layout.sparse:  # centring makes those features dense, in the vectors and in each batch of rows
        layout.budget.reserve(ENTRY_BYTES * int(np.count_nonzero(centre)) * max(len(rows), SAMPLE_ROWS))
    predictor.floats("intercepts", (n_machines,))
    # Even a definite kernel has no ‖w‖ if its square rounds to below 0.
    predictor.floats("weight_norms", (n_machines,), 0, allow_nan=True)
    if isinstance(kernel, Linear) and "linear_weights" in predictor:
        predictor.floats("linear_weights", (n_machines, layout.width))
    return rows
