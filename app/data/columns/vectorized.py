"""Parses a long column quickly: Polars casts the plain cells, and Python parses each other text once."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from svmd.app.data.columns.cells import Cell, cell_text
from svmd.app.data.columns.date_patterns import date_reader
from svmd.app.data.columns.dates import DAY
from svmd.app.data.columns.locale import Token
from svmd.app.data.columns.numbers import read_number
from svmd.app.data.tables.date_notation import order_of
from svmd.solver.matrices import Floats, Indices, Mask

SHORT_ROWS = 500  # up to here, plain Python is faster than the overhead of a Polars call
MAY_BE_THOUSANDS = r"^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
ISO_DATETIME = r"^([1-9][0-9]{3}-[0-9]{2}-[0-9]{2})[T ]([0-9]{2}:[0-9]{2}:[0-5][0-9](?:\.[0-9]{1,6})?)Z?$"
ISO_WITH_OFFSET = r"^([0-9-]{10}[T ][0-9:]{8}(?:\.[0-9]{1,6})?)[-+][01][0-9]:[0-5][0-9]$"


@dataclass
class Scan:
    """A partly parsed column. Plain rows have their values, and each other row points to a token."""

    values: Floats  # NaN where missing or not plain; infinite where unreadable
    tokens: list[Token] = field(default_factory=list)  # the last few represent the plain rows
    other_rows: Indices = field(default_factory=lambda: np.empty(0, np.intp))
    other_codes: Indices = field(default_factory=lambda: np.empty(0, np.intp))
    ambiguous: dict[str, Mask] = field(default_factory=dict)  # plain rows like 1.234, by their mark

    def is_zero_or_one(self) -> bool:
        written = (
            number
            for token in self.tokens
            for number in (token.cell.by_locale or {"": token.cell.value}).values()
        )
        plain = (self.values == 0) | (self.values == 1) | np.isnan(self.values)
        return bool(plain.all()) and all(number in (0, 1) or math.isnan(number) for number in written)

    def finish(self, token_values: list[float], locale: str | None) -> Floats:
        self.values[self.other_rows] = np.array(token_values)[self.other_codes]
        for mark, rows in self.ambiguous.items():
            if mark != (locale or "."):
                self.values[rows] = np.rint(self.values[rows] * 1000)
        return self.values


def distinct_texts(cells: pl.Series) -> tuple[list[str], Indices]:
    """The distinct cells in order of appearance, and each row's position among them (−1 if null)."""
    if len(cells) <= SHORT_ROWS and cells.dtype in (pl.String, pl.Int64, pl.Boolean):
        seen: dict[object, int] = {}
        found = [-1 if cell is None else seen.setdefault(cell, len(seen)) for cell in cells.to_list()]
        return list(map(cell_text, seen)), np.array(found, np.intp)
    distinct = cells.drop_nulls().unique(maintain_order=True)
    if distinct.is_empty():
        return [], np.full(len(cells), -1, np.intp)
    positions = pl.int_range(len(distinct), eager=True)
    codes = cells.replace_strict(distinct, positions, default=-1, return_dtype=pl.Int64).to_numpy()
    texts = distinct.to_list()
    return texts if cells.dtype == pl.String else [cell_text(value) for value in texts], codes


def scan_numbers(cells: pl.Series, true_numbers: pl.Series | None) -> Scan:
    if cells.dtype.is_numeric():
        return Scan(to_floats(cells))
    if cells.dtype != pl.String:
        return _tokenize_rest(read_number, cells, Scan(np.full(len(cells), np.nan)))
    if true_numbers is not None:
        cells = cells.set(true_numbers.is_not_null(), None)
    plain = cells.cast(pl.Float64, strict=False)
    marks = "."
    if plain.null_count() > cells.null_count():
        cells, marks = cells.str.strip_chars(" "), ".,"
        plain = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    values = to_floats(plain)
    is_plain = np.isfinite(values)
    values[~is_plain] = np.nan
    scan = _tokenize_rest(read_number, cells, Scan(values))
    if is_plain.any():
        scan.tokens.append(Token(Cell(0.0), "", int(is_plain.argmax())))
    for mark in marks:
        marked = is_plain & _contains(cells, re.escape(mark))
        if marked.any():
            scan.ambiguous[mark] = marked & _contains(cells, MAY_BE_THOUSANDS)
            for rows in (scan.ambiguous[mark], marked & ~scan.ambiguous[mark]):
                if rows[row := int(rows.argmax())]:
                    scan.tokens.append(Token(read_number(cells[row]), cells[row], row))
    if true_numbers is not None:
        scan.values = np.where(to_mask(true_numbers.is_not_null()), to_floats(true_numbers), values)
    return scan


def scan_dates(cells: pl.Series, pattern: str | None = None, local: bool = False) -> Scan:
    """With `local`, a zone in the text is ignored."""
    read = date_reader(pattern, local)
    if local and cells.dtype == pl.String and pattern is None:  # this makes most such cells plain
        cells = cells.str.replace(ISO_WITH_OFFSET, "$1")
    is_iso = pattern is None or order_of(pattern) == "ymd"
    if cells.dtype == pl.String and is_iso and _contains(cells, ISO_DATETIME).any():
        iso = cells.set(~cells.str.contains(ISO_DATETIME).fill_null(False), None)
        iso = iso.str.replace("T", " ", literal=True).str.strip_suffix("Z")
        moments = iso.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False)
    elif cells.dtype in (pl.Date, pl.Datetime):
        moments = cells
    else:
        return _tokenize_rest(read, cells, Scan(np.full(len(cells), np.nan)))
    scan = _tokenize_rest(read, cells, Scan(to_floats(moments.dt.epoch("us")) / DAY))
    if n_plain := moments.count():
        scan.tokens.append(Token(Cell(0.0), "", 0, n_plain))
    return scan


def _tokenize_rest(read: Callable[[str], Cell], cells: pl.Series, scan: Scan) -> Scan:
    unread = np.isnan(scan.values)
    rows = np.flatnonzero(unread & to_mask(cells.is_not_null()) if cells.has_nulls() else unread)
    if len(rows):
        texts, codes = distinct_texts(cells.gather(rows))
        _, firsts, counts = np.unique(codes, return_index=True, return_counts=True)
        found = zip(texts, rows[firsts].tolist(), counts.tolist(), strict=True)
        scan.tokens = [Token(read(text), text, row, count) for text, row, count in found]
        scan.other_rows, scan.other_codes = rows, codes
    return scan


def to_floats(cells: pl.Series) -> Floats:
    return cells.cast(pl.Float64).to_numpy(writable=True)


def _contains(cells: pl.Series, pattern: str) -> Mask:
    if len(cells) > SHORT_ROWS:
        return to_mask(cells.str.contains(pattern))
    search = re.compile(pattern).search
    return np.array([bool(text and search(text)) for text in cells.to_list()], bool)


def to_mask(booleans: pl.Series) -> Mask:
    return (booleans.fill_null(False) if booleans.has_nulls() else booleans).to_numpy()
