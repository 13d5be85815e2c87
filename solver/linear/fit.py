"""From rows and targets to certified linear machines: each class against the rest, or regression."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from svmd.solver.certificate import Certificate
from svmd.solver.checks import as_arrays, check_data, check_options, check_targets
from svmd.solver.control import Control
from svmd.solver.errors import InvalidProblemError
from svmd.solver.linear.methods import LinearMachine
from svmd.solver.linear.problem import LinearProblem, Rows
from svmd.solver.matrices import Floats, Indices, Matrix
from svmd.solver.options import SvmOptions
from svmd.solver.qp.driver import drive
from svmd.solver.qp.problem import Dual, svc_dual, svr_dual
from svmd.solver.svm.methods import open_fit
from svmd.solver.threads import Threads

MAX_CONSTANT = 1e50
THREADED_ENTRIES = 1 << 16  # smaller machines spend their time in Python, where threads only wait


@dataclass(frozen=True)
class Penalty:
    """On w, and on the weight of a feature that is `constant` in every row. 0 means no intercept."""

    constant: float = 1.0
    l1: bool = False  # ‖·‖₁ in place of ½‖·‖²


@dataclass(frozen=True)
class LinearFit:
    weights: Floats  # (machines, features)
    intercepts: Floats  # (machines,)
    certificates: list[Certificate]
    beta: Floats | None  # the dual solution of a single machine, for the rows of positive weight


def fit_linear_svc(
    X: Matrix,
    y: Indices,
    options: SvmOptions,
    penalty: Penalty,
    weights: Floats | None = None,
    class_weights: Floats | None = None,
    control: Control | None = None,
) -> LinearFit:
    """`y` numbers the classes from 0. Two classes get one machine, which is positive for the later one.

    With more, a class's weight counts only in its own machine, as in LIBLINEAR. Raises a SolverError.
    """
    X, y, weights = as_arrays(X, y, weights)
    _check(options, penalty)
    check_data(X, y, weights, options.C)
    n_classes = int(y.max()) + 1
    class_weights = np.ones(n_classes) if class_weights is None else class_weights
    check_data(X, y, weights * class_weights[y], options.C)
    X, y, costs = _without_weightless(X, y, options.C * weights)

    def pose(machine: int) -> tuple[Indices, Dual]:
        inside = y == machine + (n_classes == 2)
        factors = np.where(inside | (n_classes == 2), class_weights[y], 1)
        return np.arange(len(y)), svc_dual(options, np.where(inside, 1.0, -1.0), costs * factors)

    return _solve(X, options, penalty, pose, n_classes if n_classes > 2 else 1, control or Control())


def fit_linear_svr(
    X: Matrix,
    targets: Floats,
    options: SvmOptions,
    constant: float = 1.0,
    weights: Floats | None = None,
    control: Control | None = None,
) -> LinearFit:
    """With the squared hinge, the distance beyond the tube is squared. Raises a SolverError."""
    X, targets, weights = as_arrays(X, np.asarray(targets, float), weights)
    _check(options, Penalty(constant))
    check_targets(X, targets, weights, options.C)
    X, targets, weights = _without_weightless(X, targets, weights)
    # Dividing the target, ε and the hinge's C by one number divides v by it. The methods suit errors near 1.
    unit = max(float(np.sqrt(np.average(targets**2, weights=weights))), 1e-50)
    posed = replace(options, C=options.C / (1 if options.squared else unit), epsilon=options.epsilon / unit)
    problem = np.tile(np.arange(len(targets)), 2), svr_dual(posed, targets / unit, posed.C * weights)
    return _solve(X, posed, Penalty(constant), lambda _: problem, 1, control or Control(), unit)


def _check(options: SvmOptions, penalty: Penalty) -> None:
    check_options(options)
    if options.nu or options.hard_margin or (penalty.l1 and not options.squared):
        raise InvalidProblemError("A linear machine takes C, and with the L1 penalty the squared hinge.")
    if not 0 <= penalty.constant < MAX_CONSTANT:
        raise InvalidProblemError("The intercept's scaling must be between 0 and 1e50.")


def _without_weightless(X: Matrix, y: Any, weights: Floats) -> tuple[Matrix, Any, Floats]:
    rows = np.flatnonzero(weights)
    return (X, y, weights) if len(rows) == len(y) else (X[rows], y[rows], weights[rows])


def _solve(
    X: Matrix,
    options: SvmOptions,
    penalty: Penalty,
    pose: Callable[[int], tuple[Indices, Dual]],
    count: int,
    control: Control,
    unit: float = 1.0,
) -> LinearFit:
    with open_fit(X, options, control, balanced=False) as context:
        sparse = not isinstance(context.points.Z, np.ndarray)
        data = Rows(context.points.Z if sparse else X, penalty.constant)

        def problem(machine: int) -> LinearProblem:
            return LinearProblem(data, *pose(machine), penalty.l1)

        machines = [
            LinearMachine(context, partial(problem, each), keep_rows=count == 1) for each in range(count)
        ]
        threads = context.threads if data.X.size >= THREADED_ENTRIES else Threads()
        with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
            found = [each.scaled(unit) for each in drive(machines, threads, control.report)]
    weights = np.array([each.weights for each in found])[:, :-1]
    return LinearFit(
        weights,
        np.array([each.intercept for each in found]),
        [each.certificate for each in found],
        found[0].beta if count == 1 else None,
    )
