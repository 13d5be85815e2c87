"""Losses of a binary classifier, as means over its functional margins t = y·f(x). Any algorithm has them."""

import math
from dataclasses import dataclass

import numpy as np

from svmd.solver.matrices import Floats


@dataclass(frozen=True)
class Losses:
    """A loss that is beyond float64 is None."""

    zero_one: float
    hinge: float | None
    squared_hinge: float | None
    margin: float
    log: float | None
    exponential: float | None


@np.errstate(over="ignore")
def mean_losses(ascending: Floats, rho: float) -> Losses:
    """[t ≤ 0], max(0, 1 − t), its square, Φ_ρ(t), ln(1 + e⁻ᵗ) and e⁻ᵗ, from sorted margins."""
    m = len(ascending)
    wrong, short = np.searchsorted(ascending, [0, 1], side="right")
    slack = 1 - ascending[:short]
    # ln(1 + e⁻ᵗ) = max(−t, 0) + ln(1 + e^−|t|), which cannot overflow.
    log = np.log1p(np.exp(-np.abs(ascending))).sum() - ascending[:wrong].sum()
    return Losses(
        zero_one=int(wrong) / m,
        hinge=finite(slack.sum() / m),
        squared_hinge=finite(np.square(slack).sum() / m),
        margin=margin_loss(ascending, rho),
        log=finite(log / m),
        exponential=finite(np.exp(-ascending).sum() / m),
    )


def margin_loss(ascending: Floats, rho: float) -> float:
    """The mean of Φ_ρ(t), which is 1 for t ≤ 0, 1 − t/ρ up to ρ, and 0 beyond."""
    wrong, short = np.searchsorted(ascending, [0, rho], side="right")
    return float(short - (ascending[wrong:short] / rho).sum()) / len(ascending)


def margin_losses(ascending: Floats, rhos: Floats) -> Floats:
    """`margin_loss` at many ρ, in one pass over the margins."""
    sums = np.concatenate([[0], np.cumsum(np.maximum(ascending, 0))])
    short = np.searchsorted(ascending, rhos)
    losses: Floats = (short - sums[short] / rhos) / len(ascending)
    return losses


def finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
