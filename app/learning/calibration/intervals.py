"""Intervals f ± h, with h a quantile of held-out residuals, as in split conformal prediction.

They hold their share of new rows on average, if those are drawn as the training rows were.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from svmd.app.errors import Notice, ProblemError
from svmd.app.learning.metrics.scored import Estimates, join
from svmd.solver.matrices import Floats

SLACK = 1e-9  # so that rounding in coverage × rows never costs a rank


def rows_needed(coverage: float) -> int:
    """With fewer residuals, even the largest holds less than `coverage` of new rows."""
    return max(math.ceil(coverage / (1 - coverage) - SLACK), 2)


def check_coverage(coverage: float, n_rows: int) -> None:
    if n_rows < (needed := rows_needed(coverage)):
        detail = (
            f"coverage={coverage} needs {needed:,} rows, and there are {n_rows:,} to hold out. "
            "Add rows, or lower it."
        )
        raise ProblemError("invalid_value", detail, field="coverage")


def half_width(residuals: Floats, coverage: float) -> float:
    rank = min(max(math.ceil(coverage * (len(residuals) + 1) - SLACK), 1), len(residuals))
    return float(np.partition(np.abs(residuals), rank - 1)[rank - 1])


def fit_intervals(
    folds: Sequence[Estimates], own: Estimates, coverage: float, cut_short: bool
) -> tuple[float, list[Notice]]:
    """The half-width. `own` is the model on its training rows, which stands in if too few were held out."""
    if (n_held := sum(map(len, folds))) >= rows_needed(coverage):
        message = (
            f"The time limit cut the folds short, so the intervals rest on {n_held:,} of {len(own):,} rows. "
            "Raise time_limit for all."
        )
        notices = [Notice(code="intervals_cut_short", message=message)] if cut_short else []
        return half_width(join(folds).residuals, coverage), notices
    message = (
        "The time limit left too little room for folds, so the intervals were fitted to rows that the model "
        "was trained on, and may be too narrow. Raise time_limit."
    )
    return half_width(own.residuals, coverage), [Notice(code="intervals_in_sample", message=message)]


def held_out_coverage(folds: Sequence[Estimates], coverage: float, in_time_order: bool = False) -> float:
    """The share of rows inside intervals that were fitted to the other folds. NaN with a single fold.

    In time order only earlier folds are used, so the first is not judged.
    """
    if len(folds) < 2:
        return math.nan
    errors, inside = np.abs(join(folds).residuals), []
    bounds = np.cumsum([0, *map(len, folds)])
    for start, end in pairwise(bounds[1:] if in_time_order else bounds):
        others = errors[:start] if in_time_order else np.append(errors[:start], errors[end:])
        inside.append(errors[start:end] <= half_width(others, coverage))
    return float(np.concatenate(inside).mean())
