"""Reads dates by the pattern that a file declares, in the notation of Java's SimpleDateFormat."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from functools import lru_cache, partial

from svmd.app.data.columns.cells import Cell, normalize
from svmd.app.data.columns.dates import (
    DAY,
    EPOCH,
    FIRST_SHORT_YEAR,
    MAX_DATE_LENGTH,
    MONTHS,
    TIME_OF_DAY,
    ZONE_HOURS,
    read_date,
)
from svmd.app.data.tables.date_notation import split_pattern

NUMBERS = "yYMdDwuHkhKmsS"
ZONE_LETTERS = "zZX"
WORD = r"([^\W\d_]++)\.?"
ZONE = rf"((?:{'|'.join(ZONE_HOURS)})?+(?:[-+]\d\d?+(?::?\d\d)?+)?+)"
OFFSET = re.compile(r"([a-z]*)(?:([-+])(\d\d?):?(\d\d)?)?")


@lru_cache(maxsize=256)
def date_reader(pattern: str | None, local: bool = False) -> Callable[[str], Cell]:
    """Text that does not fit the pattern is read like any other date, so 2024-01-31 is always understood."""
    if not (pieces := split_pattern(pattern or "")):
        return partial(read_date, local=local)
    following = [letter for letter, _ in pieces[1:]] + [""]
    form = re.compile("".join(_regex(*piece, after) for piece, after in zip(pieces, following, strict=True)))
    letters = [letter for letter, _ in pieces if letter]

    def read(text: str) -> Cell:
        if letters and len(text) <= MAX_DATE_LENGTH and (found := form.fullmatch(normalize(text).lower())):
            with suppress(ValueError, KeyError, OverflowError):  # such as 30 February
                fields = zip(letters, found.groups(), strict=True)
                return _cell({key: value for key, value in fields if not (local and key in ZONE_LETTERS)})
        return read_date(text, local)

    return read


def _regex(letter: str, text: str, following: str) -> str:
    if not letter:
        return re.escape(text.lower()).replace(r"\ ", " *+")
    if letter in ZONE_LETTERS:
        return ZONE
    if letter == "a":
        return r"([ap])\.?m\.?"
    if letter not in NUMBERS or (letter == "M" and len(text) > 2):
        return WORD
    # The pattern gives a number's width only where another number follows at once.
    return rf"([0-9]{{{len(text)}}})" if following and following in NUMBERS else "([0-9]++)"


def _cell(fields: dict[str, str]) -> Cell:
    clock = _microseconds(fields)
    if not fields.keys() & set("yMdDw"):
        return Cell(float(clock) / DAY, unit=TIME_OF_DAY)
    year = int(fields.get("y", 1970))
    if len(fields.get("y", "")) == 2:
        year += 1900 if year >= FIRST_SHORT_YEAR else 2000
    if "D" in fields:
        day = date.fromordinal(date(year, 1, 1).toordinal() + int(fields["D"]) - 1)
        if day.year != year:
            raise ValueError
    elif "w" in fields and "M" not in fields:
        day = date.fromisocalendar(year, int(fields["w"]), int(fields.get("u", 1)))
    else:
        month = fields.get("M", "1")
        day = date(year, int(month) if month.isdigit() else MONTHS[month], int(fields.get("d", 1)))
    return Cell(float((day.toordinal() - EPOCH) * DAY + clock) / DAY)


def _microseconds(fields: dict[str, str]) -> int:
    hour = int(next((fields[letter] for letter in "HkhK" if letter in fields), 0))
    minute, second = int(fields.get("m", 0)), int(fields.get("s", 0))
    if hour > 24 or minute > 59 or second > 60:
        raise ValueError
    if "a" in fields and hour <= 12:
        hour = hour % 12 + 12 * (fields["a"] == "p")
    elif "k" in fields:
        hour %= 24
    zone = OFFSET.fullmatch(next((fields[letter] for letter in ZONE_LETTERS if letter in fields), ""))
    name, sign, zone_hour, zone_minute = zone.groups("") if zone else ("",) * 4
    offset = int(zone_hour or 0) * 60 + int(zone_minute or 0)
    minutes = (hour - ZONE_HOURS.get(name, 0)) * 60 + minute + (offset if sign == "-" else -offset)
    return (minutes * 60 + second) * 10**6 + int(fields.get("S", "")[:6].ljust(6, "0"))
