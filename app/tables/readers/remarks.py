"""Rows that people add around a table's data: units under the header, a total, a note on the source."""

import re

from app.tables.readers.layout import FIGURE, GAPS, Row, numeric_columns

MAX_NOTES = 20
_TOTAL = re.compile(r"(grand )?(totals?|totale?|totaal|sum|summe|gesamt|average|mean):?", re.IGNORECASE)
_BRACKETED = re.compile(r"\(\D.*\)|\[\D.*\]")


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


def is_total(row: Row, others: list[Row]) -> bool:
    """Whether the row is a word such as Total, which none of the others has there, and then figures."""
    place = next((place for place, cell in enumerate(row) if cell), 0)
    figures = list(filter(None, row[place + 1 :]))
    if not (_TOTAL.fullmatch(row[place]) and figures and all(map(FIGURE.fullmatch, figures))):
        return False
    return bool(others) and all(other[place : place + 1] != [row[place]] for other in others)


def is_note(row: Row, width: int) -> bool:
    filled = list(filter(None, row))
    return width > 1 and len(filled) == 1 and not FIGURE.fullmatch(filled[0])
