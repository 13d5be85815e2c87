"""Counts a column's missing and distinct values, with fast paths that avoid parsing every cell."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from svmd.app.data.columns.missing import ALWAYS_MISSING
from svmd.app.data.columns.table_parser import TableParser
from svmd.app.data.columns.vectorized import SHORT_ROWS
from svmd.app.data.tables.table import DecimalMark
from svmd.solver.matrices import Floats

SAMPLE_LEVELS = 200
MAX_EXACT_COUNT = 50_000
CLEAR_DECIMAL_POINT = re.compile(r"-?(0\.\d+|\d+\.(\d\d?|\d{4,}))")  # not 1.234, which may be a thousand
SMALLEST_DATE = 10_000  # larger whole numbers may be dates, such as 20240131


@dataclass(frozen=True)
class ValueCounts:
    n_rows: int
    n_missing: int
    n_distinct: int
    sample: list[str]  # of the distinct values


def count_values(parser: TableParser, name: str) -> ValueCounts:
    cells = parser.cells(name)
    is_long_text = cells.dtype == pl.String and len(cells) > MAX_EXACT_COUNT / 2
    if is_long_text and cells.approx_n_unique() > MAX_EXACT_COUNT:  # type: ignore[operator]
        # Too many to normalise in Python, so only case and padding are ignored.
        keys = cells.str.strip_chars().str.to_lowercase()
        present = ~keys.is_in([*ALWAYS_MISSING, "na"]).fill_null(True)
        firsts = cells.filter(present & keys.hash().is_first_distinct())
        sample = firsts.gather_every(len(firsts) // SAMPLE_LEVELS + 1).to_list()
        return ValueCounts(len(cells), len(cells) - int(present.sum()), len(firsts), sample)
    column = parser.strings(name, "categorical")
    sample = column.levels[:: len(column.levels) // SAMPLE_LEVELS + 1]
    return ValueCounts(len(cells), int(np.count_nonzero(column.codes < 0)), len(column.levels), sample)


def cast_numbers(cells: pl.Series, decimal: DecimalMark | None) -> Floats | None:
    """The present values, if every cell is a bare number that can be read in only one way."""
    if cells.dtype != pl.String or decimal == ",":
        return None
    cells = cells.drop_nulls() if len(cells) > SHORT_ROWS else cells
    first = [text for text in cells.head(SHORT_ROWS).to_list() if text is not None][:20]
    whole = all(text.removeprefix("-").isdigit() for text in first)
    if not first or not (whole or any(map(CLEAR_DECIMAL_POINT.fullmatch, first))):
        return None
    numbers = cells.drop_nulls().cast(pl.Int64 if whole else pl.Float64, strict=False)
    if numbers.has_nulls():
        return None
    present: Floats = numbers.to_numpy().astype(np.float64, copy=False)
    if not np.isfinite(present).all() or (whole and present.min() >= SMALLEST_DATE):
        return None
    return present
