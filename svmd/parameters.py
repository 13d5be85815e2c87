"""What each parameter of an estimator may be."""

import math
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np

Rule: TypeAlias = tuple[str, Callable[[Any], bool]]  # what is expected, in words and as a test


def is_among(value: Any, *names: str) -> bool:
    return isinstance(value, str) and value in names


def is_finite(value: Any) -> bool:
    return isinstance(value, Real) and math.isfinite(value)


def is_boolean(value: Any) -> bool:
    return isinstance(value, bool | np.bool_)


def one_of(*names: str) -> Rule:
    return " or ".join(map(repr, names)), lambda value: is_among(value, *names)


BOOLEAN: Rule = ("True or False", is_boolean)
POSITIVE: Rule = ("a positive, finite number", lambda value: is_finite(value) and value > 0)

SHARED_RULES: dict[str, Rule] = {
    "C": POSITIVE,
    "tol": POSITIVE,
    "epsilon": ("a finite number of at least 0", lambda value: is_finite(value) and value >= 0),
    "class_weight": (
        "None, 'balanced' or a dict from label to weight",
        lambda value: value is None or isinstance(value, dict) or is_among(value, "balanced"),
    ),
    "max_iter": (
        "a number of steps, or -1 for no limit",
        lambda value: value is None or (isinstance(value, Real) and (value == -1 or float(value) >= 0)),
    ),
    "time_limit": (
        "None or a positive number of seconds",
        lambda value: value is None or (isinstance(value, Real) and float(value) > 0),
    ),
    "n_jobs": (
        "None or an integer other than 0",
        lambda value: value is None or (isinstance(value, Integral) and value != 0),
    ),
}

_KERNELS = ("linear", "rbf", "poly", "sigmoid", "precomputed")
KERNEL_RULES: dict[str, Rule] = SHARED_RULES | {
    "kernel": (
        f"{', '.join(map(repr, _KERNELS))} or a callable",
        lambda value: callable(value) or is_among(value, *_KERNELS),
    ),
    "degree": ("an integer of at least 0", lambda value: isinstance(value, Integral) and int(value) >= 0),
    "gamma": (
        "'scale', 'auto' or a finite number of at least 0",
        lambda value: is_among(value, "scale", "auto") or (is_finite(value) and value >= 0),
    ),
    "landmarks": (
        "None or a positive integer",
        lambda value: value is None or (value is not True and isinstance(value, Integral) and int(value) > 0),
    ),
    "device": one_of("cpu", "cuda"),
    "scheduler": (
        "None or an address such as 'tcp://host:8786'",
        lambda value: value is None or (isinstance(value, str) and bool(value)),
    ),
    "coef0": ("a finite number", is_finite),
    "nu": ("a number over 0 and at most 1", lambda value: is_finite(value) and 0 < value <= 1),
}

CLASSIFIER_RULES: dict[str, Rule] = KERNEL_RULES | {
    "C": ("a positive number", lambda value: isinstance(value, Real) and float(value) > 0),
    "probability": ("True or False", lambda value: is_boolean(value) or is_among(value, "deprecated")),
    "decision_function_shape": one_of("ovr", "ovo"),
    "break_ties": BOOLEAN,
    "loss": one_of("hinge", "squared_hinge"),
    "hard_margin": BOOLEAN,
    "warm_start": BOOLEAN,
}


def check_parameters(estimator: str, parameters: Mapping[str, Any], rules: Mapping[str, Rule]) -> None:
    """A rule for a parameter that this estimator lacks is skipped."""
    for name, (expected, holds) in rules.items():
        if name in parameters and not holds(value := parameters[name]):
            raise ValueError(f"The {name!r} parameter of {estimator} must be {expected}, not {value!r}.")
