"""Turns Python, NumPy and pandas values into JSON values and form fields."""

import datetime as dt
import json
import math
import sys
from collections.abc import Mapping, Set
from decimal import Decimal
from enum import Enum
from typing import Any

import orjson


def plain(value: Any) -> Any:
    """A JSON value. Gaps of every kind are None, and a duration is in seconds, as a model reads it."""
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if (pandas := sys.modules.get("pandas")) and (value is pandas.NA or value is pandas.NaT):
        return None
    if isinstance(value, Mapping):
        return {text(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return list(map(plain, value))
    if isinstance(value, Set):
        return sorted(map(plain, value), key=str)
    if isinstance(value, dt.date | dt.time):
        return value.isoformat()
    if isinstance(value, dt.timedelta):
        return value.total_seconds()
    if isinstance(value, Enum):
        return plain(value.value)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if hasattr(value, "__array__"):
        return plain(_listed(value))
    return str(value)


def _listed(value: Any) -> Any:
    import numpy as np

    if hasattr(value, "to_list"):  # NumPy would turn a Series of integers with a gap into floats
        return value.to_list()
    array = np.asarray(value)
    if array.dtype.kind in "mM":  # nanoseconds would be listed as integers
        return array.astype(f"{array.dtype.kind}8[us]").tolist()
    return (array.astype(float) if array.dtype.kind == "f" else array).tolist()


def text(value: Any) -> str:
    """A string as it is, and anything else as its JSON."""
    value = plain(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def to_json(value: Any) -> bytes:
    try:
        return orjson.dumps(value)
    except TypeError:  # orjson rejects integers beyond 64 bits
        return json.dumps(value).encode()


def form_fields(fields: Mapping[str, Any]) -> dict[str, str | list[str]]:
    """A list is a repeated field."""
    return {
        name: list(map(text, value)) if isinstance(value, list) else text(value)
        for name, value in fields.items()
    }
