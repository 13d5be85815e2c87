"""Refuses, before any solving, the problems that have no answer."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from svmd.solver.errors import InfeasibleNuError, InvalidProblemError
from svmd.solver.matrices import Floats, Indices, Matrix, as_matrix, stored_values
from svmd.solver.options import SvmOptions

LARGEST_COST = 1e50  # C times a weight; the objective holds its square


def check_options(options: SvmOptions) -> None:
    kernel = options.kernel
    rules = [
        (options.loss in ("hinge", "squared_hinge"), f"There is no loss called {options.loss!r}."),
        (0 < options.C < math.inf, "C must be positive and finite. For an infinite C, use hard_margin."),
        (0 < options.tol < math.inf, "tol must be positive and finite."),
        (0 <= kernel.gamma < math.inf, "gamma must be finite and not negative."),
        (0 <= options.epsilon < math.inf, "epsilon must be finite and not negative."),
        (options.nu is None or 0 < options.nu <= 1, "nu must be over 0 and at most 1."),
        (
            options.nu is None or not (options.squared or options.hard_margin),
            "nu cannot be combined with the squared hinge or a hard margin.",
        ),
        (kernel.degree >= 0, "degree must not be negative."),
        (math.isfinite(kernel.coef0), "coef0 must be finite."),
        (
            kernel.definite or not options.hard_margin,
            (
                "A hard margin needs a kernel with a geometry, which sigmoid, and poly with a negative "
                "coef0, lack. Use a soft margin or another kernel."
            ),
        ),
    ]
    if options.landmarks is not None:
        rules += [
            (options.landmarks >= 1, "landmarks must be at least 1."),
            (options.nu is None, "landmarks cannot be combined with nu, or used for one class."),
            (not options.hard_margin, "landmarks cannot be combined with a hard margin. Choose a large C."),
            (kernel.from_features, "landmarks cannot be used with a precomputed kernel."),
            (
                kernel.definite,
                "landmarks need a kernel with a geometry: not sigmoid, or poly with a negative coef0.",
            ),
        ]
    for holds, message in rules:
        if not holds:
            raise InvalidProblemError(message)


def as_arrays(X: Matrix, y: NDArray[Any], weights: Floats | None) -> tuple[Matrix, NDArray[Any], Floats]:
    """In the form that `check_data` takes. Without weights, every row counts once."""
    X = as_matrix(X)
    return X, np.asarray(y), np.ones(X.shape[0]) if weights is None else np.asarray(weights, float)


def check_data(X: Matrix, y: Indices, weights: Floats, C: float) -> None:
    """For classification."""
    _check_shapes(X, y, weights)
    if y.dtype.kind not in "biu" or y.min() < 0:
        raise InvalidProblemError("y must hold class numbers: 0, 1, 2 and so on.")
    if y.min() == y.max():
        raise InvalidProblemError("Every row is of one class. Training needs at least two classes.")
    _check_weights(weights, C)
    totals = np.bincount(y, weights)
    if not totals.all():
        raise InvalidProblemError(f"No row of class {totals.argmin()} has a positive weight.")


def check_targets(X: Matrix, targets: Floats, weights: Floats, C: float) -> None:
    """For a problem without classes."""
    _check_shapes(X, targets, weights)
    if len(bad := np.flatnonzero(~(np.abs(targets) < LARGEST_COST))):
        raise InvalidProblemError(
            f"The target of row {bad[0]} is {targets[bad[0]]}: it must be a number between -1e50 and 1e50."
        )
    _check_weights(weights, C)
    if not weights.any():
        raise InvalidProblemError("No row has a positive weight.")


def check_nu_fits_classes(nu: float, totals: Floats) -> None:
    """Each side of a machine must hold ν/2 of its weight. `totals` has each class's weight."""
    limit = 2 * totals.min() / (totals.min() + totals.max())
    if nu > limit * (1 + 1e-12):
        raise InfeasibleNuError(
            f"The specified nu is infeasible: with classes of these sizes it can be at most "
            f"{math.floor(limit * 1e4) / 1e4 or limit:.4g}. Lower nu, or give the classes balanced weights."
        )


def _check_shapes(X: Matrix, y: Indices | Floats, weights: Floats) -> None:
    if X.ndim != 2 or 0 in X.shape:
        raise InvalidProblemError(f"X needs at least one row and one feature, but its shape is {X.shape}.")
    for name, values in (("y", y), ("weights", weights)):
        if values.shape != X.shape[:1]:
            raise InvalidProblemError(f"X has {X.shape[0]} rows, but the shape of {name} is {values.shape}.")
    _check_finite(X)


def _check_weights(weights: Floats, C: float) -> None:
    bad = np.flatnonzero(~((weights >= 0) & (weights < math.inf)))
    if len(bad):
        raise InvalidProblemError(
            f"The weight of row {bad[0]} is {weights[bad[0]]}: it must be finite and not negative."
        )
    used = weights[weights > 0]
    if len(used) and not 1 / LARGEST_COST < C * float(used.min()) <= C * float(used.max()) < LARGEST_COST:
        raise InvalidProblemError("C times each weight must be 0 or between 1e-50 and 1e50.")


def _check_finite(X: Matrix) -> None:
    finite = np.isfinite(stored_values(X))
    if finite.all():
        return
    entry = int(finite.argmin())
    if isinstance(X, np.ndarray):
        row, column = divmod(entry, X.shape[1])
    else:
        row, column = int(np.searchsorted(X.indptr, entry, "right")) - 1, X.indices[entry]
    raise InvalidProblemError(
        f"X holds NaN or infinity at row {row}, column {column}. Every value must be finite."
    )
