"""Warns of target leakage: one column that predicts the label almost perfectly.

Combinations of columns are not checked. The column is kept, as only the user knows when its value is known.
"""

import numpy as np

from svmd.app.data.columns.column import Column, NumberColumn
from svmd.app.errors import Notice, quote
from svmd.solver.matrices import Indices

SAMPLE_ROWS = 20_000
MIN_BASELINE_ERRORS = 10  # rows outside the largest class; with fewer, a perfect split may be luck
MAX_ERROR_RATIO = 0.03  # relative to the errors of always predicting the largest class
MAX_LISTED = 5


def find_leaks(columns: list[Column], y: Indices, target: str) -> list[Notice]:
    rows = np.arange(len(y))
    if len(y) > SAMPLE_ROWS:
        rows = np.random.default_rng(0).choice(len(y), SAMPLE_ROWS, replace=False)
    y = y[rows]
    baseline_errors = len(y) - np.bincount(y).max()
    if baseline_errors < MIN_BASELINE_ERRORS:
        return []
    scored = sorted((_rule_errors(column.take(rows), y), column.spec.name) for column in columns)
    return [
        Notice(
            code="possible_leak",
            message=f"Column {quote(name)} alone gives {quote(target)} away in "
            f"{100 * (len(y) - errors) // len(y)}% of the rows. If it is not known before the label is, "
            "it is a leak and the scores are too good: list it under ignore.",
        )
        for errors, name in scored[:MAX_LISTED]
        if errors <= MAX_ERROR_RATIO * baseline_errors
    ]


def _rule_errors(column: Column, y: Indices) -> int:
    """The errors of a one-column rule that predicts each value's commonest class. Missing is a value."""
    cells = column.values if isinstance(column, NumberColumn) else column.codes
    _, groups, sizes = np.unique(cells, return_inverse=True, return_counts=True)
    n_classes = int(y.max()) + 1
    pairs, counts = np.unique(groups * n_classes + y, return_counts=True)
    by_group_then_count = np.lexsort((counts, pairs // n_classes))
    commonest = by_group_then_count[np.cumsum(np.bincount(pairs // n_classes)) - 1]
    misclassified = len(y) - int(counts[commonest].sum())
    # A value seen once is always predicted correctly, which proves nothing, so it counts as an error.
    unexplained = int(np.count_nonzero(sizes == 1))
    if isinstance(column, NumberColumn):
        # Thresholds may do better: each class gets one interval, and each stray row adds two cuts.
        cuts = int(np.count_nonzero(np.diff(pairs[commonest] % n_classes)))
        unexplained = min(unexplained, max(0, cuts - n_classes + 2) // 2)
    return misclassified + unexplained
