"""Losses and the distribution of a binary classifier's functional margins t = y·f(x), for any learner."""

import math
from typing import Any

import numpy as np

from svmd.solver.matrices import Floats

LEVELS = (0.0, 0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99, 1.0)  # of the quantiles
MAX_BINS = 40


@np.errstate(over="ignore")
def mean_losses(sorted_margins: Floats, rho: float) -> dict[str, float | None]:
    """[t ≤ 0], max(0, 1 − t), its square, Φ_ρ(t), ln(1 + e⁻ᵗ) and e⁻ᵗ. A mean beyond float64 is None."""
    m = len(sorted_margins)
    n_wrong, n_below = np.searchsorted(sorted_margins, [0, 1], side="right")
    slack = 1 - sorted_margins[:n_below]
    # ln(1 + e⁻ᵗ) = max(−t, 0) + ln(1 + e^−|t|), which cannot overflow.
    log = np.log1p(np.exp(-np.abs(sorted_margins))).sum() - sorted_margins[:n_wrong].sum()
    return {
        "zero_one": int(n_wrong) / m,
        "hinge": finite(slack.sum() / m),
        "squared_hinge": finite(np.square(slack).sum() / m),
        "margin": margin_loss(sorted_margins, rho),
        "log": finite(log / m),
        "exponential": finite(np.exp(-sorted_margins).sum() / m),
    }


def margin_loss(sorted_margins: Floats, rho: float) -> float:
    """The mean of Φ_ρ(t), which is 1 for t ≤ 0, 1 − t/ρ up to ρ, and 0 beyond."""
    n_wrong, n_below = np.searchsorted(sorted_margins, [0, rho], side="right")
    return float(n_below - (sorted_margins[n_wrong:n_below] / rho).sum()) / len(sorted_margins)


def margin_losses(sorted_margins: Floats, rhos: Floats) -> Floats:
    """`margin_loss` at many ρ, in one pass over the margins."""
    sums = np.concatenate([[0], np.cumsum(np.maximum(sorted_margins, 0))])
    n_below = np.searchsorted(sorted_margins, rhos)
    losses: Floats = (n_below - sums[n_below] / rhos) / len(sorted_margins)
    return losses


def finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def margin_distribution(sorted_margins: Floats, reach: float = 1) -> dict[str, Any]:
    """The mean, quantiles and histogram. Bin i counts the margins above edges[i] and up to edges[i + 1].

    The bins cover ±`reach` at least.
    """
    positions = np.multiply(LEVELS, len(sorted_margins) - 1)
    below = sorted_margins[positions.astype(np.intp)]
    above = sorted_margins[np.ceil(positions).astype(np.intp)]
    values = (below + (above - below) * (positions % 1)).tolist()
    edges = _edges(values[0], min(values[1], -reach), max(values[-2], reach), values[-1])
    counts = np.diff(np.searchsorted(sorted_margins, edges, side="right"))
    return {
        "mean": float(sorted_margins.mean()),
        "quantiles": [{"level": level, "value": value} for level, value in zip(LEVELS, values, strict=True)],
        "histogram": {"edges": edges, "counts": counts.tolist()},
    }


def _edges(least: float, low: float, high: float, most: float) -> list[float]:
    """Bin edges at multiples of a power of two, so 0 is an edge, and ±1 too unless bins are wider than 1.

    Equal bins cover `low` to `high`, and nearby values. A far tail gets one wide bin.
    """
    padding = (high - low) / 2
    low, high = max(min(least, low), low - padding), min(max(most, high), high + padding)
    step = 2.0 ** math.ceil(math.log2((high - low) / (MAX_BINS - 2) or 1))
    edges = [step * multiple for multiple in range(math.ceil(low / step) - 1, math.ceil(high / step) + 1)]
    before = [least - max(step, abs(least) * 1e-15)] if least <= edges[0] else []
    return before + edges + ([most] if most > edges[-1] else [])
