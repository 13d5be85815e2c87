"""Reads the Parquet files that Polars cannot, with PyArrow, and gives their columns types that Polars has.

Polars fails on the whole file if one column is a list view, a decimal256, or a time with an offset such as
+05:30 (its issue 12893). It also turns an INT96 time after the year 2262 into that year.
"""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from polars.exceptions import PolarsError
from pyarrow import compute, parquet, types

from svmd.app.data.tables.bounds import CELL_BYTES

COLUMN_BUFFER_BYTES = 1 << 16
MAX_ARROW_ROWS = 4096  # read at once, since the footer does not show the length of text in a dictionary
LIST_VIEWS = (pa.ListViewType, pa.LargeListViewType)
LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType, *LIST_VIEWS)


def needs_arrow(footer: Any, schema: Any) -> bool:
    leaves = map(footer.schema.column, range(footer.num_columns))
    return any(map(_is_unusual, schema.types)) or any(leaf.physical_type == "INT96" for leaf in leaves)


def read_with_arrow(path: Path, footer: Any, parts: list[list[str]]) -> Iterator[pl.DataFrame]:
    """The columns that each part names. Repeated text stays in a dictionary, until its size is checked."""
    groups = list(map(footer.row_group, range(footer.num_row_groups)))
    chunks = [group.column(number) for group in groups for number in range(group.num_columns)]
    texts = {chunk.path_in_schema for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"}
    texts -= {each.path_in_schema for each in chunks if any("DELTA" in name for name in each.encodings)}
    with parquet.ParquetFile(path, read_dictionary=list(texts), coerce_int96_timestamp_unit="us") as file:
        for names in parts:
            # By row group, because PyArrow cannot join the dictionaries inside a list.
            tables = [file.read_row_group(number, names) for number in range(len(groups))]
            yield pl.DataFrame({name: _series([table[name] for table in tables]) for name in names})


def arrow_batches(path: Path, n_bytes: int, **options: Any) -> Iterator[pa.Table]:
    """The rows, about `n_bytes` at a time, however large or small the file's row groups are."""
    held, held_bytes = [], 0
    # Unless it is given a buffer, PyArrow loads the whole of a row group.
    with parquet.ParquetFile(path, buffer_size=COLUMN_BUFFER_BYTES, pre_buffer=False, **options) as file:
        for number in range(file.num_row_groups):
            group = file.metadata.row_group(number)
            chunks = map(group.column, range(group.num_columns))
            size = sum(max(chunk.total_uncompressed_size, chunk.num_values * CELL_BYTES) for chunk in chunks)
            n_rows = min(max(n_bytes * group.num_rows // max(size, 1), 1), MAX_ARROW_ROWS)
            for batch in file.iter_batches(n_rows, [number], use_threads=False):
                held.append(batch)
                held_bytes += max(batch.nbytes, batch.num_rows * batch.num_columns * CELL_BYTES)
                if 2 * held_bytes >= n_bytes:
                    yield pa.Table.from_batches(held)
                    held, held_bytes = [], 0
    if held:
        yield pa.Table.from_batches(held)


def frame_from_arrow(table: pa.Table) -> pl.DataFrame:
    """For a file that `needs_arrow`."""
    return pl.DataFrame({name: _series([table[name]]) for name in table.column_names})


def _is_unusual(kind: Any) -> bool:
    if isinstance(kind, pa.BaseExtensionType):
        return _is_unusual(kind.storage_type)
    if types.is_timestamp(kind):
        return not _polars_knows(kind.tz)
    is_unusual = isinstance(kind, LIST_VIEWS) or types.is_decimal256(kind)
    return is_unusual or any(_is_unusual(kind.field(at).type) for at in range(kind.num_fields))


@lru_cache(maxsize=64)
def _polars_knows(zone: str | None) -> bool:
    try:
        pl.Series(dtype=pl.Datetime("us")).dt.replace_time_zone(zone)
    except PolarsError:
        return False
    return True


def _series(columns: list[Any]) -> pl.Series:
    arrays = [array for column in columns for array in column.chunks]
    if not arrays:
        return pl.Series(dtype=pl.String)
    if types.is_decimal256(kind := arrays[0].type) and kind.scale == 0:  # a float would round long keys
        digits = pl.concat(pl.Series(array.cast(pa.string())) for array in arrays)
        whole = digits.cast(pl.Int64, strict=False)
        return whole if whole.null_count() == digits.null_count() else digits
    return pl.concat(pl.Series(_convert(array)) for array in arrays)


def _convert(array: Any) -> Any:
    kind = array.type
    if isinstance(kind, pa.BaseExtensionType):
        return _convert(array.storage)
    if types.is_timestamp(kind):
        return array.cast(pa.timestamp(kind.unit))  # the stored number is UTC in every zone
    if types.is_decimal256(kind):
        return array.cast(pa.string()).cast(pa.float64())
    if types.is_dictionary(kind):  # as views, the cells share the dictionary's bytes
        cells = pl.Series(_convert(array.dictionary)).gather(pl.Series(array.indices))
        return cells.to_arrow(compat_level=pl.CompatLevel.newest())
    if types.is_struct(kind):
        fields = list(map(_convert, array.flatten()))
        return pa.StructArray.from_arrays(fields, [each.name for each in kind], mask=array.is_null())
    if types.is_map(kind):
        return pa.MapArray.from_arrays(
            array.offsets, _convert(array.keys), _convert(array.items), mask=array.is_null()
        )
    if isinstance(kind, LISTS):
        lengths = compute.list_value_length(array).fill_null(0).to_numpy()
        offsets = np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
        return pa.LargeListArray.from_arrays(offsets, _convert(array.flatten()), mask=array.is_null())
    return array
