"""Intervals f ± h, with h a quantile of held-out residuals, as in split conformal prediction.

They hold their share of new rows on average, if those are drawn as the training rows were.
"""

import math
from collections.abc import Sequence

import numpy as np

from svmd.app.errors import Notice, ProblemError
from svmd.app.learning.metrics import Estimates, join
from svmd.solver.matrices import Floats

SLACK = 1e-9  # so that rounding in coverage × rows never costs a rank


def rows_needed(coverage: float) -> int:
    """With fewer residuals, even the largest holds less than `coverage` of new rows."""
    return max(math.ceil(coverage / (1 - coverage) - SLACK), 2)


def check_coverage(coverage: float, n_rows: int) -> None:
    if n_rows < (needed := rows_needed(coverage)):
        detail = (
            f"coverage={coverage} needs {needed:,} rows, and there are {n_rows:,}. Add rows, or lower it."
        )
        raise ProblemError("invalid_value", detail, field="coverage")


def half_width(residuals: Floats, coverage: float) -> float:
    rank = min(max(math.ceil(coverage * (len(residuals) + 1) - SLACK), 1), len(residuals))
    return float(np.partition(np.abs(residuals), rank - 1)[rank - 1])


def fit_intervals(folds: Sequence[Estimates], own: Estimates, coverage: float) -> tuple[float, list[Notice]]:
    """The half-width. `own` is the model on its training rows, which stands in if too few were held out."""
    if (n_held := sum(map(len, folds))) >= rows_needed(coverage):
        message = (
            f"The time limit cut the folds short, so the intervals rest on {n_held:,} of {len(own):,} rows. "
            "Raise time_limit for all."
        )
        notices = [Notice(code="intervals_cut_short", message=message)] if n_held < len(own) else []
        return half_width(join(folds).residuals, coverage), notices
    message = (
        "The time limit left too little room for folds, so the intervals were fitted to rows that the model "
        "was trained on, and may be too narrow. Raise time_limit."
    )
    return half_width(own.residuals, coverage), [Notice(code="intervals_in_sample", message=message)]


def held_out_coverage(folds: Sequence[Estimates], coverage: float) -> float:
    """The share of rows inside intervals that were fitted to the other folds. NaN with a single fold."""
    if len(folds) < 2:
        return math.nan
    inside = 0
    for at, fold in enumerate(folds):
        width = half_width(join([*folds[:at], *folds[at + 1 :]]).residuals, coverage)
        inside += int(np.count_nonzero(np.abs(fold.residuals) <= width))
    return inside / sum(map(len, folds))
