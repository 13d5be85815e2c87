"""What a fit proves about its distance from the optimum."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

StopReason: TypeAlias = Literal["optimal", "time_limit", "max_iter", "precision"]

_ADVICE = {
    "optimal": "The model is optimal to within tol.",
    "time_limit": "The time limit came first. Raise time_limit, scale the features, or lower C.",
    "max_iter": "max_iter came first. Raise it, scale the features, or lower C.",
    "precision": "Float64 arithmetic cannot get any closer. Scale the features, lower C, or raise tol.",
}


def advice(stop_reason: str) -> str:
    return _ADVICE[stop_reason]


@dataclass(frozen=True)
class Certificate:
    """An indefinite kernel has no norm, objectives or gap. A hard margin not yet reached has no primal.

    With `landmarks`, the figures are of the problem whose w is restricted to the span of that many rows.
    They do not say how near that is to the unrestricted optimum.
    """

    weight_norm: float | None
    primal_objective: float | None
    dual_objective: float | None
    duality_gap: float | None
    kkt_violation: float | None  # None for a smooth loss or landmarks, which the gap alone certifies
    converged: bool
    stop_reason: StopReason
    iterations: int
    landmarks: int | None = None
