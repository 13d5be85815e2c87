"""Converts JSON objects to a table, with a row for each object and a column for each key."""

import json
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import polars as pl

from svmd.app.data.tables.batching import WHOLE, Batching
from svmd.app.data.tables.bounds import check_columns, check_shape
from svmd.app.data.tables.names import escape_names
from svmd.app.data.tables.nested_text import NestedText, compact
from svmd.app.data.tables.table import Table
from svmd.app.errors import Notice, ProblemError, listing, quote
from svmd.app.settings import Settings

INT64 = range(-(1 << 63), 1 << 63)
SAMPLE_ROWS = 200
NUMBERS = r"(?:[-+0-9.e, ]|null|NaN|Infinity)*"
NUMBER_LIST = rf"^\[\[?{NUMBERS}[.,e]{NUMBERS}\]?\]$"  # but not [7], which is a code


class _LongInteger:
    """A marker among a column's types, which says that it has an integer beyond Int64."""


class _Columns(NamedTuple):
    values: dict[str, list[Any]]  # by key
    n_rows: int

    def under(self, keys: list[str]) -> list[Any]:
        """Each row's value under whichever of the keys it has."""
        found = [self.values[key] for key in keys if key in self.values] or [[None] * self.n_rows]
        values = found[0]
        for others in found[1:]:
            values = [other if kept is None else kept for kept, other in zip(values, others, strict=True)]
        return values


def table_from_records(
    records: Iterable[dict[str, Any]], settings: Settings, field: str = "records"
) -> Table:
    """A key that an object lacks is a missing cell."""
    (table,) = tables_from_records([records], settings, field, WHOLE)
    return table


def tables_from_records(
    batches: Iterable[Iterable[dict[str, Any]]], settings: Settings, field: str, batching: Batching
) -> Iterable[Table]:
    """A table for each batch, all with the same columns and types."""
    parts = batching.store(_to_columns(records, settings, field) for records in batches)
    key_types: dict[str, set[type]] = {}
    for part in parts:
        for key, values in part.values.items():
            key_types.setdefault(key, set()).update(_types(values))
        check_columns(len(key_types), settings, field)
    if not key_types:
        detail = 'No object has a key, so there are no columns. Give each row as {"column": value, …}.'
        raise ProblemError("empty_file" if field == "file" else "invalid_value", detail, field=field)
    spellings, warnings = _merge_spellings(key_types, parts)
    types = {name: set[type]().union(*(key_types[key] for key in keys)) for name, keys in spellings.items()}
    tables = batching.store(
        _typed({name: part.under(keys) for name, keys in spellings.items()}, types) for part in parts
    )
    warnings += nested_warning((table.cells for table in tables), _nested(types))
    return batching.view(lambda: (escape_names(replace(table, warnings=warnings)) for table in tables))


def _to_columns(records: Iterable[dict[str, Any]], settings: Settings, field: str) -> _Columns:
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
    for values in columns.values():
        values.extend([None] * (n_rows - len(values)))
    return _Columns(columns, n_rows)


def table_from_columns(columns: dict[str, list[Any]]) -> Table:
    """`columns` holds JSON values, in lists of one length."""
    types = {name: _types(values) for name, values in columns.items()}
    table = _typed(columns, types)
    return replace(table, warnings=nested_warning([table.cells], _nested(types)))


def _types(values: list[Any]) -> set[type]:
    types = set(map(type, values)) - {type(None)}
    if int in types and any(type(value) is int and value not in INT64 for value in values):
        types.add(_LongInteger)
    return types


def _nested(types: dict[str, set[type]]) -> list[str]:
    return [name for name, found in types.items() if found & {list, dict, NestedText}]


def _typed(columns: dict[str, list[Any]], types: dict[str, set[type]]) -> Table:
    cells, numbers = {}, {}
    for name, values in columns.items():
        if (plain := _of_one_type(values, types[name])) is not None:
            cells[name] = plain
            continue
        cells[name] = pl.Series(list(map(_text, values)), dtype=pl.String)
        if types[name] & {int, float}:
            among = [_text(value) if type(value) in (int, float) else None for value in values]
            numbers[name] = pl.Series(name, [text and float(text) for text in among], pl.Float64)
    return Table(pl.DataFrame(cells), typed=True, numbers=numbers)


def nested_warning(batches: Iterable[pl.DataFrame], nested: list[str]) -> list[Notice]:
    """Warns that the `nested` columns were read as JSON text, except for those that will become vectors."""
    samples = {name: pl.Series(dtype=pl.String) for name in nested}
    for cells in batches if nested else ():
        for name, sample in samples.items():
            texts = cells.get_column(name).alias("").drop_nulls()
            samples[name] = pl.concat([sample, texts]).head(SAMPLE_ROWS)
        if all(len(sample) == SAMPLE_ROWS for sample in samples.values()):
            break
    names = [
        name for name, texts in samples.items() if 2 * texts.str.contains(NUMBER_LIST).sum() <= len(texts)
    ]
    if not names:
        return []
    message = (
        f"Lists or objects in {listing([*map(quote, names)])} were read as JSON text. "
        "To train on the values inside them, give each a column of its own."
    )
    return [Notice(code="nested_values", message=message)]


def _of_one_type(values: list[Any], types: set[type]) -> pl.Series | None:
    if types <= {str}:
        return pl.Series(values, dtype=pl.String)
    if types == {bool}:
        return pl.Series(values, dtype=pl.Boolean)
    if not types <= {int, float}:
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


def _merge_spellings(
    keys: Collection[str], parts: Iterable[_Columns]
) -> tuple[dict[str, list[str]], list[Notice]]:
    """Keys that differ only in case or padding are one column, unless some row has a value under both."""
    first_spelling: dict[str, str] = {}
    spellings: dict[str, list[str]] = {}
    merged = []
    for key in keys:
        first = first_spelling.setdefault(key.strip().casefold(), key)
        if first == key or any(_has_both(part.under(spellings[first]), part.under([key])) for part in parts):
            spellings[key] = [key]
        else:
            spellings[first].append(key)
            merged.append(first)
    if not merged:
        return spellings, []
    names = listing(dict.fromkeys(map(quote, merged)))
    message = f"Keys that differ only in case or padding were read as one: {names}."
    return spellings, [Notice(code="keys_merged", message=message)]


def _has_both(values: list[Any], others: list[Any]) -> bool:
    return any(value is not None and other is not None for value, other in zip(values, others, strict=True))
