"""Points out a column that gives the label away. Such a column is often filled in after the outcome."""

import numpy as np

from svmd.app.data.columns.column import Column, NumberColumn
from svmd.app.errors import Notice, quote
from svmd.solver.matrices import Indices

SAMPLE_ROWS = 20_000
FEWEST_TO_EXPLAIN = 10  # rows outside the largest class; with fewer, a perfect split may be luck
ERRORS_LEFT = 0.03  # as a share of the errors made by always answering the largest class
MOST_NAMED = 5


def find_leaks(columns: list[Column], y: Indices, target: str) -> list[Notice]:
    rows = np.arange(len(y))
    if len(y) > SAMPLE_ROWS:
        rows = np.random.default_rng(0).choice(len(y), SAMPLE_ROWS, replace=False)
    y = y[rows]
    baseline_errors = len(y) - np.bincount(y).max()
    if baseline_errors < FEWEST_TO_EXPLAIN:
        return []
    scored = sorted((_errors_alone(column.take(rows), y), column.spec.name) for column in columns)
    return [
        Notice(
            code="possible_leak",
            message=f"Column {quote(name)} alone gives {quote(target)} away in "
            f"{100 * (len(y) - errors) // len(y)}% of the rows. If it is not known before the label is, "
            "it is a leak and the scores are too good: list it under ignore.",
        )
        for errors, name in scored[:MOST_NAMED]
        if errors <= ERRORS_LEFT * baseline_errors
    ]


def _errors_alone(column: Column, y: Indices) -> int:
    """How many rows a simple rule on this column gets wrong. A gap counts as a value."""
    cells = column.values if isinstance(column, NumberColumn) else column.codes
    _, groups, sizes = np.unique(cells, return_inverse=True, return_counts=True)
    n_classes = int(y.max()) + 1
    pairs, counts = np.unique(groups * n_classes + y, return_counts=True)
    by_group_then_count = np.lexsort((counts, pairs // n_classes))
    commonest = by_group_then_count[np.cumsum(np.bincount(pairs // n_classes)) - 1]
    outvoted = len(y) - int(counts[commonest].sum())
    # A table from value to class cannot vouch for a value that it has seen only once.
    unexplained = int(np.count_nonzero(sizes == 1))
    if isinstance(column, NumberColumn):
        # Thresholds give each class one stretch of the number line. A stray row makes two more cuts.
        cuts = int(np.count_nonzero(np.diff(pairs[commonest] % n_classes)))
        unexplained = min(unexplained, max(0, cuts - n_classes + 2) // 2)
    return outvoted + unexplained
