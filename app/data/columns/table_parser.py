"""Parses a table's columns as numbers, dates or strings."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain
from typing import Any, Literal

import numpy as np
import polars as pl

from svmd.app.data.columns.categories import encode_strings, fit_categories
from svmd.app.data.columns.cells import MISSING, UNREADABLE, Cell, cell_text
from svmd.app.data.columns.column import ColumnSpec, NumberColumn, StringColumn, UsedKind
from svmd.app.data.columns.date_patterns import date_reader
from svmd.app.data.columns.dates import read_date
from svmd.app.data.columns.letter_case import CaseRule
from svmd.app.data.columns.locale import (
    LocaleHints,
    ResolvedLocale,
    Token,
    ValueKind,
    mostly_readable,
    resolve_locale,
)
from svmd.app.data.columns.numbers import read_number
from svmd.app.data.columns.parse import NO_ROWS, ParsedColumn, parse_tokens, to_column
from svmd.app.data.columns.plain import AMBIGUOUS, CLEAR, PlainColumn, PlainColumns
from svmd.app.data.columns.vectorized import Scan, distinct_texts, scan_dates, scan_numbers
from svmd.app.data.columns.vectors import ParsedVectors, look_like_vectors, parse_vectors
from svmd.app.data.columns.zones import clock_times
from svmd.app.data.tables.date_notation import order_of
from svmd.app.data.tables.table import Table
from svmd.app.errors import Notice
from svmd.solver.matrices import Indices, Mask, slices

SAMPLE_ROWS = 200
SWAPPABLE = {"dmy", "mdy"}
LIST_ROWS = 1024  # lists are read this many at a time, as their text is long


class TableParser:
    """Parses columns by name. Given `trained`, a method parses the column as it was in training."""

    def __init__(self, table: Table, target: str | None = None) -> None:
        self._table = table
        self._positions = {name: position for position, name in enumerate(table.cells.columns)}
        self._columns = table.cells.get_columns()
        self._target_position = None if target is None else self._positions[target]
        true_numbers = {self._positions[name]: numbers for name, numbers in table.numbers.items()}
        self._plain = PlainColumns(self._columns, true_numbers)
        self._locales: dict[tuple[tuple[str, ...], str | None], ResolvedLocale] = {}
        self._last_strings: tuple[object, StringColumn] | None = None  # inference and then training read it
        self._last_sample: tuple[str, list[str]] | None = None
        self._case_warnings: dict[str, list[Notice]] = {}
        self._readings = table.readings or {}
        self._looks: dict[str, ValueKind | None] = {}
        # A bound method would make a cycle, which holds the table until the next garbage collection.
        samples = partial(_text_samples, table, self._plain)
        self._hints = LocaleHints(samples, table.delimiter, table.decimal, table.date_order)

    def numbers(self, name: str, trained: ColumnSpec | None = None) -> ParsedColumn:
        plain = self.plain(name)
        return (plain and self._parse_plain(name, plain, trained)) or self._parse("numeric", name, trained)

    def dates(self, name: str, trained: ColumnSpec | None = None) -> ParsedColumn:
        return self._parse("date", name, trained)

    def strings(
        self, name: str, kind: Literal["categorical", "text"], trained: ColumnSpec | None = None
    ) -> StringColumn:
        key = (name, kind, trained)
        if self._last_strings is None or self._last_strings[0] != key:
            spec, texts = trained or self._spec(name, kind), distinct_texts(self.cells(name))
            if trained or kind == "text":
                column = encode_strings(spec, *texts)
            else:
                column, self._case_warnings[name] = fit_categories(spec, *texts, self.case_rule(name))
            self._last_strings = key, column
        return self._last_strings[1]

    def vectors(self, name: str, trained: ColumnSpec | None = None) -> ParsedVectors:
        cells = self.cells(name)
        texts = chain.from_iterable(cells[part].to_list() for part in slices(len(cells), LIST_ROWS))
        spec, field = (trained, "file") if trained else (self._spec(name, "vector"), None)
        return parse_vectors(texts, spec, cells.item, field)

    def values(self, name: str, trained: ColumnSpec) -> ParsedColumn | ParsedVectors:
        """A column of numbers, dates or vectors."""
        if trained.kind == "vector":
            return self.vectors(name, trained)
        return self.numbers(name, trained) if trained.kind == "numeric" else self.dates(name, trained)

    def scan(self, kind: ValueKind, name: str, spec: ColumnSpec) -> Scan:
        """The column before its locale and unit are chosen."""
        cells = self._local_cells(name, spec)
        if kind == "numeric":
            return scan_numbers(cells, self._table.numbers.get(name))
        return scan_dates(cells, self._date_pattern(name, spec), spec.date_parts)

    def holds_vectors(self, name: str) -> bool:
        is_text = self.cells(name).dtype == pl.String and not self.plain(name)
        return is_text and look_like_vectors(self._sample(name))

    def groups(self, name: str) -> StringColumn:
        """Case is never guessed to matter here: a group that was split in two would flatter a score."""
        rule = CaseRule(bool(self._table.keep_case))
        return fit_categories(self._spec(name, "categorical"), *distinct_texts(self.cells(name)), rule)[0]

    def case_rule(self, name: str) -> CaseRule:
        return CaseRule(self._table.keep_case, name in self._table.declared_categories)

    def case_warnings(self, name: str) -> list[Notice]:
        """What was decided about letter case, once the column has been read as categories."""
        return self._case_warnings.get(name, [])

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
            self._looks[name] = self._declared_kind(name) or (
                "numeric" if self.plain(name) else self._guess_kind(name)
            )
        return self._looks[name]

    def plain(self, name: str) -> PlainColumn | None:
        return self._plain.get(self._positions[name])

    def cells(self, name: str) -> pl.Series:
        return self._columns[self._positions[name]]

    def position(self, name: str) -> int:
        return self._positions[name]

    def _declared_kind(self, name: str) -> ValueKind | None:
        """None if the file declares neither kind, or if most cells cannot be read as it says."""
        declared = self._table.declared_types.get(name)
        if declared == "date":
            read = date_reader(self._table.date_patterns.get(name))
            return "date" if mostly_readable(_read_each(read, self._sample(name))) else None
        if declared == "number" or (declared == "numeric" and self.plain(name)):
            return "numeric"
        if declared == "numeric" and mostly_readable(_read_each(read_number, self._sample(name))):
            return "numeric"
        return None

    def _sample(self, name: str) -> list[str]:
        if self._last_sample is None or self._last_sample[0] != name:
            self._last_sample = name, _sample(self.cells(name))
        return self._last_sample[1]

    def _guess_kind(self, name: str) -> ValueKind | None:
        cells = self.cells(name)
        if cells.dtype.is_temporal() and cells.count():
            return "date"
        sample = self._sample(name)
        numbers = _read_each(read_number, sample)
        if len(cells) > SAMPLE_ROWS and 2 * numbers.count(MISSING) > len(numbers):
            sample = _sample(cells.unique(maintain_order=True))  # missing markers may crowd out the values
            numbers = _read_each(read_number, sample)
        if not mostly_readable(numbers):
            return "date" if mostly_readable(_read_each(read_date, sample)) else None
        present = (text for text, cell in zip(sample, numbers, strict=True) if cell is not MISSING)
        return "numeric" if any(read_date(text) is UNREADABLE for text in present) else "date"  # 20240131

    def _parse_plain(self, name: str, plain: PlainColumn, trained: ColumnSpec | None) -> ParsedColumn | None:
        """The locale is resolved once for all columns with the same forms. None if `_parse` is needed."""
        key = (plain.forms, trained.decimal if trained else None)
        if key not in self._locales and name not in self._readings:
            tokens = [Token(read_number(form), form, 0) for form in plain.forms]
            self._locales[key] = resolve_locale("numeric", name, tokens, self._hints, key[1])
        settled = self._readings.get(name)
        locale, ambiguity, warning = ResolvedLocale(settled.locale) if settled else self._locales[key]
        has_thousands = any(form in AMBIGUOUS and (locale or ".") not in form for form in plain.forms)
        if ambiguity or warning or has_thousands:
            return None
        spec = trained or self._spec(name, "numeric", decimal=locale, zero_or_one=plain.zero_or_one)
        return ParsedColumn(NumberColumn(spec, plain.values), NO_ROWS, None, [])

    def _parse(self, kind: ValueKind, name: str, trained: ColumnSpec | None) -> ParsedColumn:
        spec = trained or self._spec(name, kind)
        cells, scan = self._local_cells(name, spec), self.scan(kind, name, spec)
        pattern = self._date_pattern(name, spec) if kind == "date" else None
        if trained is None and kind == "numeric":
            spec = replace(spec, zero_or_one=scan.is_zero_or_one())
        result = parse_tokens(
            kind, scan.tokens, spec, self._hints, training=trained is None, settled=self._readings.get(name)
        )
        if pattern and trained is None:
            result = result._replace(spec=_with_pattern(result.spec, pattern, _sample(cells)))
        values = scan.finish(result.values, result.reading.locale)
        if kind == "date" and result.spec.unit:  # a plain date among times of day
            is_plain = np.isfinite(values)
            is_plain[scan.other_rows] = False
            values[is_plain] = np.inf
        return to_column(values, result, cells.item)

    def _local_cells(self, name: str, spec: ColumnSpec) -> pl.Series:
        zone = self._table.time_zones.get(name) if spec.date_parts else None
        return clock_times(name, self.cells(name), zone) if zone else self.cells(name)

    def _date_pattern(self, name: str, spec: ColumnSpec) -> str | None:
        """The file's pattern, or else that of the training file."""
        declared, imposed = self._table.date_patterns.get(name), self._table.date_order
        if declared is None:
            is_overruled = spec.date_pattern and imposed and spec.date_order not in (imposed, None)
            return None if is_overruled else spec.date_pattern
        # 0.1.0 guessed the order where a file declared several. Its models keep reading them so.
        is_swapped = {spec.date_order, order_of(declared)} == SWAPPABLE
        return None if is_swapped and not (imposed or spec.order_declared) else declared

    def _spec(self, name: str, kind: UsedKind, **reading: Any) -> ColumnSpec:
        position, width = self._positions[name], len(self._positions)
        return ColumnSpec(
            name, kind, position, table_width=width, target_position=self._target_position, **reading
        )


def _text_samples(table: Table, plain_columns: PlainColumns) -> Iterator[list[str]]:
    """A sample of each text column, for `LocaleHints`. Plain columns that add no evidence are skipped."""
    unseen = dict(zip(".,", CLEAR, strict=True))
    for position, cells in enumerate(table.cells):
        plain = plain_columns.get(position)
        if cells.dtype != pl.String or (plain and set(plain.forms).isdisjoint(unseen.values())):
            continue
        true_numbers = table.numbers.get(cells.name)
        sample = _sample(cells if true_numbers is None else cells.filter(true_numbers.is_null()))
        yield sample
        if plain:
            shown = [list(read_number(text).by_locale or ()) for text in sample]
            unseen = {mark: form for mark, form in unseen.items() if [mark] not in shown}


def _with_pattern(spec: ColumnSpec, pattern: str, sample: list[str]) -> ColumnSpec:
    """Stores the declared order of day and month, and the whole pattern only if the dates need it."""
    order, read = order_of(pattern), date_reader(pattern)

    def value(cell: Cell) -> float | None:
        return None if cell in (MISSING, UNREADABLE) else (cell.by_locale or {}).get(order or "", cell.value)

    is_needed = any(value(read(text)) != value(read_date(text)) for text in sample)
    kept = pattern if is_needed else None
    return replace(spec, date_order=order, date_pattern=kept, order_declared=order in SWAPPABLE)


def _read_each(read: Callable[[str], Cell], texts: list[str]) -> list[Cell]:
    cells = {text: read(text) for text in set(texts)}
    return [cells[text] for text in texts]


def _sample(cells: pl.Series) -> list[str]:
    cells = cells.drop_nulls() if len(cells) > SAMPLE_ROWS else cells
    if len(cells) > SAMPLE_ROWS:
        cells = cells.gather(sample_rows(len(cells)))
    return [cell_text(value) for value in cells.to_list() if value is not None]


@lru_cache(maxsize=256)
def sample_rows(n_rows: int) -> Indices:
    return np.random.default_rng(0).choice(n_rows, SAMPLE_ROWS, replace=False)
