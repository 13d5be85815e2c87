"""Checks the estimator's parameters, and turns them into the solver's options."""

import math
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np

from svmd.solver.kernels.functions import make_kernel, resolve_gamma
from svmd.solver.matrices import Matrix
from svmd.solver.options import SvmOptions

Rule: TypeAlias = tuple[str, Callable[[Any], bool]]


def _is_among(value: Any, *names: str) -> bool:
    return isinstance(value, str) and value in names


def _is_finite(value: Any) -> bool:
    return isinstance(value, Real) and math.isfinite(value)


def _one_of(*names: str) -> Rule:
    return " or ".join(map(repr, names)), lambda value: _is_among(value, *names)


_BOOLEAN: Rule = ("True or False", lambda value: isinstance(value, bool | np.bool_))
_RULES: dict[str, Rule] = {
    "C": ("a positive number", lambda value: isinstance(value, Real) and float(value) > 0),
    "kernel": _one_of("linear", "rbf", "poly", "sigmoid"),
    "degree": ("an integer of at least 0", lambda value: isinstance(value, Integral) and int(value) >= 0),
    "gamma": (
        "'scale', 'auto' or a finite number of at least 0",
        lambda value: _is_among(value, "scale", "auto") or (_is_finite(value) and value >= 0),
    ),
    "coef0": ("a finite number", _is_finite),
    "probability": ("True or False", lambda value: _BOOLEAN[1](value) or _is_among(value, "deprecated")),
    "tol": ("a positive, finite number", lambda value: _is_finite(value) and value > 0),
    "class_weight": (
        "None, 'balanced' or a dict from label to weight",
        lambda value: value is None or isinstance(value, dict) or _is_among(value, "balanced"),
    ),
    "decision_function_shape": _one_of("ovr", "ovo"),
    "break_ties": _BOOLEAN,
    "loss": _one_of("hinge", "squared_hinge"),
    "hard_margin": _BOOLEAN,
    "warm_start": _BOOLEAN,
    "time_limit": (
        "None or a positive number of seconds",
        lambda value: value is None or (isinstance(value, Real) and float(value) > 0),
    ),
    "n_jobs": (
        "None or an integer other than 0",
        lambda value: value is None or (isinstance(value, Integral) and value != 0),
    ),
}


def check_parameters(parameters: Mapping[str, Any]) -> None:
    if callable(parameters["kernel"]) or _is_among(parameters["kernel"], "precomputed"):
        raise ValueError(
            "Precomputed and callable kernels are not supported. Use 'linear', 'rbf', 'poly' or 'sigmoid', "
            "or map the rows with sklearn.kernel_approximation.Nystroem and use 'linear'."
        )
    for name, (expected, holds) in _RULES.items():
        if not holds(parameters[name]):
            raise ValueError(f"The {name!r} parameter of SVC must be {expected}, not {parameters[name]!r}.")


def wants_probability(value: Any) -> bool:
    # "deprecated" is how scikit-learn 1.9 spells False, and arrives with parameters copied from its SVC.
    return bool(value) and not _is_among(value, "deprecated")


def solver_options(parameters: Mapping[str, Any], X: Matrix) -> SvmOptions:
    name = parameters["kernel"]
    gamma = 1.0 if name == "linear" else resolve_gamma(parameters["gamma"], X)
    # An infinite C is how scikit-learn's users ask for a hard margin.
    hard_margin = bool(parameters["hard_margin"] or math.isinf(parameters["C"]))
    return SvmOptions(
        make_kernel(name, gamma, int(parameters["degree"]), float(parameters["coef0"])),
        C=1.0 if hard_margin else float(parameters["C"]),
        tol=float(parameters["tol"]),
        loss=parameters["loss"],
        hard_margin=hard_margin,
    )
