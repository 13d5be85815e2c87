"""Checks the predictor and diagnostics of regression, one class, and one against the rest."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from svmd.app.models.exchange.checks.contents import MAX_MAGNITUDE, BundleChecker, Findings, Layout, Positive
from svmd.app.models.exchange.checks.kernel_model import (
    Certified,
    Options,
    PredictorFacts,
    check_certificates,
    check_class_fit,
    check_kernel_model,
    check_options,
)
from svmd.app.models.exchange.libsvm.model_file import SVM_TYPES
from svmd.solver.matrices import Floats, Indices


class _Predictor(PredictorFacts):
    form: Literal["expansion"]


class _IntervalPredictor(_Predictor):
    half_width: float = Field(ge=0, le=MAX_MAGNITUDE)


class _ImportedPredictor(_Predictor):
    imported: str


class _Options(Options):
    epsilon: float = Field(ge=0, le=MAX_MAGNITUDE)


class _Fit(Certified):
    options: _Options


class _RegressionFit(_Fit):
    target_spread: Positive = Field(le=MAX_MAGNITUDE)


class _OneVsRestFit(_Fit):
    gamma_from_rows: bool


def check_svr(predictor: BundleChecker, diagnostics: BundleChecker, layout: Layout) -> NDArray[Any]:
    """Returns each training row's target or, for an imported model, a zero for each stand-in row."""
    if layout.model.n_rows is None:
        return _check_imported(predictor, diagnostics, layout)
    y = diagnostics.floats("y", (layout.model.n_rows,))
    _check_fit(diagnostics, diagnostics.facts(_RegressionFit), layout, len(y))
    facts = predictor.facts(_IntervalPredictor if layout.model.parameters.coverage else _Predictor)
    _check_predictor(predictor, facts, layout, len(y), 1)
    return y


def check_one_class(predictor: BundleChecker, diagnostics: BundleChecker, layout: Layout) -> Indices:
    if layout.model.n_rows is None:
        return _check_imported(predictor, diagnostics, layout)
    y, facts = diagnostics.integers("y", (layout.model.n_rows,), high=0), diagnostics.facts(_Fit)
    diagnostics.require(facts.options.nu, "nu is missing")
    _check_fit(diagnostics, facts, layout, len(y))
    _, betas = _check_predictor(predictor, predictor.facts(_Predictor), layout, len(y), 1)
    predictor.require((betas >= 0).all(), "a coefficient is negative")
    return y


def check_one_vs_rest(predictor: BundleChecker, diagnostics: BundleChecker, layout: Layout) -> Indices:
    if layout.model.n_rows is None:
        predictor.floats("pair_norms", (layout.n_pairs,), 0)
        return _check_imported(predictor, diagnostics, layout)
    k, facts = layout.n_classes, diagnostics.facts(_OneVsRestFit)
    check_options(diagnostics, facts.options, layout)
    diagnostics.require(not facts.options.nu, "nu does not go with multiclass=ovr")
    y = check_class_fit(diagnostics, facts, layout, k)
    _check_values(diagnostics, facts, (len(y), k))
    rows, betas = _check_predictor(predictor, predictor.facts(_Predictor), layout, len(y), k)
    signed = np.where(y[rows, None] == np.arange(k), betas, -betas)
    predictor.require(
        facts.options.landmarks or (signed >= 0).all(), "a support vector is not of its row's class"
    )
    predictor.floats("pair_norms", (layout.n_pairs,), 0, allow_nan=True)
    return y


def _check_imported(predictor: BundleChecker, diagnostics: BundleChecker, layout: Layout) -> Indices:
    model, facts = layout.model, predictor.facts(_ImportedPredictor)
    predictor.require(
        SVM_TYPES.get(facts.imported) == model.task, "the svm_type is not of the summary's task"
    )
    predictor.require(not model.parameters.coverage, "half_width is missing")
    diagnostics.facts(Findings)
    y = diagnostics.integers("y", (model.n_support or 1,), high=0)
    _check_predictor(predictor, facts, layout, len(y), layout.n_classes or 1)
    return y


def _check_fit(diagnostics: BundleChecker, facts: _Fit, layout: Layout, n_rows: int) -> None:
    """Of a model with one machine."""
    check_options(diagnostics, facts.options, layout)
    check_certificates(diagnostics, facts, layout, 1)
    diagnostics.integers("row_numbers", (n_rows,))
    diagnostics.require(diagnostics.finite("weights", (n_rows,), 0).any(), "no row has weight")
    _check_values(diagnostics, facts, (n_rows, 1))


def _check_values(diagnostics: BundleChecker, facts: _Fit, shape: tuple[int, int]) -> None:
    diagnostics.floats("values", shape)
    if facts.options.landmarks:
        diagnostics.finite("row_betas", shape)


def _check_predictor(
    predictor: BundleChecker, facts: _Predictor, layout: Layout, n_rows: int, n_machines: int
) -> tuple[Indices, Floats]:
    """Returns the rows that are support vectors, and their β."""
    rows = check_kernel_model(predictor, facts, layout, n_rows, n_machines)
    return rows, predictor.floats("betas", (len(rows), n_machines))
