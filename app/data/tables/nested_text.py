"""Holds a cell that is a list or an object as its JSON text."""

import json
from typing import Any

import orjson


class NestedText(bytes):
    """The JSON of a list or an object in a cell, which is many times smaller than its Python objects."""

    __slots__ = ()


def compact(cell: Any) -> Any:
    """A list or an object as `NestedText`, and any other cell as it is."""
    if type(cell) is list or type(cell) is dict:
        if text := number_list_json(cell):
            return NestedText(text)
        return NestedText(json.dumps(cell, ensure_ascii=False).encode(errors="surrogatepass"))
    return cell


def number_list_json(cell: object) -> bytes | None:
    """What `json.dumps` gives for a list of numbers, several times as fast. None for any other cell."""
    if type(cell) is not list or not {float, int}.issuperset(map(type, cell)):
        return None
    # The two libraries write exponents and NaN differently, and a model may have learnt the text as words.
    items = [x if 1e-4 <= abs(x) < 1e16 or not x else orjson.Fragment(json.dumps(x)) for x in cell]
    return orjson.dumps(items).replace(b",", b", ")
