"""Errors by the margin of the prediction: what is gained by sending doubtful rows to a person."""

import math
from itertools import pairwise

import numpy as np

from svmd.app.diagnostics.evaluation.schemas import MarginBand, Referral
from svmd.solver.matrices import Floats, Mask

EDGES = (0, 0.25, 0.5, 0.75, 1, 1.5, 2, math.inf)


def margin_bands(margins: Floats, right: Mask) -> list[MarginBand]:
    bands = []
    for lower, upper in pairwise(EDGES):
        covered = margins >= lower
        wrong = ~right[covered & (margins < upper)]
        bands.append(
            MarginBand(
                lower=lower,
                upper=upper if math.isfinite(upper) else None,
                n_rows=len(wrong),
                n_errors=np.count_nonzero(wrong),
                error_rate=_share(wrong),
                coverage=float(covered.mean()),
                covered_accuracy=_share(right[covered]),
            )
        )
    return bands


def referral(margins: Floats, right: Mask) -> Referral:
    inside = margins < 1
    return Referral(
        n_referred=np.count_nonzero(inside),
        coverage=float(np.mean(~inside)),
        covered_accuracy=_share(right[~inside]),
        referred_accuracy=_share(right[inside]),
        errors_referred=_share(inside[~right]),
    )


def _share(flags: Mask) -> float | None:
    return float(flags.mean()) if len(flags) else None
