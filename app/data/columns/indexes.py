"""Recognises the index of a data frame, saved as a column.

After a sample, a join or a filter it no longer counts the rows, but it still tells where each came from. In
a table that was once sorted by class, that gives the label away.
"""

import re

import numpy as np
import polars as pl

from svmd.app.data.columns.table_parser import TableParser
from svmd.app.data.tables.table import Table
from svmd.solver.matrices import Floats

# What R, pandas and Dask call an index that they turn into a column.
ROW_NAMES = re.compile(r"row[._]?names|_row|__index_level_\d+__|__null_dask_index__", re.IGNORECASE)
# What pandas and readr call a first column without a name, and what R and SQL make of pandas' name.
ONCE_UNNAMED = re.compile(r"unnamed[:._ ]*0([._]\d+)*(_level_\d+)?|\.\.\.1|", re.IGNORECASE)
RESET_INDEX = ("index", "level_0")
# What R, data.table, Spark and DuckDB call such a column. If another column matches the pattern beside a
# name, as X2 does beside X1, both are probably features.
GENERATED = {
    "X": "[A-Z]|X2",
    "X.1": r"X\.3",
    "X1": "X[02]",
    "V1": "V[02]",
    "_c0": "_c1",
    "column0": "column1",
    "column00": "column01",
}
MAX_LEVELS = 4  # a name that could also be a measurement's must be among these first columns
MIN_DISTINCT = 20


def index_reason(table: Table, parser: TableParser, name: str) -> str | None:
    """Why the column is a saved index, or None if it is not."""
    if ROW_NAMES.fullmatch(name):
        return "Its name is that of a saved index."
    position = parser.position(name)
    is_unnamed = position < table.n_unnamed or ONCE_UNNAMED.fullmatch(name)
    if not is_unnamed and (position >= MAX_LEVELS or (name not in RESET_INDEX and name not in GENERATED)):
        return None
    if parser.holds_vectors(name):
        return None
    looks = parser.looks_like(name)
    if looks is None and is_unnamed and table.cells.width > 2 and _all_differ(parser.cells(name)):
        return "It has no name of its own and a different value in each row, as a saved index does."
    if looks != "numeric":
        return None
    values = parser.numbers(name).column.values
    values = values[np.isfinite(values)]
    if not _are_row_numbers(values):
        return None
    if is_unnamed:
        return "It has no name of its own and holds whole numbers, as a saved index does."
    if table.cells.width > 2 and _is_renamed_index(name, values, table.cells.columns):
        return "Its name and its values are those of a saved index."
    return None


def _all_differ(cells: pl.Series) -> bool:
    return cells.n_unique() == len(cells) > 2


def _are_row_numbers(values: Floats) -> bool:
    """Whole numbers, or R's names for the rows that a sample repeats: 12, 12.1, 12.2."""
    is_whole = values == np.floor(values)
    if is_whole.all():
        return len(values) > 0
    has_original = np.isin(np.floor(values[~is_whole]), values[is_whole])
    return bool(
        has_original.mean() > 0.5 and len(np.unique(values)) > 0.9 * len(values) and values.min() >= 1
    )


def _is_renamed_index(name: str, values: Floats, columns: list[str]) -> bool:
    n_distinct = len(np.unique(values))
    if values.min() < 0 or n_distinct < MIN_DISTINCT:
        return False
    if name in RESET_INDEX:  # joined tables repeat their row numbers
        return bool(4 * n_distinct > len(values) or (np.diff(values) == 1).mean() > 0.8)
    in_series = any(re.fullmatch(GENERATED[name], other) for other in columns if other != name)
    return not in_series and n_distinct > 0.9 * len(values)
