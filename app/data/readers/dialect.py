"""Detects a text file's delimiter and quote character, and splits its records."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from svmd.app.data.readers.layout import (
    MAX_TITLE_ROWS,
    NUMBER_LIKE,
    NUMBER_LIST,
    SAMPLE_ROWS,
    Row,
    count_matches,
)
from svmd.app.errors import ProblemError, quote

SPACES, WIDE_SPACES, ONE_COLUMN = " ", "  ", ""
NO_DELIMITER = "\n"  # the user's way to have each line read whole
# Added to each delimiter's score. Commas and spaces get less, because they also occur inside cells.
SCORE_BONUS = {"\t": 0.06, ";": 0.04, "|": 0.02, ",": 0.0, WIDE_SPACES: -0.29, SPACES: -0.3}
SAMPLE_BYTES = 1 << 18
MIN_SAMPLE_ROWS = 12
LIST_SAMPLE_BYTES = 1 << 21
_LIST_START = re.compile(rb"[\[{]\s*[-+.\d]")
_LIST = re.compile(NUMBER_LIST.encode())
_SEPARATOR_INSIDE = re.compile(r"[,;|\t]|\d +[-+]?\d")
_SINGLE_QUOTED = re.compile(rb"(?:^|[,;|\t]) ?'[^'\n]*'(?=[,;|\t]|$)", re.MULTILINE)


@dataclass(frozen=True)
class Record:
    cells: list[bytes]
    end: int  # the offset of its line end
    has_stray_quote: bool = False
    is_open: bool = False  # a cell starts with a quote that only lines after the data could close

    def row(self) -> Row:
        return list(map(str.strip, map(bytes.decode, self.cells)))


@dataclass(frozen=True)
class Dialect:
    """Splits UTF-8 whose lines all end in LF. A quote that does not enclose a whole cell is text."""

    delimiter: str
    max_cells: int  # a record is cut off past this
    quote_char: bytes = b'"'

    @property
    def is_spaces(self) -> bool:
        return self.delimiter in (SPACES, WIDE_SPACES)

    @cached_property
    def pattern(self) -> str:
        """The delimiter as a regular expression that works in both Python and Polars."""
        runs = {SPACES: r"[ \t]+", WIDE_SPACES: r"[ \t]{2,}|\t", ONE_COLUMN: r"\n"}
        return runs.get(self.delimiter) or re.escape(self.delimiter).replace("\\\t", r"\t")

    @cached_property
    def _cell_patterns(self) -> dict[bool, re.Pattern[bytes]]:
        """A cell and its delimiter, keyed by whether a quoted cell may span lines."""
        mark = self.quote_char.decode()
        pad = "" if self.is_spaces else " *+" if self.delimiter == "\t" else r"[ \t]*+"
        last = r"[ \t]*+\n" if self.is_spaces else r"\n"
        bare = rf"(?:(?!{self.pattern})[^\n])*+"
        patterns = {}
        for multiline, banned in ((True, ""), (False, r"\n")):
            doubled = rf"{mark}((?:[^{mark}{banned}]++|{mark}{mark})*+){mark}"
            escaped = rf"{mark}((?:[^{mark}\\\n]++|\\.)*+){mark}"
            cell = rf"(?:{pad}(?:{doubled}|{escaped}){pad}|({bare}))(?:({last})|{self.pattern})"
            patterns[multiline] = re.compile(cell.encode())
        return patterns

    @cached_property
    def _open_cell(self) -> re.Pattern[bytes]:
        mark = self.quote_char.decode()
        return re.compile(rf"[ \t]*+{mark}(?:[^{mark}]++|{mark}{mark})*+\Z".encode())

    def record(self, data: bytes, start: int, multiline: bool = True) -> Record:
        end = data.index(b"\n", start)
        line, mark = data[start:end], self.quote_char
        if self.is_spaces:
            start += len(line) - len(line.lstrip(b" \t"))
            line = line.strip(b" \t")
        if mark not in line and len(self.delimiter) == 1 and not self.is_spaces:
            return Record(line.split(self.delimiter.encode(), self.max_cells), end)
        if mark not in line:
            return Record(re.split(self.pattern.encode(), line, maxsplit=self.max_cells), end)
        cells, stray, is_open = [], False, False
        for match in self._cell_patterns[multiline].finditer(data, start):
            doubled, escaped, bare, line_end = match.groups()
            if doubled is not None:
                cells.append(doubled.replace(mark + mark, mark))
            elif escaped is not None:
                cells.append(escaped.replace(b"\\" + mark, mark))
            else:
                cells.append(bare)
                stray = stray or mark in bare
            if multiline and doubled is None and (escaped is not None or mark in bare):
                is_open = is_open or bool(self._open_cell.match(data, match.start()))
            if line_end or len(cells) > self.max_cells:
                break
        return Record(cells, data.index(b"\n", match.end() - 1), stray, is_open)

    def rows(self, data: bytes) -> Iterator[Row]:
        """The first rows that are not empty."""
        start = count = 0
        while (text := re.compile(rb"[^\n]").search(data, start)) and count < SAMPLE_ROWS:
            record = self.record(data, text.start())
            start = record.end + 1
            row = record.row()
            count += 1
            if any(row):
                yield row
            if start > SAMPLE_BYTES and count >= MIN_SAMPLE_ROWS:
                return


def find_dialect(data: bytes, delimiter: str | None, expected: Sequence[str], max_cells: int) -> Dialect:
    """Chooses the delimiter that makes the first SAMPLE_ROWS rows look most like a table."""
    head = data[:SAMPLE_BYTES]
    single_quoted = b'"' not in head and 2 * len(_SINGLE_QUOTED.findall(head)) >= max(head.count(b"\n"), 1)
    mark = b"'" if single_quoted else b'"'
    if delimiter is not None:
        if len(delimiter) != 1 or delimiter in '"\r\n':
            detail = f"{quote(delimiter)} cannot separate cells. Give one character that is not a quote."
            raise ProblemError("invalid_value", detail, field="delimiter")
        return Dialect(delimiter, max_cells, mark)
    if _LIST_START.search(head):  # the commas and spaces in a list of numbers do not separate cells
        data = _LIST.sub(b"0", data[:LIST_SAMPLE_BYTES]) + b"\n"
    scores = {ONE_COLUMN: (_names_one_column(data, expected), 0.0)}
    for candidate, bonus in SCORE_BONUS.items():
        if candidate.encode() in head:
            dialect = Dialect(candidate, max_cells, mark)
            if score := _score(list(dialect.rows(data)), dialect, expected):
                scores[candidate] = (score[0], score[1] + bonus)
    return Dialect(max(scores, key=scores.__getitem__), max_cells, mark)


def _names_one_column(data: bytes, expected: Sequence[str]) -> bool:
    first = data[:SAMPLE_BYTES].lstrip().partition(b"\n")[0].decode(errors="ignore")
    return len(expected) == 1 and count_matches([first.strip(' "')], expected) > 0


def _score(rows: list[Row], dialect: Dialect, expected: Sequence[str]) -> tuple[bool, float] | None:
    """Whether splitting finds an expected column name, and a score for even rows and clean cells."""
    lengths = Counter(len(row) for row in rows if len(row) > 1)
    if not lengths:
        return None
    width = max(lengths, key=lambda length: (lengths[length], length))
    start = next(index for index, row in enumerate(rows) if len(row) == width)
    body = rows[start:]
    even, split = lengths[width] / len(body), sum(len(row) > 1 for row in body) / len(body)
    named = any(count_matches(row, expected) for row in rows[:MAX_TITLE_ROWS] if len(row) > 1)
    if dialect.is_spaces:
        named = named and count_matches(body[0] + rows[start - 1], expected) > 0
        if even < 0.8 or lengths[width] < len(rows) / 2:
            return None
    elif not named and lengths.total() < 0.3 * len(rows):
        return None
    cells = [cell for row in body[:20] for cell in row[:50]]
    whole = sum(not _SEPARATOR_INSIDE.search(cell) or bool(NUMBER_LIKE.fullmatch(cell)) for cell in cells)
    return named, (even + split) / 2 + whole / len(cells) / 2 - 0.1 * (start > 0)
