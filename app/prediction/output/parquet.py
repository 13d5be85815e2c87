"""Writes Parquet. A column that came from Parquet keeps its type."""

from contextlib import suppress
from typing import IO, Any

import polars as pl
import pyarrow as pa
from pyarrow import parquet

from svmd.app.errors import Notice, ProblemError, listing, quote
from svmd.app.prediction.output.batch import Batch, Column, Labels, Writer, json_values
from svmd.app.prediction.output.jsonl import json_text

# PyArrow infers a type, but none for integers beyond Int64.
JSON_TYPES = (None, pa.uint64(), pa.decimal128(38))


class ParquetWriter(Writer):
    """The first batch fixes the columns' types."""

    media_type = "application/vnd.apache.parquet"

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file)
        self._writer: parquet.ParquetWriter | None = None
        self._as_json: dict[str, None] = {}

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
            return self._from_json(name, column.classes).take(column.positions)
        if isinstance(column, pl.Series):
            return column.to_arrow(compat_level=pl.CompatLevel.oldest())
        return self._from_json(name, json_values(column)) if isinstance(column, list) else column

    def _from_json(self, name: str, values: list[Any]) -> pa.Array:
        values = [value if value == value else None for value in values]  # NaN is a gap
        for kind in JSON_TYPES:
            with suppress(pa.ArrowException, OverflowError, TypeError):
                array = pa.array(values, kind)
                if _is_writable(array.type) and all(map(_is_same, array.to_pylist(), values)):
                    return array
        self._as_json[name] = None
        return pa.array(
            [None if value is None else json_text(value).decode() for value in values], pa.string()
        )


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
