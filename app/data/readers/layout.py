"""Finds where a table starts in a text file or a sheet (titles, header, data), and names its columns."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import filterfalse, pairwise, zip_longest
from statistics import median_high
from typing import TypeAlias

from svmd.app.data.tables.table import MAX_HEADER_ROWS
from svmd.app.errors import Notice, ProblemError, counted, listing, quote

Row: TypeAlias = list[str]  # cells without their padding; "" where empty

SAMPLE_ROWS = 200
MAX_TITLE_ROWS = 100  # the header must be among these first rows
NUMBER_LIST = r"[\[{]\s*+[-+.\deE]++[,\s][-+.,\deE\s]*+[\]}]"
# Loosely matches a number, an amount, a date or a vector. It finds the table, and never parses a value.
NUMBER_LIKE = re.compile(
    r"[-+−($€£¥\s]{0,4}[.,]?\d[-\d.,:/'’\s]{0,40}(?:[eE][-+]?\d+|T[\d:.+Z-]+)?[)%$€£\s]{0,3}"
    f"|{NUMBER_LIST}"
)
MISSING_MARKERS = frozenset(["", "?", "-", ".", "na", "n/a", "#n/a", "nan", "null", "none"])
UNNAMED = re.compile(r"column_\d+")


@dataclass(frozen=True)
class Layout:
    header: int | None  # positions among the rows
    first_row: int
    warnings: list[Notice]


def find_layout(rows: list[Row], header: bool | None, expected: Sequence[str]) -> Layout:
    """`rows` are the first non-empty rows, and `header` is the user's option.

    The header is the row that names an expected column, or else the first full row if its types differ from
    those of the rows below.
    """
    warnings = []
    is_title = _title_flags(rows)
    start = None if header is False else _find_expected_header(rows, is_title, expected)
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
    while not header and start and _is_incomplete_row(rows[start - 1], rows[start:]):
        start -= 1
    if start:
        message = f"Skipped {counted(start, 'row')} above the table, starting with {show(rows[0])}."
        warnings.append(Notice(code="title_skipped", message=message))
    return Layout(start if header else None, start + header, warnings)


def count_matches(row: Row, expected: Sequence[str]) -> int:
    return len(_name_keys(expected).intersection(map(str.casefold, row)))


def _name_keys(names: Sequence[str]) -> set[str]:
    return set(map(str.casefold, map(str.strip, names))) - {""}


def show(row: Row) -> str:
    return quote(", ".join(filter(None, row[:80])))


def extent(row: Row) -> int:
    """The number of cells up to the last that is filled."""
    return next((index for index in range(len(row), 0, -1) if row[index - 1]), 0)


def _filled(row: Row) -> int:
    return len(row) - row.count("")


def _title_flags(rows: list[Row]) -> list[bool]:
    """Flags rows with too few filled cells to be the header. At least one row is left unflagged."""
    body = rows[len(rows) // 2 :]
    filled, width = median_high(map(_filled, body)), median_high(map(extent, body))
    flags = [2 * _filled(row) <= filled and (extent(row) < width or width > 2) for row in rows]
    start = flags.index(False)
    # If the first full row is data, the header is above it, with gaps for an index or merged cells.
    if start and any(map(NUMBER_LIKE.fullmatch, rows[start])):
        for top in range(max(start - MAX_HEADER_ROWS, 0), start):
            if _filled(rows[top]) > 1 and _names_all_columns(rows[top:start], width):
                flags[top] = False
                break
    return flags


def _names_all_columns(rows: list[Row], width: int) -> bool:
    """Whether the rows together name every column after the first two, which may be an index."""
    columns = list(zip_longest(*rows, fillvalue=""))
    has_numbers = any(NUMBER_LIKE.fullmatch(cell) for row in rows for cell in row)
    return len(columns) >= width > 2 and all(map(any, columns[2:width])) and not has_numbers


def _find_expected_header(rows: list[Row], is_title: list[bool], expected: Sequence[str]) -> int | None:
    best, best_score = None, (0, 0)
    numeric = numeric_columns(rows[len(rows) // 2 :])
    for index, row in enumerate(rows[:MAX_TITLE_ROWS]):
        matches = count_matches(row, expected)
        if matches == 1 and (is_title[index] or _looks_like_data(rows, index, numeric, expected)):
            continue
        if matches and (matches, extent(row)) > best_score:
            best, best_score = index, (matches, extent(row))
    return best


def _looks_like_data(rows: list[Row], start: int, numeric: set[int], expected: Sequence[str]) -> bool:
    """Whether a matched name is really a value, as in a column `spam` that holds spam and ham."""
    row, below = rows[start], [other for other in rows[start + 1 :] if other != rows[start]]
    keys = _name_keys(expected)
    index = next(index for index, cell in enumerate(row) if cell.casefold() in keys)
    if NUMBER_LIKE.fullmatch(row[index]):
        return start > 0 and len(rows[start - 1]) == len(row) == _filled(rows[start - 1])
    cells = [row[column] for column in numeric if column < len(row)]
    if any(cell.casefold() not in MISSING_MARKERS and not NUMBER_LIKE.fullmatch(cell) for cell in cells):
        return False
    return row[index] in column_values(below, index) or any(
        _filled(above) >= _filled(row) for above in rows[:start]
    )


def _likeliest_start(rows: list[Row], is_title: list[bool]) -> int:
    """The first row that spans the table, looking no further than the first row of numbers."""
    body = rows[len(rows) // 2 :]
    numeric, width = numeric_columns(body), median_high(map(extent, body))
    length = median_high(map(len, body))
    candidates: list[int] = []
    for index, row in enumerate(rows[:MAX_TITLE_ROWS]):
        if is_title[index]:
            continue
        numbers = sum(bool(NUMBER_LIKE.fullmatch(row[column])) for column in numeric if column < len(row))
        if 2 * numbers > len(numeric) and len(row) >= length:
            return candidates[-1] if candidates else index
        if extent(row) >= width and len(row) <= length + 1:
            return index
        candidates.append(index)
    return is_title.index(False)


def column_values(rows: list[Row], index: int) -> list[str]:
    return [row[index] for row in rows if index < len(row) and row[index].casefold() not in MISSING_MARKERS]


def numeric_columns(rows: list[Row]) -> set[int]:
    """The columns in which over two thirds of the first values are numbers."""
    numeric = set()
    for index, cells in enumerate(zip_longest(*rows[:40], fillvalue="")):
        others = [cell.casefold() for cell in filterfalse(NUMBER_LIKE.fullmatch, cells)]
        if len(cells) - len(others) > 2 * sum(cell not in MISSING_MARKERS for cell in others):
            numeric.add(index)
    return numeric


def _is_header(row: Row, below: list[Row], numeric: set[int]) -> bool | None:
    """Whether the row's types differ from those of the rows below, or None if there is no evidence."""
    below = [other for other in below if other != row] or below
    numbers, words, known, novel = [], 0, 0, 0
    for index, cell in enumerate(row):
        if cell.casefold() in MISSING_MARKERS:
            continue
        if NUMBER_LIKE.fullmatch(cell):
            numbers.append(cell)
        elif index in numeric:
            words += 1
        elif counts := Counter(value.casefold() for value in column_values(below, index)):
            known += cell.casefold() in counts
            novel += cell.casefold() not in counts and 3 * len(counts) <= counts.total()
    if not numbers:
        if words:
            return True
        return known < novel if known or novel else None
    if not below or known:
        return words > len(numbers)
    if words >= len(numbers) or (words and novel) or are_consecutive(numbers, bool(words or novel)):
        return True
    if novel and len(below) >= 20 and not any(_holds_rare_word(below, index) for index in range(len(row))):
        detail = (
            f"The first row, {show(row)}, could be a header or data: it holds numbers, "
            "and words that no row near it has. Send header=true or header=false."
        )
        raise ProblemError("ambiguous_file", detail, field="header")
    return False


def _holds_rare_word(rows: list[Row], index: int) -> bool:
    counts = Counter(cell for cell in column_values(rows, index) if not NUMBER_LIKE.fullmatch(cell))
    return 1 in counts.values() and 3 * len(counts) <= counts.total()


def are_consecutive(numbers: list[str], beside_words: bool) -> bool:
    """Whether the numbers could be column names, such as pandas' 0, 1, 2, 3 or the years 2021, 2022."""
    if len(numbers) < (2 if beside_words else 4) or not all(map(str.isdecimal, numbers)):
        return False
    steady = all(int(right) - int(left) == 1 for left, right in pairwise(numbers))
    return steady and (beside_words or numbers[0] == "0" or len(numbers[0]) == 4)


def _is_incomplete_row(row: Row, below: list[Row]) -> bool:
    """In a file without a header, a mostly empty row is data if its cells fit their columns."""
    numeric = numeric_columns(below)
    return len(row) == len(below[0]) and all(
        NUMBER_LIKE.fullmatch(cell) if index in numeric else cell in column_values(below, index)
        for index, cell in enumerate(row)
        if cell.casefold() not in MISSING_MARKERS
    )


def name_columns(header: Row | None, is_empty: Sequence[bool]) -> tuple[dict[int, str], list[Notice]]:
    """Distinct names by position, for each column with a name or a value. Repeats become name_2, name_3."""
    if header is None:
        width = max((index + 1 for index, empty in enumerate(is_empty) if not empty), default=0)
        return {index: f"column_{index + 1}" for index in range(width)}, []
    written = [" ".join(name.splitlines()) for name in header] + [""] * (len(is_empty) - len(header))
    kept = [index for index, empty in enumerate(is_empty) if written[index] or not empty]
    reserved = set(written)
    copies: dict[str, int] = {}
    names, renamed = {}, []
    for number, index in enumerate(kept, 1):
        name = stem = written[index] or f"column_{number}"
        if stem in copies or (not written[index] and stem in reserved):
            while name in reserved:
                copies[stem] = copies.get(stem, 1) + 1
                name = f"{stem}_{copies[stem]}"
            renamed.append(f"{quote(stem)} to {quote(name)}")
        copies.setdefault(stem, 1)
        reserved.add(name)
        names[index] = name
    if not renamed:
        return names, []
    message = f"Columns share a name, so later ones were renamed: {listing(renamed)}."
    return names, [Notice(code="columns_renamed", message=message)]


def count_unnamed(header: Row | None, kept: Iterable[int]) -> int:
    """How many of the first columns the header leaves unnamed. `kept` are the keys from `name_columns`."""
    return next((count for count, at in enumerate(kept) if header and any(header[at : at + 1])), 0)
