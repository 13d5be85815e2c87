"""The record of a bound on an error rate, and the bound from held-out rows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from scipy.special import betainccinv

Kind: TypeAlias = Literal["guarantee", "leave_one_out", "estimate"]

INDEFINITE = "This kernel is not positive semidefinite, so it has no ‖w‖ and no distances."


@dataclass(frozen=True)
class Bound:
    """`kind` says what the value proves. A guarantee bounds the true error with probability 1 − δ.

    `leave_one_out` bounds the leave-one-out error of the exact optimum. An estimate proves nothing.
    """

    name: str
    value: float | None
    kind: Kind
    vacuous: bool
    terms: dict[str, float]
    conditions: list[str]


def make_bound(
    name: str, kind: Kind, value: float, terms: Mapping[str, float], conditions: Sequence[str]
) -> Bound:
    """A value of 1 or more is marked vacuous, and never clipped."""
    shown = {term: size for term, size in terms.items() if math.isfinite(size)}
    if not math.isfinite(value):
        return Bound(name, None, kind, True, shown, ["The value is too large for float64.", *conditions])
    return Bound(name, value, kind, value >= 1, shown, list(conditions))


def not_applicable(name: str, kind: Kind, reason: str) -> Bound:
    return Bound(name, None, kind, False, {}, [reason])


def held_out_limit(errors: int, rows: int, delta: float) -> float:
    """The one-sided limit of Clopper and Pearson (1934): the rate at which so few errors have chance δ."""
    return 1.0 if errors >= rows else float(betainccinv(errors + 1, rows - errors, delta))
