"""Reads the ids of a file's rows, and turns the rows into records for the prediction log."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from svmd.app.data.columns.column import NumberColumn
from svmd.app.data.columns.lookup import find_column
from svmd.app.data.columns.new_rows import match_columns, read_columns
from svmd.app.data.columns.zones import clock_times
from svmd.app.data.tables.table import SparseTable, Table
from svmd.app.errors import ProblemError, quote, suggest
from svmd.app.http.schemas import MAX_ID_LENGTH
from svmd.app.prediction.serving import ServedModel

FIELD = "id_column"
DAY_MILLISECONDS = 86_400_000


def read_ids(table: Table | SparseTable, written: str) -> list[str]:
    if isinstance(table, SparseTable):
        detail = "id_column does not apply: a LIBSVM file has no column of ids. Leave it out."
        raise ProblemError("option_does_not_apply", detail, field=FIELD)
    if (name := find_column(written, table.cells.columns)) is None:
        advice = suggest(written, table.cells.columns)
        detail = f"id_column names {quote(written)}, which is not a column. {advice}"
        raise ProblemError("unknown_column", detail, field=FIELD)
    ids = []
    for row, cell in enumerate(table.cells.get_column(name)):
        if type(cell) is int or (type(cell) is float and cell.is_integer()):
            cell = str(int(cell))
        if not (isinstance(cell, str) and 0 < len(cell) <= MAX_ID_LENGTH):
            detail = (
                f"Row {row} has no usable id in {quote(name)}. Give each row a whole number, or a text of 1 "
                f"to {MAX_ID_LENGTH} characters."
            )
            raise ProblemError("invalid_value", detail, field=FIELD, row=row)
        ids.append(cell)
    return ids


def to_records(table: Table, id_column: str, model: ServedModel) -> Iterator[dict[str, Any]]:
    """The file's rows as records that the model would read as it read the file.

    A record carries no decimal mark, date order or time zone, so numbers and dates are logged as parsed.
    """
    specs = model.preparation.column_specs
    names, columns = match_columns(table, specs)[0], read_columns(table, specs)[0]
    cells = table.cells.to_dict()
    trained = [column.name for column in model.summary.columns or ()]
    if (id_name := find_column(id_column, cells)) not in names and not find_column(id_column, trained):
        del cells[id_name or ""]
    used = {}
    for name, spec, column in zip(names, specs, columns, strict=True):
        used[spec.name] = own = cells.pop(name)
        if spec.kind == "numeric" and isinstance(column, NumberColumn) and own.dtype == pl.String:
            used[spec.name] = pl.Series(column.values, nan_to_null=True)
        elif spec.kind == "date" and isinstance(column, NumberColumn) and _has_notation(table, name):
            milliseconds = pl.Series((column.values * DAY_MILLISECONDS).round(), nan_to_null=True)
            used[spec.name] = milliseconds.cast(pl.Int64).cast(pl.Datetime("ms"))
        elif spec.date_parts and name in table.time_zones:
            used[spec.name] = clock_times(name, own, table.time_zones[name])
    yield from pl.DataFrame((cells if table.has_header else {}) | used).iter_rows(named=True)


def _has_notation(table: Table, name: str) -> bool:
    """Whether the file or its options say how to read the column's dates."""
    return table.cells.schema[name] == pl.String and bool(table.date_order or name in table.date_patterns)
