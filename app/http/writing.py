"""Writes JSON that holds long arrays a part at a time, so that no call holds the GIL or all of the text."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

PART_VALUES = 1 << 14
WHOLE_VALUES = 1 << 18  # a reply with no more than this is written in one call, in about 10 ms
CHUNK_BYTES = 1 << 20


def to_json(value: Any) -> bytes:
    """orjson turns NaN into null, and leaves an array of objects to `default`."""
    return orjson.dumps(value, default=np.ndarray.tolist, option=orjson.OPT_SERIALIZE_NUMPY)


def json_parts(value: Any) -> Iterator[bytes]:
    """The bytes of `to_json(value)`."""
    if isinstance(value, np.ndarray) and value.size > PART_VALUES:
        yield from _array_parts(value)
    elif isinstance(value, dict) and value:
        for number, (key, member) in enumerate(value.items()):
            yield (b"," if number else b"{") + to_json(key) + b":"
            yield from json_parts(member)
        yield b"}"
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        for number, item in enumerate(value):
            yield b"," if number else b"["
            yield from json_parts(item)
        yield b"]"
    else:
        yield to_json(value)


def _array_parts(array: NDArray[Any]) -> Iterator[bytes]:
    step = max(PART_VALUES * len(array) // array.size, 1)
    for start in range(0, len(array), step):
        yield (b"," if start else b"[") + to_json(array[start : start + step])[1:-1]
    yield b"]"


def in_chunks(parts: Iterable[bytes | memoryview]) -> Iterator[bytes]:
    """Joins short parts and splits long ones, since each chunk of a streamed reply costs a thread switch."""
    buffer = bytearray()
    for part in parts:
        for start in range(0, len(part), CHUNK_BYTES):
            buffer += memoryview(part)[start : start + CHUNK_BYTES]
            if len(buffer) >= CHUNK_BYTES:
                yield bytes(buffer)
                buffer.clear()
    yield bytes(buffer)
