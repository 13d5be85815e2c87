"""Margin bounds for any learner with a ‖w‖ (Mohri, Rostamizadeh and Talwalkar 2018, chapter 5)."""

import math
from collections.abc import Sequence

import numpy as np

from svmd.solver.diagnostics.bounds.bound import Bound, Kind, make_bound, not_applicable
from svmd.solver.diagnostics.margins import margin_loss, margin_losses
from svmd.solver.matrices import Floats

INDEPENDENT = "The rows are independent, and new ones come from the same source."


def margin_bound(
    sorted_margins: Floats, norm: float, squared_radius: float, rho: float, delta: float
) -> Bound:
    """L_ρ + 2√(R²Λ²/(ρ²m)) + 3√(ln(2/δ)/(2m)), with Λ = ‖w‖."""
    m, radius = len(sorted_margins), math.sqrt(squared_radius)
    parts = {
        "margin_loss": margin_loss(sorted_margins, rho),
        "complexity": 2 * radius * norm / math.sqrt(m) / rho,
        "confidence": 3 * _confidence_term(m, delta),
    }
    terms = parts | {"n_rows": m, "radius": radius, "weight_norm": norm, "rho": rho, "delta": delta}
    caveat = "It is a theorem only with no intercept, and with ‖w‖ and ρ fixed before the rows were seen."
    return make_bound("margin", "estimate", sum(parts.values()), terms, [caveat, INDEPENDENT])


@np.errstate(over="ignore", invalid="ignore")
def uniform_margin_bound(
    sorted_margins: Floats,
    norm: float,
    intercept: float,
    squared_radius: float,
    delta: float,
    violations: Sequence[str],
) -> Bound:
    """Theorem 5.9: the least, over θ in (0, A], of L_θ + 4A/(θ√m) + √(ln log₂(2A/θ)/m) + √(ln(2/δ)/(2m)).

    The intercept is the weight of a constant feature R, so A = √2·R·√(‖w‖² + b²/R²). `violations` say what
    was not fixed before the rows were seen. Any of them makes the bound an estimate.
    """
    m, radius = len(sorted_margins), math.sqrt(squared_radius)
    amplitude = math.sqrt(2) * math.hypot(radius * norm, intercept)
    if not amplitude:
        return not_applicable("uniform_margin", "estimate", "f is 0 everywhere, so no row has a margin.")
    # From one margin to the next the sum is concave in 1/θ, so it is least at a margin or at A.
    thetas = np.append(sorted_margins[(sorted_margins > 0) & (sorted_margins < amplitude)], amplitude)
    ratios = amplitude / thetas
    curves = {
        "margin_loss": margin_losses(sorted_margins, thetas),
        "complexity": 4 / math.sqrt(m) * ratios,
        "uniformity": np.sqrt(np.log(np.log2(2 * ratios)) / m),
    }
    best = np.argmin(sum(curves.values()))
    parts = {name: float(curve[best]) for name, curve in curves.items()}
    parts["confidence"] = _confidence_term(m, delta)
    terms = parts | {
        "n_rows": m,
        "radius": radius,
        "weight_norm": norm,
        "intercept": intercept,
        "amplitude": amplitude,
        "theta": float(thetas[best]),
        "delta": delta,
    }
    needs = "It holds with probability 1 − δ if the kernel and R were fixed before the rows were seen."
    kind: Kind = "estimate" if violations else "guarantee"
    return make_bound("uniform_margin", kind, sum(parts.values()), terms, [*violations, needs, INDEPENDENT])


def _confidence_term(m: int, delta: float) -> float:
    return math.sqrt((math.log(2) - math.log(delta)) / (2 * m))
