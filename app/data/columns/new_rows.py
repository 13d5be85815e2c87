"""Finds a model's columns in a new table or in JSON records, and parses them as they were in training."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import get_close_matches
from itertools import count, islice
from typing import Any

import numpy as np
import polars as pl

from svmd.app.data.columns.categories import encode_strings
from svmd.app.data.columns.cells import MISSING, UNREADABLE, Cell, cell_text
from svmd.app.data.columns.column import Column, ColumnSpec, NumberColumn, StringColumn, VectorColumn
from svmd.app.data.columns.date_patterns import date_reader
from svmd.app.data.columns.locale import READERS, LocaleHints, Token, ValueKind
from svmd.app.data.columns.lookup import match_names
from svmd.app.data.columns.numbers import MAX_FLOAT, finite_cell
from svmd.app.data.columns.parse import NO_ROWS, ParsedColumn, parse_tokens, to_column, unreadable_error
from svmd.app.data.columns.table_parser import SAMPLE_ROWS, TableParser
from svmd.app.data.columns.vectors import ParsedVectors, parse_vectors
from svmd.app.data.tables.batched_list import batches_of
from svmd.app.data.tables.nested_text import NestedText, compact
from svmd.app.data.tables.table import Table
from svmd.app.errors import Notice, ProblemError, listing, quote
from svmd.solver.matrices import Indices

ABSENT = object()
MAX_SUGGESTION_KEYS = 20_000  # bounds the search for a misspelt key


def read_columns(table: Table, specs: list[ColumnSpec]) -> tuple[list[Column], list[Notice]]:
    names, warnings = match_columns(table, specs)
    parser = TableParser(table)
    columns: list[Column] = []
    for name, spec in zip(names, specs, strict=True):
        if spec.kind == "categorical" or spec.kind == "text":
            columns.append(parser.strings(name, spec.kind, spec))
        elif table.readings is not None:  # `survey` has checked the whole file
            found = parser.values(name, spec)
            columns.append(found.column)
            warnings += found.warnings
        elif spec.kind == "vector":
            _check_not_unwrapped(parser.cells(name), spec)
            columns.append(_checked_vectors(parser.vectors(name, spec), warnings))
        else:
            parsed = (parser.numbers if spec.kind == "numeric" else parser.dates)(name, spec)
            columns.append(_checked_column(parsed, parser.cells(name).item, "file", warnings))
    return columns, warnings


def read_records(records: list[dict[str, Any]], specs: list[ColumnSpec]) -> tuple[list[Column], list[Notice]]:
    hints = _locale_hints(records)
    columns: list[Column] = []
    warnings: list[Notice] = []
    for spec, cells in zip(specs, _cells_by_column(records, specs, warnings), strict=True):
        if spec.kind == "categorical" or spec.kind == "text":
            columns.append(_string_column(cells, spec))
        elif spec.kind == "vector":
            vectors = parse_vectors(cells, spec, cells.__getitem__, "records")
            columns.append(_checked_vectors(vectors, warnings))
        else:
            parsed = _parse_cells(spec.kind, cells, spec, hints)
            columns.append(_checked_column(parsed, cells.__getitem__, "records", warnings))
    return columns, warnings


def match_columns(table: Table, specs: list[ColumnSpec]) -> tuple[list[str], list[Notice]]:
    names = table.cells.columns
    trained_without_header = all(spec.name == f"column_{spec.position + 1}" for spec in specs)
    may_be_list = table.delimiter and [spec.kind for spec in specs] == ["text"]
    advice = " If each line of the file is one text, send delimiter=none." if may_be_list else ""
    if table.has_header:
        found = match_names([spec.name for spec in specs], names)
        absent = [spec.name for spec, name in zip(specs, found, strict=True) if name is None]
        if not absent:
            return [name for name in found if name is not None], []
        if not trained_without_header or len(absent) < len(specs):
            taken = set(found)
            raise _missing_columns(absent, [name for name in names if name not in taken], "file", advice)
    matched = [names[position] for position in _positions(len(names), specs)]
    if trained_without_header and not table.has_header and (not may_be_list or table.delimiter == "\t"):
        return matched, []
    which = "The training data" if table.has_header else "The file"
    message = f"{which} has no header, so columns were matched by their position.{advice}"
    return matched, [Notice(code="matched_by_position", message=message)]


def _positions(width: int, specs: list[ColumnSpec]) -> list[int]:
    """Positions in a file with all the training columns, only the features, or all but the target."""
    positions = [spec.position for spec in specs]
    trained_width, target = specs[0].table_width or len(specs), specs[0].target_position
    if width == trained_width:
        return positions
    if width == len(positions):
        ranks = {position: rank for rank, position in enumerate(sorted(positions))}
        return [ranks[position] for position in positions]
    if target is not None and width + 1 == trained_width:
        return [position - (position > target) for position in positions]
    raise ProblemError(
        "wrong_feature_count",
        f"Columns are matched by position when a header is lacking. The file has {width} and the training "
        f"data had {trained_width}. Send the same columns, with or without the target, or add a header "
        f"that names {_quoted([spec.name for spec in specs])}.",
        field="file",
    )


def _cells_by_column(
    records: list[dict[str, Any]], specs: list[ColumnSpec], warnings: list[Notice]
) -> list[list[Any]]:
    wanted = [spec.name for spec in specs]
    columns: dict[str, list[Any]] = {name: [] for name in wanted}
    is_complete, keeps_all = True, isinstance(records, list)
    for batch in batches_of(records):
        try:
            found: Iterable[Iterable[Any]] = [[record[name] for record in batch] for name in wanted]
        except KeyError:
            found, is_complete = _matched_cells(batch, wanted), False
        for name, cells in zip(wanted, found, strict=True):
            columns[name] += cells if keeps_all else map(compact, cells)
    if is_complete:
        return list(columns.values())
    if absent := [name for name, cells in columns.items() if all(cell is ABSENT for cell in cells)]:
        raise _missing_columns(absent, [name for name in records[0] if name not in columns], "records")
    if partial := [name for name, cells in columns.items() if ABSENT in cells]:
        message = (
            f"Some records lack {_quoted(partial)}, first at row {columns[partial[0]].index(ABSENT)}. "
            "Those values were taken as missing."
        )
        warnings.append(Notice(code="absent_values", message=message))
    return [[None if cell is ABSENT else cell for cell in cells] for cells in columns.values()]


def _matched_cells(records: Sequence[dict[str, Any]], wanted: list[str]) -> Iterator[tuple[Any, ...]]:
    """Each wanted column's cells, under whatever spelling of its name each record has."""
    keys_by_layout: dict[tuple[str, ...], list[str | None]] = {}
    rows = []
    for record in records:
        if (layout := tuple(record)) not in keys_by_layout:
            keys_by_layout[layout] = match_names(wanted, layout)
        rows.append([ABSENT if key is None else record[key] for key in keys_by_layout[layout]])
    return zip(*rows, strict=True)


def _missing_columns(absent: list[str], spare: list[str], field: str, advice: str = "") -> ProblemError:
    detail = f"The model needs {_quoted(absent)}, which the rows lack. Add each, empty or null where unknown."
    if nearest := get_close_matches(absent[0][:80], [name[:80] for name in spare[:MAX_SUGGESTION_KEYS]], n=1):
        detail += f" Is {quote(nearest[0])} meant to be {quote(absent[0])}?"
    return ProblemError("missing_column", detail + advice, field=field)


def _checked_column(
    parsed: ParsedColumn, cell_at: Callable[[int], object], field: str, warnings: list[Notice]
) -> NumberColumn:
    """A few unreadable cells become missing values, as in training. A majority of them is an error."""
    if parsed.ambiguity:
        raise parsed.ambiguity
    if len(parsed.unreadable) and len(parsed.unreadable) > np.isfinite(parsed.column.values).sum():
        row = int(parsed.unreadable[0])
        raise unreadable_error(parsed.column.spec, row, cell_at(row), field)
    warnings += parsed.warnings
    return parsed.column


def _check_not_unwrapped(cells: pl.Series, spec: ColumnSpec) -> None:
    """A JSON file of one object that holds only lists is read as a table of columns."""
    if cells.dtype.is_numeric() and len(cells) == spec.length:
        detail = (
            f"Column {quote(spec.name)} has a number in each of its {len(cells):,} rows, where the model "
            "takes a list. If the file is one row as a JSON object, add a key that is no list, such as an id."
        )
        raise ProblemError("invalid_value", detail, field="file")


def _checked_vectors(parsed: ParsedVectors, warnings: list[Notice]) -> VectorColumn:
    if parsed.error:
        raise parsed.error
    warnings += parsed.warnings
    return parsed.column


def _quoted(names: list[str]) -> str:
    return listing([*map(quote, names)])


def _locale_hints(records: list[dict[str, Any]]) -> LocaleHints:
    def text_samples() -> Iterator[list[str]]:
        columns: dict[str, list[str]] = {}
        for record in islice(records, SAMPLE_ROWS):
            for name, value in record.items():
                if isinstance(value, str):
                    columns.setdefault(name, []).append(value)
        yield from columns.values()

    return LocaleHints(text_samples, takes_options=False)


def _parse_cells(kind: ValueKind, cells: list[Any], spec: ColumnSpec, hints: LocaleHints) -> ParsedColumn:
    if kind == "numeric" and all(type(cell) in (float, int) and abs(cell) < MAX_FLOAT for cell in cells):
        return ParsedColumn(NumberColumn(spec, np.array(cells, np.float64)), NO_ROWS, None, [])
    rows, codes, counts = _distinct(cells)
    read = date_reader(spec.date_pattern, spec.date_parts) if kind == "date" else READERS[kind]
    values, has_token, tokens = np.empty(len(rows)), np.zeros(len(rows), np.bool_), []
    for number, row in enumerate(map(int, rows)):
        cell = _read(kind, cells[row], read)
        if kind == "numeric" and cell.by_locale is None and not cell.unit:
            values[number] = cell.value  # it does not depend on the rest of the column
        else:
            has_token[number] = True
            tokens.append(Token(cell, cell_text(cells[row]), row, int(counts[number])))
    result = parse_tokens(kind, tokens, spec, hints, training=False)
    values[has_token] = result.values
    return to_column(values[codes], result, cells.__getitem__)


def _distinct(cells: list[Any]) -> tuple[Indices, Indices, Indices]:
    """The first row of each distinct cell, each row's position among them, and their counts."""
    first_rows: dict[object, int] = {}
    keys = (cell if type(cell) is str else repr(cell).encode() for cell in cells)  # 1 == 1.0 == True
    firsts = np.fromiter(map(first_rows.setdefault, keys, count()), np.intp, len(cells))
    rows = np.fromiter(first_rows.values(), np.intp, len(first_rows))
    codes = rows.searchsorted(firsts)
    return rows, codes, np.bincount(codes)


def _string_column(cells: list[Any], spec: ColumnSpec) -> StringColumn:
    spellings: dict[str, int] = {}
    codes = [spellings.setdefault(cell_text(cell), len(spellings)) for cell in cells]
    return encode_strings(spec, list(spellings), np.array(codes, np.intp))


def _read(kind: ValueKind, cell: Any, read: Callable[[str], Cell]) -> Cell:
    if cell is None:
        return MISSING
    if kind == "numeric" and type(cell) is float:
        return finite_cell(cell)
    return UNREADABLE if isinstance(cell, list | dict | NestedText) else read(cell_text(cell))
