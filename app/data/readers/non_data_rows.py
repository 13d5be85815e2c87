"""Rows that people add around a table's data: units under the header, a total, a note on the source."""

import re

from svmd.app.data.readers.layout import FIGURE, GAPS, Row, numeric_columns, show
from svmd.app.errors import ProblemError

MAX_NOTES = 20
MAX_TOTALS = 4
_TOTAL = re.compile(r"(grand )?(totals?|totale?|totaal|sum|summe|gesamt|average|mean):?", re.IGNORECASE)
_BRACKETED = re.compile(r"\(\D.*\)|\[\D.*\]")
_RULE = re.compile(r":?[-=][-=+ ]+:?")
_CREDIT = re.compile(r"(sources?|notes?|quelle|fuente|fonte) ?:", re.IGNORECASE)


def is_rule(row: Row) -> bool:
    """Whether the row is the line that Markdown and database shells draw under a header."""
    return all(map(_RULE.fullmatch, filter(None, row))) and any(len(cell) > 2 for cell in row)


def is_header_copy(row: Row, header: Row, where: str) -> bool:
    """Joined files repeat their header. If its order differs, the cells below are in the wrong columns."""
    cells, names = (
        [cell.lstrip("\ufeff").strip('"').casefold() for cell in cells if cell] for cells in (row, header)
    )
    if cells == names:
        return len(names) > 1
    if len(names) > 2 and sorted(cells) == sorted(names) and not any(map(FIGURE.fullmatch, names)):
        detail = (
            f"The header comes again at {where}, in another order: {show(row)}. "
            "Give both parts of the table the same order of columns."
        )
        raise ProblemError("ambiguous_file", detail, field="file")
    return False


def is_units(row: Row, below: list[Row]) -> bool:
    """Whether the row holds only words such as kg or [mm], above columns of numbers."""
    filled = {place: cell for place, cell in enumerate(row) if cell}
    if len(row) < 2 or len(below) < 3 or any(map(FIGURE.fullmatch, filled.values())):
        return False
    numeric = numeric_columns(below)
    return bool(numeric & filled.keys()) and all(
        cell == "-" or _BRACKETED.fullmatch(cell) or (place in numeric and cell.casefold() not in GAPS)
        for place, cell in filled.items()
    )


def count_totals(last_rows: list[Row], first_rows: list[Row], n_rows: int) -> int:
    """How many of a table's last rows are totals or averages."""
    count = 0
    for row in reversed(last_rows):
        if not _is_total(row, first_rows[: n_rows - count - 1]):
            break
        count += 1
    # Many such rows in a run are data, as in a table of statistics.
    return count if count < MAX_TOTALS else 0


def _is_total(row: Row, others: list[Row]) -> bool:
    """Whether the row is a word such as Total, which none of the others has there, and then figures."""
    place = next((place for place, cell in enumerate(row) if cell), 0)
    figures = list(filter(None, row[place + 1 :]))
    if not (_TOTAL.fullmatch(row[place]) and figures and all(map(FIGURE.fullmatch, figures))):
        return False
    return bool(others) and all(other[place : place + 1] != [row[place]] for other in others)


def is_note(row: Row, width: int) -> bool:
    filled = list(filter(None, row))
    if width > 2 and len(filled) == 2:
        return filled[0].endswith(":")
    return width > 1 and len(filled) == 1 and not FIGURE.fullmatch(filled[0])


def is_credit(row: Row) -> bool:
    """Whether a note says that it is one, so that it needs no empty row above it."""
    return bool(_CREDIT.match(row[0]))
