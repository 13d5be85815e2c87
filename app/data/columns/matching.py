"""Finds a model's columns in new rows, and reads them as they were read in training."""

from collections.abc import Callable
from difflib import get_close_matches
from typing import Any

import numpy as np

from svmd.app.data.columns.column import Column, NumberColumn, Reading
from svmd.app.data.columns.interpreting import Parsed, describe_unreadable
from svmd.app.data.columns.lookup import match_names
from svmd.app.data.columns.records import context_of, gather_cells, parse_cells
from svmd.app.data.columns.values import Values
from svmd.app.data.tables.table import Table
from svmd.app.errors import Notice, ProblemError, listing, quote

ABSENT = object()
MOST_COMPARED = 20_000  # a record may have any number of spare keys


def read_columns(table: Table, readings: list[Reading]) -> tuple[list[Column], list[Notice]]:
    names, warnings = _match(table, readings)
    values = Values(table)
    columns: list[Column] = []
    for name, reading in zip(names, readings, strict=True):
        if reading.kind == "categorical" or reading.kind == "text":
            columns.append(values.words(name, reading.kind, reading))
        else:
            parsed = (values.numbers if reading.kind == "numeric" else values.dates)(name, reading)
            columns.append(_accept(parsed, table.cells.get_column(name).item, "file", warnings))
    return columns, warnings


def read_records(records: list[dict[str, Any]], readings: list[Reading]) -> tuple[list[Column], list[Notice]]:
    context = context_of(records)
    columns: list[Column] = []
    warnings: list[Notice] = []
    for reading, cells in zip(readings, _cells_by_column(records, readings, warnings), strict=True):
        if reading.kind == "categorical" or reading.kind == "text":
            columns.append(gather_cells(cells, reading))
        else:
            parsed = parse_cells(reading.kind, cells, reading, context)
            columns.append(_accept(parsed, cells.__getitem__, "records", warnings))
    return columns, warnings


def _match(table: Table, readings: list[Reading]) -> tuple[list[str], list[Notice]]:
    names = table.cells.columns
    trained_without_header = all(reading.name == f"column_{reading.position + 1}" for reading in readings)
    if table.has_header:
        found = match_names([reading.name for reading in readings], names)
        absent = [reading.name for reading, name in zip(readings, found, strict=True) if name is None]
        if not absent:
            return [name for name in found if name is not None], []
        if not trained_without_header or len(absent) < len(readings):
            taken = set(found)
            raise _missing_columns(absent, [name for name in names if name not in taken], "file")
    matched = [names[position] for position in _positions(len(names), readings)]
    if trained_without_header and not table.has_header:
        return matched, []
    which = "The training data" if table.has_header else "The file"
    message = f"{which} has no header, so columns were matched by their position."
    return matched, [Notice(code="matched_by_position", message=message)]


def _positions(width: int, readings: list[Reading]) -> list[int]:
    """Where the columns are in a file with all the training columns, all but the target, or the used ones."""
    positions = [reading.position for reading in readings]
    trained_width, target = readings[0].table_width or len(readings), readings[0].target_position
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
        f"that names {_some([reading.name for reading in readings])}.",
        field="file",
    )


def _cells_by_column(
    records: list[dict[str, Any]], readings: list[Reading], warnings: list[Notice]
) -> list[list[Any]]:
    wanted = [reading.name for reading in readings]
    try:
        return [[record[name] for record in records] for name in wanted]
    except KeyError:
        pass
    keys_by_layout: dict[tuple[str, ...], list[str | None]] = {}
    rows = []
    for record in records:
        if (layout := tuple(record)) not in keys_by_layout:
            keys_by_layout[layout] = match_names(wanted, layout)
        rows.append([ABSENT if key is None else record[key] for key in keys_by_layout[layout]])
    columns = dict(zip(wanted, zip(*rows, strict=True), strict=True))
    if absent := [name for name, cells in columns.items() if all(cell is ABSENT for cell in cells)]:
        raise _missing_columns(absent, [name for name in records[0] if name not in columns], "records")
    if patchy := [name for name, cells in columns.items() if ABSENT in cells]:
        message = (
            f"Some records lack {_some(patchy)}, first at row {columns[patchy[0]].index(ABSENT)}. "
            "Those values were taken as missing."
        )
        warnings.append(Notice(code="absent_values", message=message))
    return [[None if cell is ABSENT else cell for cell in cells] for cells in columns.values()]


def _missing_columns(absent: list[str], spare: list[str], field: str) -> ProblemError:
    detail = f"The model needs {_some(absent)}, which the rows lack. Add each, empty or null where unknown."
    if nearest := get_close_matches(absent[0][:80], [name[:80] for name in spare[:MOST_COMPARED]], n=1):
        detail += f" Is {quote(nearest[0])} meant to be {quote(absent[0])}?"
    return ProblemError("missing_column", detail, field=field)


def _accept(
    parsed: Parsed, cell_at: Callable[[int], object], field: str, warnings: list[Notice]
) -> NumberColumn:
    """A few unreadable cells are gaps, as in training. If most are unreadable, the column is wrong."""
    if parsed.ambiguity:
        raise parsed.ambiguity
    if len(parsed.unreadable) and len(parsed.unreadable) > np.isfinite(parsed.column.values).sum():
        row = int(parsed.unreadable[0])
        fault = describe_unreadable(parsed.column.reading, row, cell_at(row))
        detail = f"{fault} Correct it, or leave it empty if it is unknown."
        raise ProblemError("invalid_value", detail, field=field, row=row)
    warnings += parsed.warnings
    return parsed.column


def _some(names: list[str]) -> str:
    return listing([*map(quote, names)])
