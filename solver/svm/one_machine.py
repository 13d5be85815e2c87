"""The problems that have one machine and no classes: regression, and the one-class SVM."""

from dataclasses import replace

import numpy as np

from svmd.solver.checks import as_arrays, check_options, check_targets
from svmd.solver.control import Control
from svmd.solver.errors import InvalidProblemError
from svmd.solver.kernels.repeated import RepeatedGram
from svmd.solver.matrices import Floats, Matrix
from svmd.solver.model import ExpansionFit
from svmd.solver.options import SvmOptions
from svmd.solver.qp.problem import one_class_dual, svr_dual
from svmd.solver.svm.expansion import gather_expansion
from svmd.solver.svm.landmarks import fit_values, uses_landmarks
from svmd.solver.svm.methods import open_fit

WIDE_SPREAD = 1000  # beyond this standard deviation, the violation that is allowed grows with it


def fit_svr(
    X: Matrix,
    targets: Floats,
    options: SvmOptions,
    weights: Floats | None = None,
    control: Control | None = None,
) -> ExpansionFit:
    """ε-SVR, or with `options.nu` ν-SVR. `weights` multiply C row by row. Raises a SolverError."""
    control = control or Control()
    X, targets, weights = as_arrays(X, np.asarray(targets, float), weights)
    _check(X, targets, weights, options)
    if uses_landmarks(options, weights):
        return fit_values(X, targets, options, weights, control)
    # Dividing the target, ε and C by one number divides the solution by it. The methods expect a spread of 1.
    counted = targets[weights > 0]
    middle = float(np.median(counted))
    spread = float((counted - middle).std()) or 1.0
    unit = 2.0 ** round(float(np.log2(spread)))  # a power of two, so that α comes back exactly on its bound
    max_violation = options.tol * float(np.clip(1, spread / WIDE_SPREAD, spread))
    tol = min(options.tol, max_violation / unit)
    posed = replace(options, C=options.C / unit, epsilon=options.epsilon / unit, tol=tol)

    with open_fit(X, posed, control) as context:
        distinct = context.distinct_rows(np.unique(targets, return_inverse=True)[1], weights)
        rows = distinct.rows
        dual = svr_dual(posed, (targets[rows] - middle) / unit, posed.C * distinct.weights)
        gram = RepeatedGram(context.backend, rows)
        found = context.solve_alone(gram, np.tile(rows, 2), dual, control.report).scaled(unit)
    beta, values = found.beta.reshape(2, -1).sum(axis=0), found.margins[len(rows) :] + middle
    found = replace(found, beta=beta, margins=values, intercept=found.intercept + middle)
    if options.nu:
        options = replace(options, epsilon=max(found.multiplier, 0.0))
    return gather_expansion(context, options, distinct, [found])


def fit_one_class(
    X: Matrix, options: SvmOptions, weights: Floats | None = None, control: Control | None = None
) -> ExpansionFit:
    """f is negative outside the region of the rows, for at most `options.nu` of them. C has no part."""
    assert options.nu is not None
    control = control or Control()
    X, labels, weights = as_arrays(X, np.zeros(X.shape[0], np.intp), weights)
    posed = replace(options, C=1.0)
    _check(X, np.zeros(len(labels)), weights, posed)
    with open_fit(X, posed, control, balanced=False) as context:
        distinct = context.distinct_rows(labels, weights)
        dual = one_class_dual(posed, distinct.weights, options.nu)
        found = context.solve_alone(context.backend, distinct.rows, dual, control.report)
    return gather_expansion(context, posed, distinct, [found])


def _check(X: Matrix, targets: Floats, weights: Floats, options: SvmOptions) -> None:
    check_options(options)
    if options.squared or options.hard_margin:
        raise InvalidProblemError("The squared hinge and a hard margin are for classification alone.")
    check_targets(X, targets, weights, options.C)
