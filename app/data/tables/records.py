"""Converts JSON objects to a table, with a row for each object and a column for each key."""

import json
from collections.abc import Iterable
from typing import Any

import polars as pl

from svmd.app.data.tables.bounds import check_shape
from svmd.app.data.tables.names import escape_names
from svmd.app.data.tables.nesting import NestedText, compact
from svmd.app.data.tables.table import Table
from svmd.app.errors import Notice, ProblemError, listing, quote
from svmd.app.settings import Settings

INT64 = range(-(1 << 63), 1 << 63)
SAMPLE_ROWS = 200
NUMBERS = r"(?:[-+0-9.e, ]|null|NaN|Infinity)*"
NUMBER_LIST = rf"^\[\[?{NUMBERS}[.,e]{NUMBERS}\]?\]$"  # but not [7], which is a code


def table_from_records(
    records: Iterable[dict[str, Any]], settings: Settings, field: str = "records"
) -> Table:
    """A key that an object lacks is a missing cell."""
    columns: dict[str, list[Any]] = {}
    n_rows = 0
    for record in records:
        check_shape(n_rows + 1, len(columns), settings, field)
        for name, value in record.items():
            if (values := columns.get(name)) is None:
                check_shape(n_rows + 1, len(columns) + 1, settings, field)
                values = columns[name] = []
            if len(values) < n_rows:
                values.extend([None] * (n_rows - len(values)))
            values.append(compact(value))
        n_rows += 1
    if not columns:
        detail = 'No object has a key, so there are no columns. Give each row as {"column": value, …}.'
        raise ProblemError("empty_file" if field == "file" else "invalid_value", detail, field=field)
    for values in columns.values():
        values.extend([None] * (n_rows - len(values)))
    warnings = _merge_spellings(columns)
    return escape_names(table_from_columns(columns, warnings))


def table_from_columns(columns: dict[str, list[Any]], warnings: list[Notice]) -> Table:
    """`columns` holds JSON values, in lists of one length."""
    cells, numbers, nested = {}, {}, {}
    for name, values in columns.items():
        types = set(map(type, values)) - {type(None)}
        if (plain := _of_one_type(values, types)) is not None:
            cells[name] = plain
            continue
        cells[name] = pl.Series(list(map(_text, values)), dtype=pl.String)
        if types & {int, float}:
            among = [_text(value) if type(value) in (int, float) else None for value in values]
            numbers[name] = pl.Series(name, [text and float(text) for text in among], pl.Float64)
        if types & {list, dict, NestedText}:
            nested[name] = cells[name]
    return Table(pl.DataFrame(cells), typed=True, numbers=numbers, warnings=warnings + nested_warning(nested))


def nested_warning(columns: dict[str, pl.Series]) -> list[Notice]:
    """`columns` hold JSON text. Those with lists of numbers are left out, as they become vectors."""
    names = [name for name, texts in columns.items() if not _are_number_lists(texts)]
    if not names:
        return []
    message = (
        f"Lists or objects in {listing([*map(quote, names)])} were read as JSON text. "
        "To train on the values inside them, give each a column of its own."
    )
    return [Notice(code="nested_values", message=message)]


def _are_number_lists(texts: pl.Series) -> bool:
    sample = texts.drop_nulls().head(SAMPLE_ROWS)
    return bool(2 * sample.str.contains(NUMBER_LIST).sum() > len(sample))


def _of_one_type(values: list[Any], types: set[type]) -> pl.Series | None:
    if types <= {str}:
        return pl.Series(values, dtype=pl.String)
    if types == {bool}:
        return pl.Series(values, dtype=pl.Boolean)
    if not types <= {int, float} or any(type(value) is int and value not in INT64 for value in values):
        return None
    if types == {int}:
        return pl.Series(values, dtype=pl.Int64)
    return pl.Series([value if value == value else None for value in values], dtype=pl.Float64, strict=False)


def _text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, NestedText):
        return value.decode(errors="surrogatepass")
    return None if value != value else json.dumps(value, ensure_ascii=False)  # NaN is a missing cell


def _merge_spellings(columns: dict[str, list[Any]]) -> list[Notice]:
    """Keys that differ only in case or padding are one column, unless some row has a value under both."""
    first_spelling: dict[str, str] = {}
    merged = []
    for name in list(columns):
        first = first_spelling.setdefault(name.strip().casefold(), name)
        pairs = list(zip(columns[first], columns[name], strict=True)) if first != name else []
        if pairs and all(kept is None or other is None for kept, other in pairs):
            columns[first] = [other if kept is None else kept for kept, other in pairs]
            del columns[name]
            merged.append(first)
    if not merged:
        return []
    keys = listing(dict.fromkeys(map(quote, merged)))
    message = f"Keys that differ only in case or padding were read as one: {keys}."
    return [Notice(code="keys_merged", message=message)]
