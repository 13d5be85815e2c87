"""Splits a date pattern in the notation of Java's SimpleDateFormat, which ARFF uses."""

import re

from svmd.app.data.tables.table import DateOrder

MAX_PATTERN_LENGTH = 80  # a longer one is ignored
PIECE = re.compile(r"'((?:[^']|'')*+)'|(([A-Za-z])\3*)|(.)", re.DOTALL)
ORDERS: dict[str, DateOrder] = {"dMy": "dmy", "Mdy": "mdy", "yMd": "ymd"}


def order_of(pattern: str) -> DateOrder | None:
    letters = (letter for letter, _ in split_pattern(pattern) if letter in ("d", "M", "y"))
    return ORDERS.get("".join(dict.fromkeys(letters)))


def split_pattern(pattern: str) -> list[tuple[str, str]]:
    """Each field as its letter and its text, and each literal as "" and its text."""
    if len(pattern) > MAX_PATTERN_LENGTH:
        return []
    found = PIECE.findall(pattern)
    used = {letter for _, _, letter, _ in found}
    # People write YYYY-MM-DD and yyyy-mm-dd, although Java means other fields by those letters.
    meant = {"L": "M", "Y": "y"}
    if used & {"y", "Y"} and not used & set("MLHkhK"):
        meant["m"] = "M"
    if any(meant.get(letter, letter) == "M" for letter in used):
        meant["D"] = "d"
    return [
        (meant.get(letter, letter), run) if run else ("", other or quoted.replace("''", "'") or "'")
        for quoted, run, letter, other in found
    ]
