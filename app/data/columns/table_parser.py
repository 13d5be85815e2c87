"""Parses a table's columns as numbers, dates or strings."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

import numpy as np
import polars as pl

from svmd.app.data.columns.categories import encode_strings
from svmd.app.data.columns.cells import MISSING, UNREADABLE, cell_text
from svmd.app.data.columns.column import ColumnSpec, StringColumn, UsedKind
from svmd.app.data.columns.dates import read_date
from svmd.app.data.columns.locale import LocaleHints, ValueKind, mostly_readable
from svmd.app.data.columns.numbers import read_number
from svmd.app.data.columns.parse import ParsedColumn, parse_tokens, to_column
from svmd.app.data.columns.vectorized import distinct_texts, scan_dates, scan_numbers
from svmd.app.data.tables.table import Table
from svmd.solver.matrices import Mask

SAMPLE_ROWS = 200


class TableParser:
    """Parses columns by name. Given `trained`, a method parses the column as it was in training."""

    def __init__(self, table: Table, target: str | None = None) -> None:
        self._table = table
        self._positions = {name: position for position, name in enumerate(table.cells.columns)}
        self._target = target
        self._looks: dict[str, ValueKind | None] = {}
        self._hints = LocaleHints(self._text_samples, table.delimiter, table.decimal, table.date_order)

    def numbers(self, name: str, trained: ColumnSpec | None = None) -> ParsedColumn:
        return self._parse("numeric", name, trained)

    def dates(self, name: str, trained: ColumnSpec | None = None) -> ParsedColumn:
        return self._parse("date", name, trained)

    def strings(
        self, name: str, kind: Literal["categorical", "text"], trained: ColumnSpec | None = None
    ) -> StringColumn:
        spellings, codes = distinct_texts(self._cells(name))
        return encode_strings(trained or self._spec(name, kind), spellings, codes, training=trained is None)

    def missing(self, name: str) -> Mask:
        kind = self.looks_like(name)
        if kind is None:
            return np.less(self.strings(name, "categorical").codes, 0)
        parsed = self._parse(kind, name, None)
        missing: Mask = np.isnan(parsed.column.values)
        missing[parsed.unreadable] = False
        return missing

    def looks_like(self, name: str) -> ValueKind | None:
        """Whether most cells in a sample are numbers or dates. None if they are neither."""
        if name not in self._looks:
            self._looks[name] = self._guess_kind(self._cells(name))
        return self._looks[name]

    def _guess_kind(self, cells: pl.Series) -> ValueKind | None:
        if cells.dtype.is_temporal() and cells.count():
            return "date"
        sample = _sample(cells)
        numbers = [read_number(text) for text in sample]
        if len(cells) > SAMPLE_ROWS and 2 * numbers.count(MISSING) > len(numbers):
            sample = _sample(cells.unique(maintain_order=True))  # missing markers may crowd out the values
            numbers = [read_number(text) for text in sample]
        if not mostly_readable(numbers):
            return "date" if mostly_readable([read_date(text) for text in sample]) else None
        present = (text for text, cell in zip(sample, numbers, strict=True) if cell is not MISSING)
        return "numeric" if any(read_date(text) is UNREADABLE for text in present) else "date"  # 20240131

    def _parse(self, kind: ValueKind, name: str, trained: ColumnSpec | None) -> ParsedColumn:
        cells = self._cells(name)
        scan = scan_numbers(cells, self._table.numbers.get(name)) if kind == "numeric" else scan_dates(cells)
        spec = trained or self._spec(name, kind)
        if trained is None and kind == "numeric":
            spec = replace(spec, zero_or_one=scan.is_zero_or_one())
        result = parse_tokens(kind, scan.tokens, spec, self._hints, training=trained is None)
        values = scan.finish(result.values, result.locale)
        if kind == "date" and result.spec.unit:  # a plain date among times of day
            is_plain = np.isfinite(values)
            is_plain[scan.other_rows] = False
            values[is_plain] = np.inf
        return to_column(values, result, cells.item)

    def _cells(self, name: str) -> pl.Series:
        return self._table.cells.to_series(self._positions[name])

    def _spec(self, name: str, kind: UsedKind) -> ColumnSpec:
        target_position = None if self._target is None else self._positions[self._target]
        width = len(self._positions)
        return ColumnSpec(
            name, kind, self._positions[name], table_width=width, target_position=target_position
        )

    def _text_samples(self) -> Iterator[list[str]]:
        for cells in self._table.cells:
            if cells.dtype == pl.String:
                true_numbers = self._table.numbers.get(cells.name)
                yield _sample(cells if true_numbers is None else cells.filter(true_numbers.is_null()))


def _sample(cells: pl.Series) -> list[str]:
    cells = cells.drop_nulls()
    if len(cells) > SAMPLE_ROWS:
        cells = cells.gather(np.random.default_rng(0).choice(len(cells), SAMPLE_ROWS, replace=False))
    return [cell_text(value) for value in cells.to_list()]
