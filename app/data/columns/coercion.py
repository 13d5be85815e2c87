"""Cells that are values only because of their column: true among 0 and 1, and 45323 among dates."""

import re

from svmd.app.data.columns.booleans import TRUTHS
from svmd.app.data.columns.categories import category_key
from svmd.app.data.columns.cells import UNREADABLE, Cell, tidy
from svmd.app.data.columns.column import Reading
from svmd.app.data.columns.locale import Spelling, show_value
from svmd.app.errors import Notice, quote

DAY_NUMBER = re.compile(r"[1-6]\d{4}(?:[.,]\d+)?", re.ASCII)  # the years 1927 to 2091
DAY_NUMBER_OF_1970 = 25_569
SECONDS_A_DAY = 86_400


def read_stand_ins(spellings: list[Spelling], reading: Reading) -> tuple[list[Spelling], list[Notice]]:
    if reading.zero_or_one:
        return [_truth(one) if one.cell is UNREADABLE else one for one in spellings], []
    if reading.kind != "date" or reading.unit:
        return spellings, []
    read = [_day_number(one) if one.cell is UNREADABLE else one for one in spellings]
    changed = [new for new, old in zip(read, spellings, strict=True) if new is not old]
    if not changed:
        return spellings, []
    first = min(changed, key=lambda one: one.row)
    message = (
        f"In column {quote(reading.name)}, {quote(first.text)} at row {first.row} was read as "
        f"{show_value('date', first.cell.value)}, which is that day number in a spreadsheet. "
        "If that is wrong, write it as YYYY-MM-DD."
    )
    return read, [Notice(code="ambiguous_value", message=message)]


def _truth(spelling: Spelling) -> Spelling:
    truth = TRUTHS.get(category_key(spelling.text))
    return spelling if truth is None else spelling._replace(cell=Cell(float(truth)))


def _day_number(spelling: Spelling) -> Spelling:
    if not DAY_NUMBER.fullmatch(text := tidy(spelling.text)):
        return spelling
    seconds = round((float(text.replace(",", ".")) - DAY_NUMBER_OF_1970) * SECONDS_A_DAY)
    return spelling._replace(cell=Cell(seconds / SECONDS_A_DAY))
