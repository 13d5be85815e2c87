"""Writes Parquet. A column that came from Parquet keeps its type."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import IO, Any

import polars as pl
import pyarrow as pa
from pyarrow import parquet

from svmd.app.errors import Notice, ProblemError, listing, quote
from svmd.app.prediction.output.batch import PARQUET_MEDIA_TYPE, Batch, Column, Labels, Writer, json_values
from svmd.app.prediction.output.jsonl import json_text

# PyArrow infers a type, but none for integers beyond Int64.
JSON_TYPES = (None, pa.uint64(), pa.decimal128(38))
UNFIT = (pa.ArrowException, OverflowError, TypeError)


class ParquetWriter(Writer):
    """The first batch fixes the types of the columns, apart from those that `expect` has chosen."""

    media_type = PARQUET_MEDIA_TYPE

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file)
        self._writer: parquet.ParquetWriter | None = None
        self._as_json: dict[str, None] = {}
        self._json_types: dict[str, list[pa.DataType]] = {}  # those that may hold a column, the best first

    def expect(self, verbatim: Iterable[Mapping[str, Column]]) -> None:
        """Chooses a type for each column of JSON values that holds those of every batch."""
        types = self._json_types
        for name, inferred in _infer_types(verbatim).items():
            types[name] = [kind for kind in (inferred, *JSON_TYPES[1:]) if kind is not None]
        unsettled = set(types)
        while unsettled:
            unfit: set[str] = set()
            for columns in verbatim:
                unfit |= {
                    name
                    for name in unsettled - unfit
                    if _fit(_values(columns[name]), types[name][:1]) is None
                }
            for name in unfit:
                del types[name][0]
            unsettled = {name for name in unfit if types[name]}

    def write(self, batch: Batch) -> None:
        rows = pa.Table.from_arrays(list(map(self._array, batch.names, batch.columns)), batch.names)
        try:
            self._writer = self._writer or parquet.ParquetWriter(self.file, rows.schema)
            self._writer.write_table(rows.cast(self._writer.schema))
        except pa.ArrowException as error:
            detail = f"The rows do not fit Parquet's types: {quote(str(error))}. Send output=jsonl."
            raise ProblemError("invalid_value", detail, field="output") from None

    def finish(self) -> list[Notice]:
        assert self._writer, "no batch was written"
        self._writer.close()
        if not self._as_json:
            return []
        message = (
            f"No Parquet type holds all the values of {listing([*map(quote, self._as_json)])}, so each cell "
            "is its value's JSON. To keep their types, send output=jsonl."
        )
        return [Notice(code="written_as_json", message=message)]

    def _array(self, name: str, column: Column) -> pa.Array:
        if isinstance(column, Labels):
            return self._from_json(name, column.classes, JSON_TYPES).take(column.positions)
        if isinstance(column, pl.Series):
            return column.to_arrow(compat_level=pl.CompatLevel.oldest())
        if isinstance(column, list):
            return self._from_json(name, _values(column), self._json_types.get(name, JSON_TYPES))
        return column

    def _from_json(self, name: str, values: list[Any], kinds: Sequence[pa.DataType | None]) -> pa.Array:
        if (array := _fit(values, kinds)) is not None:
            return array
        self._as_json[name] = None
        return pa.array(
            [None if value is None else json_text(value).decode() for value in values], pa.string()
        )


def _values(cells: Any) -> list[Any]:
    return [value if value == value else None for value in json_values(cells)]  # NaN is a gap


def _fit(values: list[Any], kinds: Sequence[pa.DataType | None]) -> "pa.Array | None":
    """The values in the first type that holds them unchanged."""
    for kind in kinds:
        with suppress(*UNFIT):
            array = pa.array(values, kind)
            if _is_writable(array.type) and all(map(_is_same, array.to_pylist(), values)):
                return array
    return None


def _infer_types(batches: Iterable[Mapping[str, Column]]) -> "dict[str, pa.DataType | None]":
    """For each column of JSON values, the type that PyArrow would infer from all the batches, if any."""
    types: dict[str, pa.DataType | None] = {}
    for columns in batches:
        if not all(isinstance(cells, list) for cells in columns.values()):
            break  # the file is Parquet
        for name, cells in columns.items():
            if (known := types.get(name, pa.null())) is not None:
                try:
                    schemas = [pa.schema({name: kind}) for kind in (known, pa.array(_values(cells)).type)]
                    types[name] = pa.unify_schemas(schemas, promote_options="permissive").types[0]
                except UNFIT:
                    types[name] = None
    return types


def _is_writable(kind: pa.DataType) -> bool:
    """Parquet has no object without keys."""
    inner = [kind.field(at).type for at in range(kind.num_fields)]
    return all(map(_is_writable, inner)) and bool(inner or not pa.types.is_struct(kind))


def _is_same(stored: Any, sent: Any) -> bool:
    """A key that an object lacked may be null. To Python true equals 1, but not here."""
    if isinstance(sent, dict):
        return isinstance(stored, dict) and all(
            _is_same(value, sent.get(key)) for key, value in stored.items()
        )
    if isinstance(sent, list):
        return isinstance(stored, list) and all(map(_is_same, stored, sent))
    return (stored == sent or sent != sent) and isinstance(stored, bool) == isinstance(sent, bool)
