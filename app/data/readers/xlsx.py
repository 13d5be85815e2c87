"""Reads an Excel workbook: chooses the sheet, finds the table on it and types its columns."""

from collections.abc import Sequence
from datetime import date, datetime, time
from itertools import pairwise
from pathlib import Path

import polars as pl

from svmd.app.data.readers.header_rows import find_header_rows
from svmd.app.data.readers.layout import (
    MAX_TITLE_ROWS,
    SAMPLE_ROWS,
    Row,
    count_matches,
    count_unnamed,
    find_layout,
    name_columns,
    show,
)
from svmd.app.data.readers.messages import no_rows, skipped
from svmd.app.data.readers.non_data_rows import (
    MAX_NOTES,
    MAX_TOTALS,
    count_totals,
    is_header_copy,
    is_note,
    is_source_note,
)
from svmd.app.data.readers.workbook import Cell, NumberedRow, list_sheets, read_sheet
from svmd.app.data.tables.bounds import check_shape
from svmd.app.data.tables.table import MAX_HEADER_ROWS, FileOptions, Table
from svmd.app.errors import Notice, ProblemError, listing, quote, suggest
from svmd.app.settings import Settings

MAX_SHEETS_SEARCHED = 10  # of the visible ones


def read_xlsx(
    path: Path,
    options: FileOptions,
    settings: Settings,
    expected: Sequence[str] = (),
    text_column: str | None = None,
) -> Table:
    rows, warnings = _choose_sheet(path, options.sheet, settings, expected)
    if not rows:
        raise no_rows()
    check_shape(len(rows), len(rows[0][1]), settings)
    sample = _as_text(rows[:SAMPLE_ROWS])
    has_header = options.header
    if text_column and has_header is None and all(len(row) == 1 for row in sample):
        has_header = any(count_matches(row, [text_column]) for row in sample[:MAX_HEADER_ROWS])
    layout = find_layout(sample, has_header, expected)
    header = None if layout.header is None else sample[layout.header]
    body = rows[layout.first_row :]
    n_skipped = None
    if options.skip_rows is not None:
        last_unwanted = options.skip_rows + (0 if layout.header is None else rows[layout.header][0])
        n_skipped = sum(number <= last_unwanted for number, _ in body)
    place = f"sheet row {body[0][0] if body else 0}"
    more = find_header_rows(header, sample[layout.first_row :], place, n_skipped, expected)
    body = body[more.count :]
    if not body:
        raise no_rows(header, options.skip_rows)
    body, notes = _without_notes(body, width=sum(map(bool, more.header or sample[layout.first_row])))
    empty_rows = [number for (above, _), (below, _) in pairwise(body) for number in range(above + 1, below)]
    warnings += layout.warnings + more.warnings + notes
    warnings += skipped("empty_rows_skipped", "empty row", "sheet row", empty_rows)
    if header:
        copies = _header_copies(body, header)
        warnings += skipped("header_repeated", "repeated header", "sheet row", sorted(copies))
        body = [row for row in body if row[0] not in copies]
        if not body:
            raise no_rows(header)
    first_rows = _as_text(body[:SAMPLE_ROWS])
    end = len(body) - count_totals(_as_text(body[-MAX_TOTALS:]), first_rows, len(body))
    warnings += skipped("total_skipped", "row", "sheet row", [row[0] for row in body[end:]], " of totals")
    del body[end:]

    columns = [_typed([cells[index] for _, cells in body]) for index in range(len(body[0][1]))]
    names, renamed = name_columns(more.header, [values.null_count() == len(body) for values, _ in columns])
    return Table(
        cells=pl.DataFrame([columns[index][0].alias(name) for index, name in names.items()]),
        typed=True,
        has_header=header is not None,
        n_unnamed=count_unnamed(header, names),
        numbers={name: found for index, name in names.items() if (found := columns[index][1]) is not None},
        warnings=warnings + renamed,
        **more.declarations(names),
    )


def _choose_sheet(
    path: Path, wanted: str | None, settings: Settings, expected: Sequence[str]
) -> tuple[list[NumberedRow], list[Notice]]:
    """The sheet with the most expected names. A tie goes to the first, unless another is 3 times larger."""
    sheets = list_sheets(path, settings)
    names = [name for name, _ in sheets]
    if wanted is not None:
        index = _find_sheet(wanted, names)
        return read_sheet(path, index, names[index], settings), []
    visible = [index for index, (_, shown) in enumerate(sheets) if shown]
    best: list[NumberedRow] = []
    chosen, best_matches = 0, 0
    for index in visible[:MAX_SHEETS_SEARCHED]:
        rows = read_sheet(path, index, names[index], settings)
        matches = max((count_matches(row, expected) for row in _as_text(rows[:MAX_TITLE_ROWS])), default=0)
        if (matches, _size(rows)) > (best_matches, 3 * _size(best)):
            best, chosen, best_matches = rows, index, matches
        if len(best) >= SAMPLE_ROWS and best_matches == len(expected):
            break
    others = [quote(names[index]) for index in visible if index != chosen]
    if not others:
        return best, []
    message = f"Read sheet {quote(names[chosen])}. To read another, name it in `sheet`: {listing(others)}."
    return best, [Notice(code="sheet_chosen", message=message)]


def _size(rows: list[NumberedRow]) -> int:
    return len(rows) * len(rows[0][1]) if rows else 0


def _find_sheet(wanted: str, names: list[str]) -> int:
    for spellings in (names, map(str.strip, names), map(str, range(1, len(names) + 1))):
        for index, spelling in enumerate(spellings):
            if spelling.casefold() == wanted.casefold():
                return index
    detail = f"The workbook has no sheet {quote(wanted)}. {suggest(wanted, names)}"
    raise ProblemError("invalid_value", detail, field="sheet")


def _header_copies(body: list[NumberedRow], header: Row) -> set[int]:
    names = {name.casefold() for name in header}
    return {
        number
        for number, cells in body
        if all(_text(cell).strip().casefold() in names for cell in cells)
        and is_header_copy([_text(cell).strip() for cell in cells], header, f"sheet row {number}")
    }


def _without_notes(body: list[NumberedRow], width: int) -> tuple[list[NumberedRow], list[Notice]]:
    """Drops the notes under the table that follow an empty row."""
    end = len(body)
    for index in range(len(body) - 1, max(len(body) - 1 - MAX_NOTES, 0), -1):
        row = _as_text([body[index]])[0]
        if not is_note(row, width):
            break
        if body[index][0] - body[index - 1][0] > 1 or is_source_note(row):
            end = index
    if end == len(body):
        return body, []
    which = f" below the rows, starting with {show(_as_text([body[end]])[0])}"
    return body[:end], skipped("notes_skipped", "note", "sheet row", [row[0] for row in body[end:]], which)


def _as_text(rows: list[NumberedRow]) -> list[Row]:
    return [[_text(cell).strip() for cell in cells] for _, cells in rows]


def _text(cell: Cell) -> str:
    if isinstance(cell, bool):
        return "true" if cell else "false"
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return str(cell)


def _typed(cells: list[Cell]) -> tuple[pl.Series, pl.Series | None]:
    """Returns (column, None) if the cells share a type, or else (cells as text, the numbers among them)."""
    values = [None if isinstance(cell, str) and not cell.strip() else cell for cell in cells]
    kinds = set(map(type, values)) - {type(None)}
    if kinds and kinds <= {int, float}:
        numbers = pl.Series(values, dtype=pl.Float64, strict=False)
        is_whole = all(cell % 1 == 0 and abs(cell) <= 2**53 for cell in numbers.to_list() if cell is not None)
        return numbers.cast(pl.Int64) if is_whole else numbers, None
    if kinds == {bool}:
        return pl.Series(values, dtype=pl.Boolean), None
    if kinds == {date}:
        return pl.Series(values, dtype=pl.Date), None
    if kinds and kinds <= {date, datetime}:
        moments = [datetime.combine(cell, time()) if type(cell) is date else cell for cell in values]
        return pl.Series(moments, dtype=pl.Datetime("us")), None
    texts = pl.Series([None if cell is None else _text(cell) for cell in values], dtype=pl.String)
    if not kinds & {int, float}:
        return texts, None
    among = [cell if type(cell) in (int, float) else None for cell in values]
    return texts, pl.Series(among, dtype=pl.Float64, strict=False)
