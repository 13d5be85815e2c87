"""Which spellings are one category."""

import re
from dataclasses import replace
from decimal import Decimal

import numpy as np

from svmd.app.data.columns.booleans import BOOLEANS, are_booleans
from svmd.app.data.columns.cells import normalize
from svmd.app.data.columns.column import ColumnSpec, StringColumn
from svmd.app.data.columns.missing import ALWAYS_MISSING, na_is_category
from svmd.solver.matrices import Indices

# Codes stay as they are: 007 is not 7, 1E3 is not 1000, and 1,234 could be either of two numbers.
PLAIN_NUMBER = re.compile(r"[-+]?(?:0|[1-9]\d*)(?:(?:\.\d+|,(?!\d{3}$)\d+)?(?:e[-+]\d{1,3})?)", re.ASCII)
ISO_MOMENT = re.compile(r"(\d{4}-\d\d-\d\d)[t ](\d\d:\d\d:\d\d)(?:\.0+)?", re.ASCII)
LONGEST_MARK = 20


def word_key(text: str) -> str:
    """What the spellings of one word share, whatever their case, padding, Unicode form or full stop."""
    key = normalize(text).casefold()
    if not key.isascii():
        key = normalize(key.replace("’", "'").replace("−", "-"))
    return key[:-1] if key[-1:] == "." and key[-2:-1].isalnum() else key


def category_key(text: str) -> str:
    """The word's key, but one for all the spellings of a number or a moment."""
    key = word_key(text)
    if not key[-1:].isdigit() or key.isdigit():
        return key
    if PLAIN_NUMBER.fullmatch(key):
        number = Decimal(key.replace(",", "."))
        digits = format(number, "f") if number else "0"
        return digits.rstrip("0").removesuffix(".") if "." in digits else digits
    if moment := ISO_MOMENT.fullmatch(key):
        return f"{moment[1]} {moment[2]}".removesuffix(" 00:00:00")
    return key


def encode_strings(spec: ColumnSpec, spellings: list[str], codes: Indices, *, training: bool) -> StringColumn:
    """Merges the spellings of each category, and takes out the missing marks.

    `codes` gives each row's position in `spellings`, or −1.
    """
    if spec.kind == "text":  # kept as written, so only what may be a missing mark needs a key
        keys = [_free_text_key(text) for text in spellings]
    else:
        keys = [category_key(text) for text in spellings]
        if training:
            spec = replace(spec, na_is_category=na_is_category(keys))
    code_of_key = dict.fromkeys(ALWAYS_MISSING, -1)
    if not spec.na_is_category:
        code_of_key["na"] = -1
    if training and spec.kind == "categorical" and are_booleans(set(keys) - code_of_key.keys()):
        keys = [str(BOOLEANS[key]) if key in BOOLEANS else key for key in keys]
    levels: list[str] = []
    merged = []
    for key, text in zip(keys, spellings, strict=True):
        code = code_of_key.setdefault(key, len(levels))
        if code == len(levels):
            levels.append(text.strip())
        merged.append(code)
    return StringColumn(spec, np.array([*merged, -1], np.intp)[codes], levels)


def _free_text_key(text: str) -> str:
    text = text.strip()
    key = category_key(text) if len(text) <= LONGEST_MARK else text
    return key if key in ALWAYS_MISSING or key == "na" else text
