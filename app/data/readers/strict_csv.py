"""Rewrites the lines of a text file as strict CSV records, and counts the cells of each.

Polars' CSV reader silently pads short rows and lets a stray quote swallow the lines below it. So every line
is checked by a regular expression first, and only the irregular ones are parsed in Python.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import polars as pl

from svmd.app.data.readers.blocks import MAX_QUOTED_BYTES, Block, Frames
from svmd.app.data.readers.dialect import Dialect, Record
from svmd.app.data.tables.batching import Batching, marking_last
from svmd.app.errors import Notice
from svmd.app.phrases import RowList

MAX_PATTERN_CELLS = 200  # a longer pattern makes Polars fall back to a slower regex engine
_QUOTED = r'"(?:[^"]|"")*"'


@dataclass(frozen=True)
class Records:
    frames: Frames  # line (from 1), text, length (in cells), empty, comment
    separator: str
    warnings: list[Notice]


def split_records(blocks: Iterable[Block], dialect: Dialect, width: int, batching: Batching) -> Records:
    """`width` is the usual number of cells in a row."""
    splitter = _Splitter(dialect, width)
    frames = Frames(batching.store(splitter.split_all(blocks)), batching)
    return Records(frames, splitter.separator, _quote_warnings(splitter.joined, splitter.unclosed))


class _Splitter:
    def __init__(self, dialect: Dialect, width: int) -> None:
        self._dialect, self._width = dialect, width
        self._is_plain = len(dialect.delimiter.encode()) == 1 and not dialect.is_spaces
        self._seen_stray = self._seen_multiline = False
        self.separator = dialect.delimiter if self._is_plain else "\t"
        self.joined, self.unclosed = RowList(), RowList()

    def split_all(self, blocks: Iterable[Block]) -> Iterator[pl.DataFrame]:
        rest = None
        for block, is_last in marking_last(blocks):
            frame, rest = self._split(rest.followed_by(block) if rest else block, is_last)
            yield frame

    def _split(self, block: Block, is_last: bool) -> tuple[pl.DataFrame, Block | None]:
        """The block's records, and the rest of it if a record may go on in the next."""
        dialect, width, separator = self._dialect, self._width, self.separator
        sep = rf"\x{ord(separator):02x}"
        text = pl.col("text")

        # Nearly every line is strict CSV of the usual width, so one pass tests for that first.
        is_usual, irregular = pl.lit(False), text.str.contains_any(['"', dialect.quote_char.decode()])
        unusual = pl.when(~pl.col("usual")).then(text)
        if self._is_plain and dialect.quote_char == b'"':
            cell = rf'(?:{_QUOTED}|[^"{sep}]*)'
            if width <= MAX_PATTERN_CELLS:
                is_usual = text.str.contains(rf"^{cell}(?:{sep}{cell}){{{width - 1}}}$")
            irregular = ~unusual.str.contains(rf"^{cell}(?:{sep}{cell})*$")
        elif not self._is_plain and not dialect.is_spaces:
            irregular |= text.str.contains("\t", literal=True)
        frame = block.lines().lazy().with_columns(usual=is_usual).collect()
        size = text.str.len_bytes().cast(pl.Int64) + 1
        starts = (
            frame.lazy().select("line", start=size.cum_sum() - size, odd=irregular).filter("odd").collect()
        )
        if not self._is_plain:
            trimmed = text.str.strip_chars(" \t") if dialect.is_spaces else text
            frame = frame.lazy().with_columns(trimmed.str.replace_all(dialect.pattern, separator)).collect()
        frame, rest = self._rewrite(frame, starts, block, is_last)

        counted = unusual.str.replace_all('"[^"]*"', "").str.count_matches(separator, literal=True) + 1
        length = counted.fill_null(width)
        empty = text.str.contains(rf'^(?:\s|{sep}|"\s*")*$') & ~text.str.contains('"""', literal=True)
        comment = pl.col("line").is_in(list(block.comments))
        return frame.lazy().with_columns(length=length, empty=empty, comment=comment).collect(), rest

    def _rewrite(
        self, frame: pl.DataFrame, starts: pl.DataFrame, block: Block, is_last: bool
    ) -> tuple[pl.DataFrame, Block | None]:
        if starts.is_empty():
            return frame, None
        indices: list[int] = []
        texts: list[str | None] = []
        data, done, rest = block.data, -1, None
        for line, start, _ in starts.iter_rows():
            if start <= done:
                continue
            record, index = self._dialect.record(data, start), line - block.first_line
            if record.is_open and not is_last:
                if len(data) - start < MAX_QUOTED_BYTES:
                    rest = Block(data[start:], line, [each for each in block.comments if each > line])
                    frame = frame.head(index)
                    break
                self.unclosed.extend([line])
            record = self._check_line_breaks(record, data, start, line)
            extra_lines, done = data.count(b"\n", start, record.end), record.end
            indices += range(index, index + 1 + extra_lines)
            texts += [_strict(record, self.separator), *[None] * extra_lines]
        if indices:
            frame = frame.with_columns(frame["text"].scatter(indices, pl.Series(texts, dtype=pl.String)))
        return frame.drop_nulls(), rest

    def _check_line_breaks(self, record: Record, data: bytes, start: int, line: int) -> Record:
        """A record of several lines has a cell with line breaks, or else two stray quotes that pair up."""
        dialect, has_breaks = self._dialect, data.count(b"\n", start, record.end) > 0
        if has_breaks and _are_whole_rows(data, start, record.end, dialect, self._width):
            never_quotes = (self._seen_stray or dialect.delimiter == "\t") and not self._seen_multiline
            if never_quotes or len(record.cells) != self._width:
                record = dialect.record(data, start, multiline=False)
                self.unclosed.extend([line])
            else:
                self.joined.extend([line])
        elif has_breaks:
            self._seen_multiline = True
        self._seen_stray |= record.has_stray_quote
        return record


def _are_whole_rows(data: bytes, start: int, end: int, dialect: Dialect, width: int) -> bool:
    while start < end:
        record = dialect.record(data, start, multiline=False)
        if record.end > start and len(record.cells) < width:
            return False
        start = record.end + 1
    return width > 1


def _strict(record: Record, separator: str) -> str:
    return separator.join('"' + cell.decode().replace('"', '""') + '"' for cell in record.cells)


def _quote_warnings(joined: RowList, unclosed: RowList) -> list[Notice]:
    warnings = []
    if joined:
        message = (
            f"A quoted cell that starts on line {joined} runs over lines that look like rows of "
            "their own. They were read as one row. If they are not, remove the quote or close it."
        )
        warnings.append(Notice(code="lines_joined", message=message))
    if unclosed:
        message = f"A quote on line {unclosed} is not closed on that line, and was read as text."
        warnings.append(Notice(code="stray_quote", message=message))
    return warnings
