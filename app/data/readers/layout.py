"""Where a table starts in a text file or a sheet: its titles, its header and its first data row."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_high
from typing import TypeAlias

from svmd.app.errors import Notice, ProblemError, counted, listing, quote

Row: TypeAlias = list[str]  # cells without their padding; "" where empty

SAMPLE_ROWS = 200
MAX_TITLE_ROWS = 100
# A number, an amount or a date in any spelling. Only the header's place depends on this, never a value.
FIGURE = re.compile(r"[-+−($€£¥\s]{0,4}[.,]?\d[-\d.,:/'’\s]{0,40}(?:[eE][-+]?\d+|T[\d:.+Z-]+)?[)%$€£\s]{0,3}")
GAPS = frozenset(["", "?", "-", ".", "na", "n/a", "#n/a", "nan", "null", "none"])
UNNAMED = re.compile(r"column_\d+")


@dataclass(frozen=True)
class Layout:
    header: int | None  # positions among the rows
    first_row: int
    warnings: list[Notice]


def find_layout(rows: list[Row], header: bool | None, expected: Sequence[str]) -> Layout:
    """`rows` are the first rows that are not empty. `header` is what the user said, if anything."""
    warnings = []
    is_title = _title_flags(rows)
    start = None if header is False else _row_that_names(rows, is_title, expected)
    if start is not None:
        header = True
    else:
        start = is_title.index(False) if header is False else _likeliest_start(rows, is_title)
    if header is None:
        header = _is_header(rows[start], rows[start + 1 :], numeric_columns(rows[start + 1 :]))
        if header is None:
            header = not (expected and all(map(UNNAMED.fullmatch, expected)))
            if header:
                message = f"{show(rows[start])} was taken for the header. If it is data, send header=false."
                warnings.append(Notice(code="header_assumed", message=message))
        if not header:
            message = (
                "The file has no header, so its columns are column_1, column_2, …. "
                f"If {show(rows[start])} names the columns, send header=true."
            )
            warnings.append(Notice(code="no_header", message=message))
    while not header and start and _is_sparse_data(rows[start - 1], rows[start:]):
        start -= 1
    if start:
        message = f"Skipped {counted(start, 'row')} above the table, starting with {show(rows[0])}."
        warnings.append(Notice(code="title_skipped", message=message))
    return Layout(start if header else None, start + header, warnings)


def count_matches(row: Row, expected: Sequence[str]) -> int:
    return len({cell.casefold() for cell in row} & {name.strip().casefold() for name in expected} - {""})


def show(row: Row) -> str:
    return quote(", ".join(filter(None, row[:80])))


def extent(row: Row) -> int:
    """The number of cells up to the last that is filled."""
    return next((place for place in range(len(row), 0, -1) if row[place - 1]), 0)


def _filled(row: Row) -> int:
    return len(row) - row.count("")


def _title_flags(rows: list[Row]) -> list[bool]:
    """Which rows are too bare to be a header. At least one is not."""
    body = rows[len(rows) // 2 :]
    filled, reach = median_high(map(_filled, body)), median_high(map(extent, body))
    return [2 * _filled(row) <= filled and (extent(row) < reach or reach > 2) for row in rows]


def _row_that_names(rows: list[Row], is_title: list[bool], expected: Sequence[str]) -> int | None:
    best, best_score = None, (0, 0)
    numeric = numeric_columns(rows[len(rows) // 2 :])
    for place, row in enumerate(rows[:MAX_TITLE_ROWS]):
        matches = count_matches(row, expected)
        if matches == 1 and (is_title[place] or _looks_like_data(rows, place, numeric, expected)):
            continue
        if matches and (matches, extent(row)) > best_score:
            best, best_score = place, (matches, extent(row))
    return best


def _looks_like_data(rows: list[Row], start: int, numeric: set[int], expected: Sequence[str]) -> bool:
    """A cell can equal a column's name, as in a column `spam` that holds spam and ham."""
    row, below = rows[start], [other for other in rows[start + 1 :] if other != rows[start]]
    place = next(place for place, cell in enumerate(row) if count_matches([cell], expected))
    if FIGURE.fullmatch(row[place]):
        return start > 0 and len(rows[start - 1]) == len(row) == _filled(rows[start - 1])
    cells = [row[column] for column in numeric if column < len(row)]
    if any(cell.casefold() not in GAPS and not FIGURE.fullmatch(cell) for cell in cells):
        return False
    return row[place] in _column(below, place) or any(
        _filled(above) >= _filled(row) for above in rows[:start]
    )


def _likeliest_start(rows: list[Row], is_title: list[bool]) -> int:
    """Of the rows above the first figures, the first that spans the table."""
    body = rows[len(rows) // 2 :]
    numeric, reach = numeric_columns(body), median_high(map(extent, body))
    length = median_high(map(len, body))
    candidates: list[int] = []
    for place, row in enumerate(rows[:MAX_TITLE_ROWS]):
        if is_title[place]:
            continue
        figures = sum(bool(FIGURE.fullmatch(row[column])) for column in numeric if column < len(row))
        if 2 * figures > len(numeric) and len(row) >= length:
            return candidates[-1] if candidates else place
        if extent(row) >= reach and len(row) <= length + 1:
            return place
        candidates.append(place)
    return is_title.index(False)


def _column(rows: list[Row], place: int) -> list[str]:
    return [row[place] for row in rows if place < len(row) and row[place].casefold() not in GAPS]


def numeric_columns(rows: list[Row]) -> set[int]:
    columns = (_column(rows[:40], place) for place in range(max(map(len, rows), default=0)))
    return {
        place
        for place, cells in enumerate(columns)
        if 3 * sum(bool(FIGURE.fullmatch(cell)) for cell in cells) > 2 * len(cells)
    }


def _is_header(row: Row, below: list[Row], numeric: set[int]) -> bool | None:
    """Whether the row differs in kind from those below it, or None if nothing tells."""
    below = [other for other in below if other != row] or below
    figures, words, known, novel = [], 0, 0, 0
    for place, cell in enumerate(row):
        if cell.casefold() in GAPS:
            continue
        if FIGURE.fullmatch(cell):
            figures.append(cell)
        elif place in numeric:
            words += 1
        elif counts := Counter(value.casefold() for value in _column(below, place)):
            known += cell.casefold() in counts
            novel += cell.casefold() not in counts and 3 * len(counts) <= counts.total()
    if not figures:
        if words:
            return True
        return known < novel if known or novel else None
    if not below or known:
        return words > len(figures)
    if words >= len(figures) or (words and novel) or _counts_up(figures, bool(words or novel)):
        return True
    if novel and len(below) >= 20 and not any(_holds_rare_word(below, place) for place in range(len(row))):
        detail = (
            f"The first row, {show(row)}, could be a header or data: it holds numbers, "
            "and words that no row near it has. Send header=true or header=false."
        )
        raise ProblemError("ambiguous_file", detail, field="header")
    return False


def _holds_rare_word(rows: list[Row], place: int) -> bool:
    counts = Counter(cell for cell in _column(rows, place) if not FIGURE.fullmatch(cell))
    return 1 in counts.values() and 3 * len(counts) <= counts.total()


def _counts_up(figures: list[str], beside_words: bool) -> bool:
    """Names such as 0, 1, 2, 3, which pandas writes, or 2021, 2022."""
    if len(figures) < (2 if beside_words else 4) or not all(map(str.isdecimal, figures)):
        return False
    steady = all(int(right) - int(left) == 1 for left, right in pairwise(figures))
    return steady and (beside_words or figures[0] == "0" or len(figures[0]) == 4)


def _is_sparse_data(row: Row, below: list[Row]) -> bool:
    """In a file without a header, a row with many gaps is no title if its cells suit their columns."""
    numeric = numeric_columns(below)
    return len(row) == len(below[0]) and all(
        FIGURE.fullmatch(cell) if place in numeric else cell in _column(below, place)
        for place, cell in enumerate(row)
        if cell.casefold() not in GAPS
    )


def name_columns(header: Row | None, is_empty: Sequence[bool]) -> tuple[dict[int, str], list[Notice]]:
    """By position, the name of each column that has a name or a value."""
    if header is None:
        width = max((place + 1 for place, empty in enumerate(is_empty) if not empty), default=0)
        return {place: f"column_{place + 1}" for place in range(width)}, []
    written = [" ".join(name.splitlines()) for name in header] + [""] * (len(is_empty) - len(header))
    kept = [place for place, empty in enumerate(is_empty) if written[place] or not empty]
    reserved = set(written)
    copies: dict[str, int] = {}
    names, renamed = {}, []
    for position, place in enumerate(kept, 1):
        name = stem = written[place] or f"column_{position}"
        if stem in copies or (not written[place] and stem in reserved):
            while name in reserved:
                copies[stem] = copies.get(stem, 1) + 1
                name = f"{stem}_{copies[stem]}"
            renamed.append(f"{quote(stem)} to {quote(name)}")
        copies.setdefault(stem, 1)
        reserved.add(name)
        names[place] = name
    if not renamed:
        return names, []
    message = f"Columns share a name, so later ones were renamed: {listing(renamed)}."
    return names, [Notice(code="columns_renamed", message=message)]
