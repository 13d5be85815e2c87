"""Warns of target leakage: one column that predicts the label almost perfectly.

Combinations of columns are not checked. The column is kept, as only the user knows when its value is known.
"""

import numpy as np

from svmd.app.data.columns.column import Column, NumberColumn, column_cells
from svmd.app.data.columns.repeats import group_codes
from svmd.app.errors import Notice, quote
from svmd.solver.matrices import Floats, Indices, Mask, slices

SAMPLE_ROWS = 20_000
BATCH_CELLS = 1 << 16
MIN_BASELINE_ERRORS = 10  # rows outside the largest class; with fewer, a perfect split may be luck
MAX_ERROR_RATIO = 0.03  # relative to the errors of always predicting the largest class
MIN_VALUES, MIN_R2 = 20, 0.998  # for a numeric target: the fewest different values, and the R² of a leak
MAX_LISTED = 5


def find_leaks(columns: list[Column], y: Indices, target: str) -> list[Notice]:
    rows = _sample(len(y))
    y = y[rows]
    baseline_errors = len(y) - np.bincount(y).max()
    if baseline_errors < MIN_BASELINE_ERRORS:
        return []
    scored: list[tuple[int, str, int]] = []
    for part in slices(len(columns), BATCH_CELLS // len(y)):
        cells = np.array([column_cells(column)[rows] for column in columns[part]], np.float64)
        is_number = np.array([isinstance(column, NumberColumn) for column in columns[part]])
        names = [column.spec.name for column in columns[part]]
        scored += zip(
            _rule_errors(cells, is_number, y).tolist(), names, range(part.start, part.stop), strict=True
        )
    return [
        Notice(
            code="possible_leak",
            message=f"Column {quote(name)} alone gives {quote(target)} away in "
            f"{100 * (len(y) - errors) // len(y)}% of the rows. {_remedy(columns[at])}",
        )
        for errors, name, at in sorted(scored)[:MAX_LISTED]
        if errors <= MAX_ERROR_RATIO * baseline_errors
    ]


def find_correlated(columns: list[Column], y: Floats, target: str) -> list[Notice]:
    """For a numeric target: the columns that are the same measurement in another unit, or nearly."""
    rows = _sample(len(y))
    y = y[rows]
    if len(np.unique(y)) < MIN_VALUES:
        return []
    numbers, y = [column for column in columns if isinstance(column, NumberColumn)], y - y.mean()
    scored: list[tuple[float, str]] = []
    for part in slices(len(numbers), BATCH_CELLS // len(y)):
        cells = np.array([column.values[rows] for column in numbers[part]])
        known = ~np.isnan(cells)
        with np.errstate(all="ignore"):  # a constant or huge column gives NaN, which is no leak
            means = np.nansum(cells, axis=1) / known.sum(axis=1)
            cells = np.where(known, cells - means[:, None], 0)
            shares = (cells @ y / np.linalg.norm(cells, axis=1) / np.linalg.norm(y)) ** 2
        names = [column.spec.name for column in numbers[part]]
        scored += [each for each in zip(shares.tolist(), names, strict=True) if MIN_R2 <= each[0] < np.inf]
    return [
        Notice(
            code="possible_leak",
            message=f"A straight line through column {quote(name)} alone gives {quote(target)} away, with an "
            f"R² of {share:.4f}. If it is not known before the target is, it is a leak and the scores are "
            "too good: list it under ignore.",
        )
        for share, name in sorted(scored, reverse=True)[:MAX_LISTED]
    ]


def _remedy(column: Column) -> str:
    """A column of groups needs group_column. Ignoring it would hide the warning, but not fix the score."""
    leak = "it is not known before the label is, it is a leak and the scores are too good"
    if group_codes(column) is None:
        return f"If {leak}: list it under ignore."
    return (
        f"If it says whom or what a row is from, send group_column={column.spec.name}, so that the scores "
        f"are of new groups. Otherwise, if {leak}: list it under ignore."
    )


def _sample(n_rows: int) -> Indices:
    if n_rows <= SAMPLE_ROWS:
        return np.arange(n_rows)
    return np.random.default_rng(0).choice(n_rows, SAMPLE_ROWS, replace=False)


def _rule_errors(cells: Floats, is_number: Mask, y: Indices) -> Indices:
    """For each column, the errors of a rule that predicts each value's commonest class. Missing is a value.

    `cells` has the shape (columns, rows). A group is the rows that share a value in one column.
    """
    n_columns, n_classes = len(cells), int(y.max()) + 1
    order = cells.argsort(axis=1)
    ordered = np.take_along_axis(cells, order, axis=1)
    starts = np.ones(cells.shape, bool)
    starts[:, 1:] = (ordered[:, 1:] != ordered[:, :-1]) & ~np.isnan(ordered[:, :-1])  # NaN sorts last
    groups, owners = starts.cumsum() - 1, starts.nonzero()[0]
    pairs, counts = np.unique(groups * n_classes + y[order].ravel(), return_counts=True)
    by_group_then_count = np.lexsort((counts, pairs // n_classes))
    commonest = by_group_then_count[np.cumsum(np.bincount(pairs // n_classes)) - 1]
    misclassified = len(y) - np.bincount(owners, counts[commonest]).astype(np.intp)
    # A value seen once is always predicted correctly, which proves nothing, so it counts as an error.
    unexplained = np.bincount(owners[np.bincount(groups) == 1], minlength=n_columns)
    # Among numbers, thresholds may do better: each class gets one interval, and each stray row adds two cuts.
    is_cut = (np.diff(pairs[commonest] % n_classes) != 0) & (np.diff(owners) == 0)
    strays = (np.bincount(owners[1:][is_cut], minlength=n_columns) - n_classes + 2).clip(min=0) // 2
    errors: Indices = misclassified + np.where(is_number, np.minimum(unexplained, strays), unexplained)
    return errors
