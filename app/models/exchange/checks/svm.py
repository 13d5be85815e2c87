"""Checks the predictor and diagnostics of a one-against-one SVM, and of a logistic regression."""

from pydantic import Field

from svmd.app.models.exchange.checks.contents import BundleChecker, Findings, Layout
from svmd.app.models.exchange.checks.kernel_model import (
    Certified,
    Options,
    PredictorFacts,
    check_class_fit,
    check_kernel_model,
    check_options,
)
from svmd.solver.matrices import Indices


class _Predictor(PredictorFacts):
    n_classes: int


class _ImportedPredictor(_Predictor):
    class_order: list[int] = Field(fail_fast=True)
    break_ties: bool = False


class _Fit(Certified):
    options: Options
    gamma_from_rows: bool


def check_svm(predictor: BundleChecker, diagnostics: BundleChecker, layout: Layout) -> Indices:
    """Returns the class of each training row or, for an imported model, of each stand-in row."""
    if layout.model.n_rows is None:
        return _check_imported(predictor, diagnostics, layout)
    facts = diagnostics.facts(_Fit)
    check_options(diagnostics, facts.options, layout)
    y = check_class_fit(diagnostics, facts, layout, layout.n_pairs)
    diagnostics.integers("winners", y.shape, high=layout.n_classes - 1)
    if facts.options.nu:
        diagnostics.require(diagnostics.finite("nu_costs", (layout.n_pairs,), 0).all(), "a cost is 0")
    if facts.options.landmarks:
        diagnostics.finite("row_alphas", (len(y), layout.n_classes - 1), 0)
    _check_predictor(predictor, predictor.facts(_Predictor), layout, y)
    return y


def check_logistic(predictor: BundleChecker, diagnostics: BundleChecker, layout: Layout) -> Indices:
    y = check_class_fit(diagnostics, diagnostics.facts(Certified), layout, layout.n_pairs)
    _check_predictor(predictor, predictor.facts(_Predictor), layout, y)
    return y


def _check_imported(predictor: BundleChecker, diagnostics: BundleChecker, layout: Layout) -> Indices:
    facts = predictor.facts(_ImportedPredictor)
    predictor.require(sorted(facts.class_order) == list(range(layout.n_classes)), "class_order is no order")
    diagnostics.facts(Findings)
    y = diagnostics.integers("y", (layout.model.n_support or 1,), high=layout.n_classes - 1)
    _check_predictor(predictor, facts, layout, y)
    return y


def _check_predictor(predictor: BundleChecker, facts: _Predictor, layout: Layout, y: Indices) -> None:
    predictor.require(facts.n_classes == layout.n_classes, "the classes are not the summary's")
    rows = check_kernel_model(predictor, facts, layout, len(y), layout.n_pairs)
    classes = predictor.integers("support_classes", rows.shape)
    predictor.require((classes == y[rows]).all(), "a support vector is not of its row's class")
    shape = len(rows), layout.n_classes - 1
    if layout.model.n_rows is None or layout.model.parameters.landmarks:  # these may have either sign
        predictor.floats("alphas", shape)
    else:
        predictor.floats("alphas", shape, 0)
