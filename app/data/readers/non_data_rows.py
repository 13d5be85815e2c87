"""Recognises rows that are not data: units under the header, repeated headers, totals and footnotes."""

import re

from svmd.app.data.readers.layout import MISSING_MARKERS, NUMBER_LIKE, Row, numeric_columns, show
from svmd.app.errors import ProblemError

MAX_NOTES = 20  # footnotes are looked for in this many last rows
MAX_TOTALS = 4  # this many totals in a row are data, as in a table of statistics
_TOTAL = re.compile(r"(grand )?(totals?|totale?|totaal|sum|summe|gesamt|average|mean):?", re.IGNORECASE)
_BRACKETED = re.compile(r"\(\D.*\)|\[\D.*\]")
_DIVIDER = re.compile(r":?[-=][-=+ ]+:?")
_SOURCE_NOTE = re.compile(r"(sources?|notes?|quelle|fuente|fonte) ?:", re.IGNORECASE)


def is_divider(row: Row) -> bool:
    """Whether the row is the line that Markdown and database shells draw under a header."""
    return all(map(_DIVIDER.fullmatch, filter(None, row))) and any(len(cell) > 2 for cell in row)


def is_header_copy(row: Row, header: Row, where: str) -> bool:
    """Concatenated files repeat their header. Raises if a repeat lists the columns in another order."""
    cells, names = (
        [cell.lstrip("\ufeff# ").strip('"').casefold() for cell in each if cell] for each in (row, header)
    )
    if cells == names:
        return len(names) > 1
    if len(names) > 2 and sorted(cells) == sorted(names) and not any(map(NUMBER_LIKE.fullmatch, names)):
        detail = (
            f"The header comes again at {where}, in another order: {show(row)}. "
            "Give both parts of the table the same order of columns."
        )
        raise ProblemError("ambiguous_file", detail, field="file")
    return False


def is_units(row: Row, below: list[Row]) -> bool:
    """Whether the row holds only words such as kg or [mm], above columns of numbers."""
    filled = {index: cell for index, cell in enumerate(row) if cell}
    if len(row) < 2 or len(below) < 3 or any(map(NUMBER_LIKE.fullmatch, filled.values())):
        return False
    numeric = numeric_columns(below)
    return bool(numeric & filled.keys()) and all(
        cell == "-"
        or _BRACKETED.fullmatch(cell)
        or (index in numeric and cell.casefold() not in MISSING_MARKERS)
        for index, cell in filled.items()
    )


def count_totals(last_rows: list[Row], first_rows: list[Row], n_rows: int) -> int:
    count = 0
    for row in reversed(last_rows):
        if not _is_total(row, first_rows[: n_rows - count - 1]):
            break
        count += 1
    return count if count < MAX_TOTALS else 0


def _is_total(row: Row, others: list[Row]) -> bool:
    """Whether the row is a word such as Total followed by numbers, and no other row has that word there."""
    index = next((index for index, cell in enumerate(row) if cell), 0)
    numbers = list(filter(None, row[index + 1 :]))
    if not (_TOTAL.fullmatch(row[index]) and numbers and all(map(NUMBER_LIKE.fullmatch, numbers))):
        return False
    return bool(others) and all(other[index : index + 1] != [row[index]] for other in others)


def is_note(row: Row, width: int) -> bool:
    filled = list(filter(None, row))
    if width > 2 and len(filled) == 2:
        return filled[0].endswith(":")
    return width > 1 and len(filled) == 1 and not NUMBER_LIKE.fullmatch(filled[0])


def is_source_note(row: Row) -> bool:
    """Whether the row starts like "Source:", which makes it a note even with no empty row above it."""
    return bool(_SOURCE_NOTE.match(row[0]))
