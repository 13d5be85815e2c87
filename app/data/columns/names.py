"""Hints from a column's name. Callers also check that the cells agree."""

import re
from functools import lru_cache

WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")  # splits camelCase and snake_case alike
UNNAMED = re.compile(r"(column_\d+|unnamed: ?\d+|\.\.\.\d+)?", re.IGNORECASE)  # ours, pandas' and readr's
ROW_NUMBER = re.compile(
    r"index|idx|indexlevel\d|level0|unnamed0\d*|row(names?|num|number|no)?|(s[lr]?)?no|nr"
)
COMPOUND_ID = re.compile(r"(user|customer|client|patient|member|order|item|product|record|row|account)id")
ID_WORDS = frozenset({"id", "uid", "uuid", "guid", "identifier", "sku", "ssn", "isbn"})
CODE_WORDS = frozenset({"zip", "zipcode", "postcode", "code", "phone", "telephone"})
SERIAL_WORDS = frozenset({"no", "nr", "num", "number", "serial", "key", "ref"})
TIME_WORDS = frozenset({"year", "month", "week", "day", "date", "hour", "time", "timestamp", "age"})
TARGET_WORDS = frozenset({"target", "label", "class", "y", "outcome", "result", "response", "category"})


@lru_cache(maxsize=1)  # several hints are asked of one column in a row
def words_of(name: str) -> tuple[str, ...]:
    return tuple(map(str.lower, WORD.findall(name[:200]))) or ("",)


def is_unnamed(name: str) -> bool:
    return UNNAMED.fullmatch(name.strip()) is not None


def is_row_number(name: str) -> bool:
    return name.strip() == "#" or ROW_NUMBER.fullmatch("".join(words_of(name))) is not None


def is_id(name: str) -> bool:
    words = words_of(name)
    return words[-1] in ID_WORDS or words[0] == "id" or COMPOUND_ID.fullmatch(words[-1]) is not None


def is_code(name: str) -> bool:
    words = words_of(name)
    return words[-1] in CODE_WORDS and "of" not in words  # not "lines of code"


def may_be_serial(name: str) -> bool:
    """Weak evidence: an "account number" is a serial, but a "cell number" may be a count."""
    return words_of(name)[-1] in SERIAL_WORDS


def is_time(name: str) -> bool:
    return any(word.removesuffix("s") in TIME_WORDS for word in words_of(name))


def is_target(name: str) -> bool:
    return words_of(name)[-1] in TARGET_WORDS
