"""Reads one cell as a list of numbers, as JSON, Python, NumPy, PyTorch, R, Julia or Postgres writes it."""

import math
import re
from contextlib import suppress
from enum import Enum
from typing import Any

import orjson

from svmd.app.data.columns.cells import cell_text
from svmd.app.data.columns.missing import MISSING_AMONG_NUMBERS

CLOSING = {"[": "]", "{": "}", "(": ")"}
ENDS = tuple(CLOSING.values())
NUMBER_TYPES = frozenset({float, int})
# array([1., 2.], dtype=float32), tensor([1., 2.]) and DenseVector([1.0, 2.0]); or Float32[1.0, 2.0]
CALL = re.compile(
    r"[A-Za-z][\w.]{0,30}\((\[.*\])(?:,\s*\w+=[^\[\]]*)?\)|(?:Float|Int)\d\d(\[.*\])", re.DOTALL
)
NUMPY_SCALAR = re.compile(r"np\.\w{1,10}\(([^()]*)\)")
GAP_WORDS = frozenset({"null", "none", "na", "<na>", "missing"})
ELLIPSES = frozenset({"...", "…"})


class Fault(Enum):
    UNREADABLE = -1
    SHORTENED = -2  # as NumPy prints an array of over 1,000 numbers


def read_list(cell: Any) -> list[float] | Fault:
    """The cell's numbers, with NaN for a gap among them. A missing cell gives an empty list."""
    if type(cell) is list:
        return _from_items(cell)
    text = cell_text(cell).strip()
    if not text.endswith(ENDS):
        if text.lower() in MISSING_AMONG_NUMBERS:
            return []
        is_cut = text.startswith("[") and text.endswith(tuple(ELLIPSES))  # as pandas prints a long cell
        return _from_text(text + "]") if is_cut else Fault.UNREADABLE
    with suppress(orjson.JSONDecodeError):
        items = orjson.loads(text)
        if type(items) is list:
            return _from_items(items)
    return _from_text(text)


def inside_brackets(text: str) -> str | None:
    """What a list of any items holds, or None if the text is not written as a list."""
    if call := CALL.fullmatch(text):
        text = call[1] or call[2]
    if text.startswith("c("):
        text = text[1:]
    elif text.startswith("(") and ", " not in text:  # (3) and (1,234) are negative amounts
        return None
    return text[1:-1].strip() if text and CLOSING.get(text[0]) == text[-1] else None


def _from_items(items: list[Any]) -> list[float] | Fault:
    if len(items) == 1 and type(items[0]) is list:  # a batch of one row
        items = items[0]
    types = set(map(type, items)) - NUMBER_TYPES
    if not types:
        return items
    if types == {type(None)}:
        return [math.nan if item is None else item for item in items]
    return Fault.UNREADABLE


def _from_text(text: str) -> list[float] | Fault:
    if (inner := inside_brackets(text)) is None:
        return Fault.UNREADABLE
    if inner.startswith("[") and inner.endswith("]"):  # a batch of one row
        inner = inner[1:-1]
    if "np." in inner:
        inner = NUMPY_SCALAR.sub(r"\1", inner)
    if "_" in inner:  # which `float` would skip
        return Fault.UNREADABLE
    separator = "," if "," in inner else ";" if ";" in inner else None
    words = inner.split(separator)
    with suppress(ValueError):
        return list(map(float, words))
    words = [word.strip().lower() for word in words]
    is_shortened = words[-1].endswith(tuple(ELLIPSES)) or not ELLIPSES.isdisjoint(words)
    if is_shortened:
        words = [word for word in words[:-1] if word not in ELLIPSES]
    try:
        numbers = [math.nan if word in GAP_WORDS else float(word) for word in words]
    except ValueError:
        return Fault.UNREADABLE
    if is_shortened:
        return Fault.SHORTENED if numbers else Fault.UNREADABLE
    return numbers
