"""One machine for each class, against all the others. The class with the largest f wins.

A pair's value is half the difference of its classes' scores, so margins and probabilities share the code of
one against one.
"""

import numpy as np

from svmd.solver.checks import as_arrays, check_data, check_options
from svmd.solver.control import Budget, Control
from svmd.solver.errors import InvalidProblemError
from svmd.solver.matrices import Floats, Indices, Matrix, even_slices
from svmd.solver.model import ExpansionFit, SvmFit, SvmModel
from svmd.solver.options import SvmOptions
from svmd.solver.qp.certify import Solution
from svmd.solver.svm.centroids import Centroids
from svmd.solver.svm.duplicates import DistinctRows
from svmd.solver.svm.expansion import gather_expansion
from svmd.solver.svm.landmarks import fit_each_class, uses_landmarks
from svmd.solver.svm.methods import FitContext, Machines, open_fit
from svmd.solver.svm.schedule import BATCH_ROWS


def fit_one_vs_rest(
    X: Matrix, y: Indices, options: SvmOptions, weights: Floats | None = None, control: Control | None = None
) -> ExpansionFit:
    """As `fit_svm`. Two classes get two machines, each the other's mirror image."""
    control = control or Control()
    X, y, weights = as_arrays(X, y, weights)
    check_options(options)
    check_data(X, y, weights, options.C)
    if options.nu:
        raise InvalidProblemError("nu needs classes of like size, so it cannot set one against the rest.")
    if uses_landmarks(options, weights):
        return fit_each_class(X, y.astype(np.intp), options, weights, control)
    budget, classes = Budget(control), np.arange(int(y.max()) + 1)
    found: list[Solution] = []
    with open_fit(X, options, control) as context:
        distinct = context.distinct_rows(y, weights)
        # A machine of text cannot keep the threads busy by itself.
        together = max(BATCH_ROWS // len(y), 1) if context.prefers_newton_cg else 1
        for part in even_slices(len(classes), together):
            signs = np.where(y[distinct.rows] == classes[part, None], 1.0, -1.0)
            found += _solve(context, distinct, signs, budget.part(len(signs) / len(classes)))
    return gather_expansion(context, options, distinct, found, np.where(y[:, None] == classes, 1.0, -1.0))


def _solve(context: FitContext, distinct: DistinctRows, signs: Floats, control: Control) -> list[Solution]:
    rows, weights = np.tile(distinct.rows, (len(signs), 1)), np.tile(distinct.weights, (len(signs), 1))
    machines = Machines(rows, signs, weights, np.full(len(signs), len(distinct.rows)))
    found = context.solve(context.backend, machines, control.report)
    control.report(1.0)
    return [each or _between_means(context, distinct, y) for each, y in zip(found, signs, strict=True)]


def _between_means(context: FitContext, distinct: DistinctRows, y: Floats) -> Solution:
    """For a machine that the deadline left untouched."""
    rows, weights = distinct.rows, np.zeros(len(distinct.places))
    weights[rows] = distinct.weights
    centroids = Centroids(context.backend, [rows[y < 0], rows[y > 0]], weights)
    dual = context.dual(y[None], distinct.weights[None])
    return centroids.solutions(np.array([[0, 1]]), rows[None], dual)[0]


def as_two_classes(fit: ExpansionFit, y: Indices, machine: int) -> SvmFit:
    """One machine as a fit of its own, for diagnostics. Class 1 is its class, and class 0 the rest."""
    whole, own, inside = fit.model, slice(machine, machine + 1), (y == machine).astype(np.intp)
    places, beta = whole.coefficients(machine)
    classes = inside[whole.support_rows[places]]
    model = SvmModel(
        kernel=whole.kernel,
        n_classes=2,
        centre=whole.centre,
        support_vectors=whole.support_vectors[places],
        support_rows=whole.support_rows[places],
        support_classes=classes,
        alphas=np.where(classes, beta, -beta)[:, None],
        intercepts=whole.intercepts[own],
        weight_norms=whole.weight_norms[own],
        linear_weights=None if whole.linear_weights is None else whole.linear_weights[own],
    )
    values, certificates = fit.values[:, own], fit.certificates[own]
    margins, winners = (2 * inside[:, None] - 1) * values, (values[:, 0] > 0).astype(np.intp)
    alphas = None if fit.row_betas is None else np.abs(fit.row_betas[:, own])
    return SvmFit(
        model, fit.options, inside, fit.weights, margins, certificates, lambda: winners, row_alphas=alphas
    )
