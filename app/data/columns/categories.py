"""Decides which spellings are the same category, by reducing each to a key."""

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
ISO_DATETIME = re.compile(r"(\d{4}-\d\d-\d\d)[t ](\d\d:\d\d:\d\d)(?:\.0+)?", re.ASCII)
MAX_MARKER_LENGTH = 20


def word_key(text: str) -> str:
    """Ignores case, spacing, Unicode form and a final full stop. Accents are kept."""
    key = normalize(text).casefold()
    if not key.isascii():
        key = normalize(key.replace("’", "'").replace("−", "-"))
    return key[:-1] if key[-1:] == "." and key[-2:-1].isalnum() else key


def category_key(text: str) -> str:
    """Like `word_key`, but equal numbers (1 and 1.0) and equal timestamps also share a key."""
    key = word_key(text)
    if not key[-1:].isdigit() or key.isdigit():
        return key
    if PLAIN_NUMBER.fullmatch(key):
        number = Decimal(key.replace(",", "."))
        digits = format(number, "f") if number else "0"
        return digits.rstrip("0").removesuffix(".") if "." in digits else digits
    if moment := ISO_DATETIME.fullmatch(key):
        return f"{moment[1]} {moment[2]}".removesuffix(" 00:00:00")
    return key


def encode_strings(spec: ColumnSpec, spellings: list[str], codes: Indices, *, training: bool) -> StringColumn:
    """Merges the spellings of each category, and turns missing-value markers into the code −1.

    `codes` gives each row's position in `spellings`, or −1. In an all-boolean column, yes and true merge too.
    """
    if spec.kind == "text":  # text is kept as written; only missing-value markers are normalised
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
    key = category_key(text) if len(text) <= MAX_MARKER_LENGTH else text
    return key if key in ALWAYS_MISSING or key == "na" else text
