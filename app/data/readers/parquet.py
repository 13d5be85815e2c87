"""Reads Parquet, casting each type to one that a `Table` allows. Times become UTC, and durations seconds."""

import base64
import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date
from functools import partial
from itertools import cycle, filterfalse
from pathlib import Path
from typing import Any

import polars as pl
from polars.exceptions import PanicException, PolarsError
from pyarrow import ArrowException, DictionaryType, TimestampType, ipc, parquet, py_buffer

from svmd.app.data.readers.arrow_types import arrow_batches, frame_from_arrow, needs_arrow, read_with_arrow
from svmd.app.data.readers.messages import unreadable
from svmd.app.data.tables.batching import Batching
from svmd.app.data.tables.bounds import CELL_BYTES, check_expansion, check_shape
from svmd.app.data.tables.nested_text import number_list_json
from svmd.app.data.tables.nesting import too_deep
from svmd.app.data.tables.records import nested_warning
from svmd.app.data.tables.stacking import map_cells, stack, stackable
from svmd.app.data.tables.table import DeclaredType, Table
from svmd.app.errors import Notice, ProblemError, quote
from svmd.app.phrases import rows_from
from svmd.app.settings import Settings
from svmd.solver.matrices import slices

PANDAS_INDEX = re.compile(r"__index_level_\d+__")
MIN_BATCH_ROWS, MAX_BATCH_ROWS = 16, 1024
PART_CELLS, MAX_PARTS = 1 << 22, 32  # each part parses the footer again
FLOAT_TEXT_BYTES = 22  # of a float in a list, once that is JSON text
EPOCH = date(1970, 1, 1)
CALENDAR_DAYS = ((date.min - EPOCH).days, (date.max - EPOCH).days)


def read_parquet(path: Path, settings: Settings, batching: Batching) -> Iterable[Table]:
    reducer = _Reducer(settings)
    try:
        footer = parquet.read_metadata(path)
        schema = footer.schema.to_arrow_schema()
        _check_footer(path, footer, schema, settings)
        nominal = _declared_categories(footer)
        batches = batching.store(reducer.reduce_all(_read_batches(path, footer, schema, batching)))
        if reducer.as_text and batching.n_bytes:  # the first batches may have been given another type
            batches = batching.store(reducer.reduce_all(_read_batches(path, footer, schema, batching)))
    except (ArrowException, PolarsError, PanicException, OSError, ValueError, OverflowError):
        raise _damaged() from None
    types, reduced = reducer.types, next(iter(batches), pl.DataFrame()).schema
    warnings = nested_warning(batches, [name for name in reduced if types[name].is_nested()])
    if len(reduced) < len(types):
        warnings.append(Notice(code="index_left_out", message="The index that pandas stored was left out."))
    declared: dict[str, DeclaredType] = {
        name: "number" if dtype.is_numeric() else "string"
        for name, dtype in reduced.items()
        if dtype.is_numeric() or types[name] == pl.String
    }
    zones = {
        each.name: each.type.tz
        for each in schema
        if isinstance(each.type, TimestampType) and each.type.tz and each.name in reduced
    }
    table = partial(
        Table,
        typed=True,
        declared_categories=frozenset(nominal.intersection(reduced)),
        declared_types=declared,
        time_zones=zones,
        warnings=warnings,
    )
    return batching.view(lambda: map(table, batches))


class _Reducer:
    """Casts the columns to the types of a `Table`."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.types: dict[str, pl.DataType] = {}  # as stored
        self.as_text: set[str] = set()  # columns with an integer beyond Int64, or bytes that are not UTF-8

    def reduce_all(self, batches: Iterable[Iterable[pl.DataFrame]]) -> Iterator[pl.DataFrame]:
        first_row = 0
        for parts in batches:
            with rows_from(first_row):
                cells = self._reduce_batch(parts)
            first_row += len(cells)
            yield cells

    def _reduce_batch(self, parts: Iterable[pl.DataFrame]) -> pl.DataFrame:
        reduced: dict[str, pl.Series] = {}
        text_bytes = 0
        for frame in parts:
            # Names are removed because Polars treats one such as ^a$ as a regular expression.
            columns = {column.name: column.rename("") for column in frame}
            # A dictionary stores a long string once, however many cells hold it.
            text_bytes += sum(map(_text_bytes, _stack_strings(list(columns.values()))))
            check_expansion(text_bytes, self._settings)
            self.types |= {name: column.dtype for name, column in columns.items()}
            kept = {name: columns[name] for name in filterfalse(PANDAS_INDEX.fullmatch, columns)}
            reduced |= _reduce_columns(kept, self.as_text)
        return pl.DataFrame(reduced)


def _declared_categories(footer: Any) -> set[str]:
    """Parquet's enums, and the stored Arrow schema's dictionaries. PyArrow restores only those of text."""
    leaves = map(footer.schema.column, range(footer.num_columns))
    names = {leaf.path for leaf in leaves if leaf.converted_type == "ENUM"}
    if stored := (footer.metadata or {}).get(b"ARROW:schema"):
        schema = ipc.read_schema(py_buffer(base64.b64decode(stored)))
        names |= {each.name for each in schema if isinstance(each.type, DictionaryType)}
    return names


def _read_batches(
    path: Path, footer: Any, schema: Any, batching: Batching
) -> Iterator[Iterable[pl.DataFrame]]:
    """Each batch of rows comes in one or more parts, which hold different columns."""
    if batching.n_bytes is None:
        yield _read_in_parts(path, footer, schema)
        return
    to_frame = frame_from_arrow if needs_arrow(footer, schema) else pl.DataFrame
    n_rows = 0
    for table in arrow_batches(path, batching.n_bytes, coerce_int96_timestamp_unit="us"):
        n_rows += len(table)
        yield [to_frame(table)]
    if n_rows != footer.num_rows:
        raise _damaged()


def _read_in_parts(path: Path, footer: Any, schema: Any) -> Iterator[pl.DataFrame]:
    """A few columns at a time. Read at once, the file, its columns and their casts would all be in memory."""
    n_columns = len(schema)
    step = max(PART_CELLS // max(footer.num_rows, 1), math.ceil(n_columns / MAX_PARTS), 1)
    if needs_arrow(footer, schema):
        yield from read_with_arrow(path, footer, [schema.names[part] for part in slices(n_columns, step)])
        return
    for part in slices(n_columns, step):
        chosen = list(range(n_columns)[part]) if n_columns > step else None
        yield pl.read_parquet(path, columns=chosen, glob=False, hive_partitioning=False)


def _check_footer(path: Path, footer: Any, schema: Any, settings: Settings) -> None:
    """Checks the sizes in the footer before any page is read. Polars does not expose them; PyArrow does."""
    check_shape(footer.num_rows, footer.num_columns, settings)
    _check_nesting(schema, settings)
    groups = [footer.row_group(number) for number in range(footer.num_row_groups)]
    chunks = [group.column(number) for group in groups for number in range(group.num_columns)]
    if sum(group.num_rows for group in groups) != footer.num_rows:
        raise _damaged()
    # A value of fixed length is copied into every cell, even from a dictionary.
    widths = [max(footer.schema.column(number).length, CELL_BYTES) for number in range(footer.num_columns)]
    sizes = (
        max(chunk.total_uncompressed_size, chunk.num_values * width)
        for chunk, width in zip(chunks, cycle(widths))
    )
    check_expansion(sum(sizes), settings)
    if prefixed := [chunk for chunk in chunks if "DELTA_BYTE_ARRAY" in chunk.encodings]:
        _check_shared_prefixes(path, prefixed, settings)
    for name, uses in Counter(schema.names).most_common(1):
        if uses > 1:
            raise unreadable(f"The file has {uses} columns named {quote(name)}. Give each its own name.")


def _check_shared_prefixes(path: Path, chunks: list[Any], settings: Settings) -> None:
    """Prefix-compressed text (DELTA_BYTE_ARRAY) declares no decoded size, so it is measured in batches."""
    longest_cell = max(1, *(chunk.total_uncompressed_size for chunk in chunks))
    batch_rows = min(max(settings.max_expanded_bytes // longest_cell, MIN_BATCH_ROWS), MAX_BATCH_ROWS)
    n_bytes = 0
    with parquet.ParquetFile(path) as file:
        for name in {chunk.path_in_schema for chunk in chunks}:
            for batch in file.iter_batches(batch_rows, columns=[name], use_threads=False):
                n_bytes += batch.nbytes
                check_expansion(n_bytes, settings)


def _check_nesting(schema: Any, settings: Settings) -> None:
    """The row counts as one level, as it does in JSON Lines."""
    kinds = schema.types
    for _ in range(settings.max_nesting):
        kinds = [kind.field(at).type for kind in kinds for at in range(kind.num_fields)]
    if kinds:
        raise too_deep(settings, "file")


def _stack_strings(columns: list[pl.Series]) -> Iterator[pl.Series]:
    """The columns, with those of strings stacked so that fewer Polars calls measure them."""
    strings = [column for column in columns if column.dtype == pl.String]
    for positions in stackable(strings):
        yield stack([strings[position] for position in positions])
    yield from (column for column in columns if column.dtype != pl.String)


def _text_bytes(column: pl.Series) -> int:
    match column.dtype:
        case pl.BaseExtension():
            return _text_bytes(column.ext.storage())
        case pl.Struct():
            parts = column.struct.unnest().iter_columns()
            return sum(len(part.name) * len(part) + _text_bytes(part.rename("")) for part in parts)
        case pl.List() | pl.Array():
            items = column.explode()
            return FLOAT_TEXT_BYTES * len(items) if items.dtype.is_float() else _text_bytes(items)
        case pl.Map():
            return _text_bytes(column.to_physical())
        case pl.Categorical() | pl.Enum():  # a cast would copy the text into every cell
            texts, counts = column.rename("text").value_counts()
            return int((texts.cast(pl.String).str.len_bytes().cast(pl.Int64) * counts).sum())
        case pl.String():
            return _text_bytes(column.cast(pl.Binary))
        case pl.Binary():
            return int(column.bin.size().cast(pl.Int64).sum())
    return 0


def _reduce_columns(columns: dict[str, pl.Series], as_text: set[str]) -> dict[str, pl.Series]:
    floats = {name: column for name, column in columns.items() if column.dtype.is_float()}
    cast = dict(zip(floats, map_cells(_to_float64, list(floats.values())), strict=True))
    return {
        name: cast[name] if name in cast else _reduce(name, column, as_text)
        for name, column in columns.items()
    }


def _reduce(name: str, column: pl.Series, as_text: set[str]) -> pl.Series:
    """Adds the name to `as_text` if the column does not fit its usual type."""
    dtype = column.dtype
    if isinstance(dtype, pl.BaseExtension):
        return _reduce(name, column.ext.storage(), as_text)
    if dtype.is_integer() or (isinstance(dtype, pl.Decimal) and dtype.scale == 0):
        whole = column.cast(pl.Int64, strict=False)
        if whole.null_count() > column.null_count():
            as_text.add(name)
        return column.cast(pl.String) if name in as_text else whole
    if dtype.is_numeric():
        return _to_float64(column)
    if dtype.is_nested():
        cells = (cell for part in slices(len(column), MAX_BATCH_ROWS) for cell in column[part].to_list())
        texts = [None if cell is None else _json_text(cell) for cell in cells]
        return pl.Series(texts, dtype=pl.String)
    match dtype:
        case pl.Boolean():
            return column
        case pl.Date():
            return _within_calendar(name, column)
        case pl.Datetime():
            utc = column.to_physical().cast(pl.Datetime(dtype.time_unit))
            return _within_calendar(name, utc).cast(pl.Datetime("us"))
        case pl.Duration():
            return column.dt.total_seconds(fractional=True)
        case pl.Time():
            return column.dt.to_string("%H:%M:%S%.f")
        case pl.Binary():
            try:
                text = column.cast(pl.String)  # some writers do not mark their strings as such
            except PolarsError:
                as_text.add(name)
            return column.bin.encode("hex") if name in as_text else text
    return column.cast(pl.String)


def _to_float64(column: pl.Series) -> pl.Series:
    # Casting through text turns a float32 0.1 into 0.1, as in other formats, and not 0.10000000149.
    return (column if column.dtype == pl.Float64 else column.cast(pl.String).cast(pl.Float64)).fill_nan(None)


def _within_calendar(name: str, column: pl.Series) -> pl.Series:
    per_day = {"ms": 864 * 10**5, "us": 864 * 10**8, "ns": 864 * 10**11}
    days = column.to_physical() // per_day.get(getattr(column.dtype, "time_unit", ""), 1)
    if len(outside := (~days.is_between(*CALENDAR_DAYS)).arg_true()):
        detail = f"{quote(name)} at row {outside[0]} is a date outside the years 1 to 9999. Correct it."
        raise unreadable(detail, row=outside[0])
    return column


def _json_text(cell: object) -> str:
    if numbers := number_list_json(cell):
        return numbers.decode()
    return json.dumps(cell, ensure_ascii=False, default=str, skipkeys=True)


def _damaged() -> ProblemError:
    return unreadable("The Parquet file is damaged, incomplete or encrypted. Write it again.")
