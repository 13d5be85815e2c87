"""Converts pandas and Polars frames to Arrow tables, which travel as Parquet."""

import io
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from svmd.client.values import plain, text

# Of pandas' names for what a column of objects holds, those that have no type in Parquet.
UNTYPED = ("mixed", "mixed-integer", "complex", "period", "interval", "unknown-array")


def column_name(label: Any) -> str:
    """The levels of a MultiIndex are joined by underscores."""
    if isinstance(label, tuple):
        return "_".join(filter(None, map(column_name, label)))
    return text(label)


def from_pandas(frame: Any) -> pa.Table:
    """The index is left out, so it is never trained on."""
    names = list(map(column_name, frame.columns))
    for name, uses in Counter(names).most_common(1):
        if uses > 1:
            raise ValueError(f"The frame has {uses} columns named {name!r}. Give each its own name.")
    return pa.Table.from_arrays([_from_series(column) for _, column in frame.items()], names)


def from_polars(frame: Any) -> pa.Table:
    import polars as pl

    foreign = (pl.Object, pl.Int128, pl.UInt128)  # Arrow has no such types
    columns = [from_values(plain(each)) if each.dtype in foreign else each.to_arrow() for each in frame]
    return pa.Table.from_arrays(columns, frame.columns)


def from_values(values: list[Any]) -> pa.Array:
    """JSON values keep their type if they share one."""
    types = set(map(type, values)) - {type(None)}
    if types <= {int, float} or types in ({str}, {bool}, {list}):
        with suppress(pa.ArrowException, OverflowError):
            return pa.array(values)
    return _as_text(values)


def to_parquet(table: pa.Table) -> io.BytesIO:
    file = io.BytesIO()
    parquet.write_table(table, file, compression="zstd")
    file.seek(0)
    return file


def to_dicts(table: pa.Table) -> list[dict[str, Any]]:
    """A float32 0.1 becomes 0.1, as it does when the service reads Parquet, and not 0.10000000149."""
    columns = [
        column.cast(pa.float32()).cast(pa.string()).cast(pa.float64())
        if column.type in (pa.float16(), pa.float32())
        else column
        for column in table.columns
    ]
    return list(map(plain, pa.Table.from_arrays(columns, table.column_names).to_pylist()))


def _from_series(column: Any) -> pa.Array:
    import pandas as pd

    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if isinstance(column.dtype, pd.CategoricalDtype):  # its categories may be intervals, as pd.cut's are
        codes, categories = column.cat.codes.to_numpy(), _from_series(column.cat.categories.to_series())
        if isinstance(categories, pa.ChunkedArray):
            categories = categories.combine_chunks()
        return pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), categories)
    is_typed = isinstance(column.dtype, pd.ArrowDtype) or pd.api.types.infer_dtype(column) not in UNTYPED
    if is_typed or all(isinstance(cell, list | tuple | np.ndarray) for cell in column.dropna()):
        with suppress(pa.ArrowException, OverflowError, TypeError):
            return pa.array(column, from_pandas=True)
    return _as_text(column)


def _as_text(cells: Iterable[Any]) -> pa.Array:
    """The service reads numbers, dates and vectors from text, as it does in a CSV file."""
    return pa.array([None if cell is None else text(cell) for cell in map(plain, cells)], pa.large_string())
