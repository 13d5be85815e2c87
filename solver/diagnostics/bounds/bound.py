"""A limit on one machine's error rate, with what it was computed from and what it rests on."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

Kind: TypeAlias = Literal["guarantee", "leave_one_out", "estimate"]

INDEFINITE = "This kernel is not positive semidefinite, so it has no ‖w‖ and no distances."


@dataclass(frozen=True)
class Bound:
    name: str
    value: float | None
    kind: Kind
    vacuous: bool
    terms: dict[str, float]
    conditions: list[str]


def stated(
    name: str, kind: Kind, value: float, terms: Mapping[str, float], conditions: Sequence[str]
) -> Bound:
    """The value is never clipped."""
    shown = {term: size for term, size in terms.items() if math.isfinite(size)}
    if not math.isfinite(value):
        return Bound(name, None, kind, True, shown, ["The value is too large for float64.", *conditions])
    return Bound(name, value, kind, value >= 1, shown, list(conditions))


def withheld(name: str, kind: Kind, reason: str) -> Bound:
    return Bound(name, None, kind, False, {}, [reason])
