"""Whether a classifier's confidence tells its errors apart: errors by margin, and calibration."""

import math
from itertools import pairwise
from typing import Any

import numpy as np

from svmd.app.diagnostics.evaluation.schemas import MarginBand, Referral, ReliabilityBin
from svmd.solver.matrices import Floats, Indices, Mask

BAND_EDGES = (0, 0.25, 0.5, 0.75, 1, 1.5, 2, math.inf)  # of the margin of a prediction
N_BINS = 10  # of the reliability diagram


def margin_bands(margins: Floats, correct: Mask) -> list[MarginBand]:
    bands = []
    for lower, upper in pairwise(BAND_EDGES):
        covered = margins >= lower
        wrong = ~correct[covered & (margins < upper)]
        bands.append(
            MarginBand(
                lower=lower,
                upper=upper if math.isfinite(upper) else None,
                n_rows=len(wrong),
                n_errors=np.count_nonzero(wrong),
                error_rate=_mean_or_none(wrong),
                coverage=float(covered.mean()),
                covered_accuracy=_mean_or_none(correct[covered]),
            )
        )
    return bands


def referral(margins: Floats, correct: Mask) -> Referral:
    """The effect of sending the rows inside the margin to a person."""
    inside = margins < 1
    return Referral(
        n_referred=np.count_nonzero(inside),
        coverage=float(np.mean(~inside)),
        covered_accuracy=_mean_or_none(correct[~inside]),
        referred_accuracy=_mean_or_none(correct[inside]),
        errors_referred=_mean_or_none(inside[~correct]),
    )


def _mean_or_none(flags: Mask) -> float | None:
    return float(flags.mean()) if len(flags) else None


def calibration_scores(y: Indices, probabilities: Floats, positive: int) -> dict[str, Any]:
    """Expected calibration error (Naeini, Cooper and Hauskrecht 2015) and reliability bins."""
    n_classes = probabilities.shape[1]
    binned_class = np.full_like(y, positive) if n_classes == 2 else probabilities.argmax(axis=1)
    predicted, is_true = probabilities[np.arange(len(y)), binned_class], y == binned_class
    bins = (predicted * N_BINS).astype(int).clip(max=N_BINS - 1)
    sizes, expected, observed = (np.bincount(bins, terms, N_BINS) for terms in (None, predicted, is_true))
    return {
        "calibration_error": np.abs(expected - observed).sum() / len(y),
        "reliability": [
            ReliabilityBin(
                lower=at / N_BINS,
                upper=(at + 1) / N_BINS,
                n_rows=size,
                mean_probability=expected[at] / size if size else None,
                frequency=observed[at] / size if size else None,
            )
            for at, size in enumerate(sizes.tolist())
        ],
    }
