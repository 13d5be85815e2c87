"""Finds the rows under a header that belong to it: units, types, question texts or a second level."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from svmd.app.data.readers.layout import (
    MISSING_MARKERS,
    NUMBER_LIKE,
    Row,
    are_consecutive,
    column_values,
    numeric_columns,
    show,
)
from svmd.app.data.readers.non_data_rows import is_units
from svmd.app.data.tables.table import MAX_HEADER_ROWS, DeclaredRole
from svmd.app.errors import Notice, counted, listing

MAX_COLUMNS_JUDGED = 300
MIN_NEW_CATEGORIES = 4
ORANGE_TYPES = {
    **dict.fromkeys(["c", "continuous", "numeric"], "numeric"),
    **dict.fromkeys(["d", "discrete", "categorical"], "categorical"),
    **dict.fromkeys(["s", "string", "text"], "string"),
    **dict.fromkeys(["t", "time"], "date"),
}
ORANGE_FLAGS = re.compile(r"(?:(?:class|meta|ignore|weight|[cmiw]|\w+=(?:\\ |\S)*+)(?: +|$))*+")
ORANGE_NO_FEATURE = {"class", "c", "meta", "m", "ignore", "i", "weight", "w"}
QUALTRICS_ID = re.compile(r"""\{ ?["']ImportId["']""")
CENSORED_NUMBER = re.compile(r"[<>≤≥]=? ?[-.,\d]+")
SURVEY_PROMPT = re.compile(r"(open-ended )?response|.*\(please specify\)|\S+\s.*[?:]", re.IGNORECASE)


@dataclass(frozen=True)
class HeaderRows:
    count: int
    header: Row | None  # with its empty names filled in from those rows
    warnings: list[Notice]
    types: dict[int, str] = field(default_factory=dict)  # by position, as Orange declares them
    roles: dict[int, DeclaredRole] = field(default_factory=dict)  # likewise

    def declarations(self, names: dict[int, str]) -> dict[str, Any]:
        """The fields of a `Table` that hold the types and roles."""
        types = {names[at]: kind for at, kind in self.types.items() if at in names}
        return {
            "declared_categories": frozenset(name for name, kind in types.items() if kind == "categorical"),
            "declared_types": {name: kind for name, kind in types.items() if kind != "categorical"},
            "declared_roles": {names[at]: role for at, role in self.roles.items() if at in names},
        }


def find_header_rows(
    header: Row | None, rows: list[Row], place: str, n_skipped: int | None, expected: Sequence[str]
) -> HeaderRows:
    """`rows` are the first rows under the header, and `place` says where they start, for a message.

    `n_skipped` is the user's number of rows to drop, which overrides the number that is detected.
    """
    n_orange = _count_orange_rows(rows) if header else 0
    found = n_orange or (_count_header_rows(header, rows) if header else 0)
    count = found if n_skipped is None else n_skipped
    if not count:
        return HeaderRows(0, header, [])
    if n_skipped is not None:
        message = f"Skipped {counted(count, 'row')} as skip_rows asks, starting with {show(rows[0])}."
        warnings = [Notice(code="header_rows_skipped", message=message)]
    elif count == 1 and is_units(rows[0], rows[1:]):
        message = f"Skipped 1 row of units, at {place}: {show(rows[0])}. If it is data, send skip_rows=0."
        warnings = [Notice(code="units_skipped", message=message)]
    else:
        message = (
            f"Skipped {counted(count, 'more row')} of the header, from {place}: "
            f"{listing(list(map(show, rows[:count])), separator=' and ')}. "
            "If that is data, send skip_rows=0, or the right number of rows."
        )
        warnings = [Notice(code="header_rows_skipped", message=message)]
    if not (header and 0 < found <= count):
        return HeaderRows(count, header, warnings)
    if not n_orange:
        return HeaderRows(count, _fill_gaps(header, rows[0], expected), warnings)
    has_types = _has_orange_types(rows)
    roles = _orange_roles(rows[found - 1], len(header)) if found == 2 or not has_types else {}
    types = {at: ORANGE_TYPES.get(cell.lower(), "categorical") for at, cell in enumerate(rows[0]) if cell}
    return HeaderRows(count, header, warnings, types if has_types else {}, roles)


def _count_orange_rows(rows: list[Row]) -> int:
    """Orange writes a row of types, then a row of flags. Either may be empty, and so not be among `rows`."""
    if len(rows) < 2:
        return 0
    if not _has_orange_types(rows):
        is_flags = len(rows[1]) > 1 and "class" in rows[0] and _is_orange_flags(rows[0])
        return int(is_flags and not _n_known(rows[0], rows[1:]))
    # Data may be single letters too, but then they recur below.
    if _is_orange_flags(rows[1]) and (not all(rows[1]) or not _n_known(rows[1], rows[2:])):
        return 2 * (2 * _n_known(rows[0], rows[2:]) < len(rows[0]))
    return int(not _n_known(rows[0], rows[1:]) and len(rows) > 3)


def _has_orange_types(rows: list[Row]) -> bool:
    """A column of categories may list them, between spaces, in place of its type."""
    row, flags = rows[:2]
    others = [cell for cell in row if cell and cell.lower() not in ORANGE_TYPES]
    n_types = len(row) - row.count("") - len(others)
    only_lists = bool(others) and "class" in flags and _is_orange_flags(flags)
    return len(row) > 1 and (n_types > 0 or only_lists) and all(" " in cell for cell in others)


def _is_orange_flags(row: Row) -> bool:
    return all(map(ORANGE_FLAGS.fullmatch, row))


def _orange_roles(flags: Row, width: int) -> dict[int, DeclaredRole]:
    """Meta columns are ignored, unless one is flagged include=True or there is no other feature.

    Those exceptions are how Orange stores the text of a corpus.
    """
    words = [set(cell.split()) for cell in flags]
    has_features = sum(bool(each & ORANGE_NO_FEATURE) for each in words) < width
    roles: dict[int, DeclaredRole] = {}
    for at, each in enumerate(words):
        if each & {"weight", "w"}:
            roles[at] = "weight_column"
        elif each & {"ignore", "i"} or (each & {"meta", "m"} and has_features and "include=True" not in each):
            roles[at] = "ignore"
    return roles


def _n_known(row: Row, below: list[Row]) -> int:
    """How many of the row's cells occur again in their columns."""
    cells = enumerate(row[:MAX_COLUMNS_JUDGED])
    return sum(cell in column_values(below, at) for at, cell in cells if cell)


def _count_header_rows(header: Row, rows: list[Row]) -> int:
    for count, row in enumerate(rows[:MAX_HEADER_ROWS], 1):
        if any(map(QUALTRICS_ID.match, row[:MAX_COLUMNS_JUDGED])):  # the last row of a Qualtrics header
            return count
    count = 0
    while count < min(MAX_HEADER_ROWS, len(rows) - 2):
        row, below = rows[count], rows[count + 1 :]
        names_the_index = count and not header[0] and not any(row[1:]) and not NUMBER_LIKE.fullmatch(row[0])
        if not (names_the_index or is_units(row, below) or _is_header_row(header, row, below)):
            break
        count += 1
    return count


def _is_header_row(header: Row, row: Row, below: list[Row]) -> bool:
    """Whether several cells are unlike the data below them, and none is a usual value of its column.

    Such a cell is a word above numbers (`n_words`), or a category that never occurs again (`n_novel`).
    """
    row = row[:MAX_COLUMNS_JUDGED]
    filled = {at: cell for at, cell in enumerate(row) if cell.casefold() not in MISSING_MARKERS}
    numbers = [cell for cell in filled.values() if NUMBER_LIKE.fullmatch(cell)]
    has_groups = _has_groups(header)
    if not has_groups:  # in a second level of names, "<5" may name a range
        numbers += filter(CENSORED_NUMBER.fullmatch, filled.values())
    has_values = bool(numbers) and not (has_groups and are_consecutive(numbers, beside_words=True))
    if len(header) < 2 or (has_values and not any(map(_is_prompt, filled.values()))):
        return False
    # More rows of the header may follow, so the types are read further down.
    data = [other[: len(row)] for other in below[min(MAX_HEADER_ROWS - 1, len(below) // 3) :]]
    numeric = numeric_columns(data)
    n_words, n_novel, asks = 0, 0, False  # asks: whether a cell is a survey's question
    for at, cell in filled.items():
        counts = Counter(map(str.casefold, column_values(data, at)))
        if cell in numbers:
            continue
        if cell.casefold() in counts:
            if len(counts) > 1:
                return False
            n_novel += not any(header[at : at + 1])  # surveys name a tick box after its only value
        elif at in numeric:
            n_words += 1
            asks = asks or (has_values and _is_prompt(cell))
        elif 0 < 2 * len(counts) <= counts.total():
            n_novel += 1
            asks = asks or (_is_prompt(cell) and not any(map(_is_prompt, counts)))
    n_unlike = n_words + n_novel
    if has_values:  # a row of questions may hold a few numbers, such as years
        return asks and n_unlike > len(numbers)
    if has_groups and not header[0] and not row[0] and all(other[0] for other in data):
        return True  # pandas leaves the index empty in each level
    if has_groups and (numbers or n_words):
        return n_unlike > 0
    # A row of data may have a few new categories, so those alone need more evidence.
    if asks or (n_words and sum(map(_is_prompt, filled.values())) >= 2):
        return True
    return n_unlike >= (2 if n_words or has_groups else MIN_NEW_CATEGORIES)


def _is_prompt(cell: str) -> bool:
    return SURVEY_PROMPT.fullmatch(cell) is not None


def _has_groups(header: Row) -> bool:
    """Whether a name spans columns: pandas repeats it, and a merged cell leaves gaps after it."""
    named = [at for at, name in enumerate(header) if name]
    return bool(named) and len({header[at] for at in named}) <= named[-1] - named[0]


def _fill_gaps(header: Row, second: Row, expected: Sequence[str]) -> Row:
    """Names the columns under a merged cell from the second row, unless a model knows them by number."""
    first, known = next((at for at, name in enumerate(header) if name), 0), set(expected)
    return [
        second[at] if not name and first < at < len(second) and f"column_{at + 1}" not in known else name
        for at, name in enumerate(header)
    ]
