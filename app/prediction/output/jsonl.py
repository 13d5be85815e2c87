"""Writes JSON Lines. A value that JSON has no type for is written in full, as a string or a number."""

import json
from decimal import Decimal
from itertools import islice
from typing import Any

import orjson
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from svmd.app.errors import ProblemError, quote
from svmd.app.prediction.output.batch import JSONL_MEDIA_TYPE, Batch, Column, Labels, Writer, json_values

DIGITS_OF_UNIT = {"s": 0, "ms": 3, "us": 6, "ns": 9}
LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType, pa.ListViewType, pa.LargeListViewType)


class JsonlWriter(Writer):
    media_type = JSONL_MEDIA_TYPE

    def write(self, batch: Batch) -> None:
        for columns in batch.chunks():
            rows = zip(*map(_column_values, batch.names, columns), strict=True)
            self.file.write(
                b"".join(json_text(dict(zip(batch.names, row, strict=True))) + b"\n" for row in rows)
            )


def json_text(value: Any) -> bytes:
    """NaN and the infinities, which JSON lacks, become null."""
    try:
        return orjson.dumps(value, default=_other_value)
    except TypeError:  # orjson rejects integers beyond 64 bits
        return orjson.dumps(_with_long_integers(value), default=_other_value)


def _with_long_integers(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_long_integers(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_with_long_integers, value))
    return orjson.Fragment(json.dumps(value)) if type(value) is int else value


def _other_value(value: Any) -> Any:
    if isinstance(value, Decimal):
        return orjson.Fragment(f"{value:f}")
    if isinstance(value, bytes):  # some writers do not mark their strings as such
        try:
            return value.decode()
        except UnicodeDecodeError:
            return value.hex()
    return str(value)


def _column_values(name: str, column: Column) -> list[Any]:
    if isinstance(column, Labels):
        return [column.classes[position] for position in column.positions.tolist()]
    if isinstance(column, pl.Series):
        return column.to_list()
    if isinstance(column, list):
        return json_values(column)
    try:
        return [value for chunk in column.chunks for value in _arrow_values(chunk)]
    except (pa.ArrowException, ValueError, OverflowError):
        detail = (
            f"The values of {quote(name)} have no form in JSON. Send output=parquet, or leave it out of keep."
        )
        raise ProblemError("invalid_value", detail, field="output") from None


def _arrow_values(array: pa.Array) -> list[Any]:
    """Like `to_pylist`, which needs pandas for nanoseconds, and gives a float32 0.1 as 0.10000000149."""
    kind = array.type
    if isinstance(kind, pa.JsonType):
        return [None if text is None else json.loads(text) for text in array.to_pylist()]
    if isinstance(kind, pa.BaseExtensionType) and not isinstance(kind, pa.UuidType | pa.Bool8Type):
        return _arrow_values(array.storage)
    if pa.types.is_dictionary(kind):
        return _arrow_values(array.dictionary_decode())
    if pa.types.is_map(kind):
        maps = _arrow_values(array.cast(pa.list_(pa.struct([kind.key_field, kind.item_field]))))
        if kind.key_type not in (pa.string(), pa.large_string()):
            return maps
        return [None if entries is None else dict(each.values() for each in entries) for entries in maps]
    if isinstance(kind, LISTS):
        items = iter(_arrow_values(array.flatten()))
        return [
            None if n is None else list(islice(items, n)) for n in pc.list_value_length(array).to_pylist()
        ]
    if pa.types.is_struct(kind):
        rows = zip(array.is_valid().to_pylist(), *map(_arrow_values, array.flatten()), strict=True)
        return [dict(zip(kind.names, row, strict=True)) if is_valid else None for is_valid, *row in rows]
    if pa.types.is_duration(kind):  # in seconds, as a model reads it
        counts = array.cast(pa.int64()).to_pylist()
        return [None if n is None else Decimal(n).scaleb(-DIGITS_OF_UNIT[kind.unit]) for n in counts]
    if pa.types.is_timestamp(kind):
        texts = pc.strftime(array, "%Y-%m-%dT%H:%M:%S" + ("%Ez" if kind.tz else ""))
        array = pc.replace_substring_regex(texts, r"\.0+(\D|$)", r"\1")
    elif pa.types.is_temporal(kind):
        array = array.cast(pa.string())
    elif pa.types.is_float32(kind):
        array = array.cast(pa.string()).cast(pa.float64())
    values: list[Any] = array.to_pylist()
    return values
