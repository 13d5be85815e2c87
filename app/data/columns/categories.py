"""Decides which spellings are the same category, by reducing each to a key."""

import re
from collections import Counter
from dataclasses import replace
from decimal import Decimal

import numpy as np

from svmd.app.data.columns.booleans import BOOLEANS, are_booleans
from svmd.app.data.columns.cells import normalize
from svmd.app.data.columns.column import ColumnSpec, StringColumn
from svmd.app.data.columns.letter_case import CaseRule, find_clashes, kept_apart
from svmd.app.data.columns.missing import ALWAYS_MISSING, na_is_category
from svmd.app.errors import Notice, listing, quote
from svmd.solver.matrices import Indices

# Codes stay as they are: 007 is not 7, 1E3 is not 1000, and 1,234 could be either of two numbers.
PLAIN_NUMBER = re.compile(r"[-+]?(?:0|[1-9]\d*)(?:(?:\.\d+|,(?!\d{3}$)\d+)?(?:e[-+]\d{1,3})?)", re.ASCII)
ISO_DATETIME = re.compile(r"(\d{4}-\d\d-\d\d)[t ](\d\d:\d\d:\d\d)(?:\.0+)?", re.ASCII)
MAX_MARKER_LENGTH = 20
MISSING_WITH_NA = ALWAYS_MISSING | {"na"}


def word_key(text: str) -> str:
    """Ignores case, spacing, Unicode form and a final full stop. Accents are kept."""
    return _tidy(normalize(text).casefold())


def cased_key(text: str) -> str:
    """Like `word_key`, but it keeps letter case."""
    return _tidy(normalize(text))


def has_case(key: str) -> bool:
    return key != key.upper()


def _tidy(key: str) -> str:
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


def encode_strings(spec: ColumnSpec, spellings: list[str], codes: Indices) -> StringColumn:
    """Merges the spellings of each category, and turns missing-value markers into the code −1.

    `codes` gives each row's position in `spellings`, or −1.
    """
    if spec.kind == "text":  # text is kept as written; only missing-value markers are normalised
        return _encode(spec, list(map(_free_text_key, spellings)), spellings, codes)
    keys = list(map(category_key, spellings))
    if spec.exact != "none":  # the encoder knows which spellings are one category
        keys = _spell_out(keys, spellings, set(keys) - _missing_keys(spec))
    return _encode(spec, keys, spellings, codes)


def fit_categories(
    spec: ColumnSpec, spellings: list[str], codes: Indices, rule: CaseRule
) -> tuple[StringColumn, list[Notice]]:
    """Like `encode_strings`, for training. In an all-boolean column, yes and true merge too."""
    keys = list(map(category_key, spellings))
    spec = replace(spec, na_is_category=na_is_category(keys))
    distinct = set(keys)
    present = distinct - _missing_keys(spec)
    apart, warnings = set[str](), list[Notice]()
    if len(distinct) < len(keys):
        counts = np.bincount(codes + 1, minlength=len(keys) + 1)[1:].tolist()
        clashes = find_clashes(keys, map(cased_key, spellings), counts)
        lettered = {key: group for key, group in clashes.items() if key in present and has_case(key)}
        # A file that declares both 1.1 and 1.10 means two categories.
        candidates = {key: clashes[key] for key in clashes if key in present} if rule.declared else lettered
        apart, warnings = kept_apart(spec.name, candidates, present, rule)
        warnings += _merge_warnings(spec.name, [lettered[key] for key in lettered if key not in apart])
    is_boolean = not apart and are_booleans(present)
    if is_boolean:
        keys = [str(BOOLEANS[key]) if key in BOOLEANS else key for key in keys]
    elif rule.keep_case and any(map(has_case, present)):
        spec = replace(spec, exact="all")
    elif apart:
        spec = replace(spec, exact="some")
    return _encode(spec, _spell_out(keys, spellings, apart) if apart else keys, spellings, codes), warnings


def _missing_keys(spec: ColumnSpec) -> frozenset[str]:
    return ALWAYS_MISSING if spec.na_is_category else MISSING_WITH_NA


def _spell_out(keys: list[str], spellings: list[str], chosen: set[str]) -> list[str]:
    """Replaces the chosen keys with ones that keep the case. No other key starts with a space."""
    return [
        f" {cased_key(text)}" if key in chosen else key for key, text in zip(keys, spellings, strict=True)
    ]


def _encode(spec: ColumnSpec, keys: list[str], spellings: list[str], codes: Indices) -> StringColumn:
    code_of_key = dict.fromkeys(_missing_keys(spec), -1)
    levels: list[str] = []
    merged = []
    for key, text in zip(keys, spellings, strict=True):
        code = code_of_key.setdefault(key, len(levels))
        if code == len(levels):
            levels.append(text.strip())
        merged.append(code)
    return StringColumn(spec, np.array([*merged, -1], np.intp)[codes], levels)


def _merge_warnings(name: str, groups: list[Counter[str]]) -> list[Notice]:
    if not groups:
        return []
    shown = [" with ".join(map(quote, list(group)[:4])) for group in groups]
    message = (
        f"Values of {quote(name)} that differ only in letter case are one category: merged "
        f"{listing(shown, 5)}. To keep them apart, send keep_case=true."
    )
    return [Notice(code="categories_merged", message=message)]


def _free_text_key(text: str) -> str:
    text = text.strip()
    key = category_key(text) if len(text) <= MAX_MARKER_LENGTH else text
    return key if key in MISSING_WITH_NA else text
