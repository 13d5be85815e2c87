"""Rewrites the lines of a text file as strict CSV records, and counts the cells of each.

Polars' CSV reader silently pads short rows and lets a stray quote swallow the lines below it. So every line
is checked by a regular expression first, and only the irregular ones are parsed in Python.
"""

from dataclasses import dataclass

import polars as pl

from svmd.app.data.readers.dialect import Dialect, Record
from svmd.app.errors import Notice, listing

MAX_PATTERN_CELLS = 200  # a longer pattern makes Polars fall back to a slower regex engine
_QUOTED = r'"(?:[^"]|"")*"'


@dataclass(frozen=True)
class Records:
    frame: pl.DataFrame  # line (from 1), text, length (in cells), empty
    separator: str
    warnings: list[Notice]


def split_records(data: bytes, dialect: Dialect, width: int) -> Records:
    """`width` is the usual number of cells in a row."""
    is_plain = len(dialect.delimiter.encode()) == 1 and not dialect.is_spaces
    separator = dialect.delimiter if is_plain else "\t"
    sep = rf"\x{ord(separator):02x}"
    text = pl.col("text")
    frame = pl.read_lines(data, name="text", row_index_name="line", row_index_offset=1)

    # Nearly every line is strict CSV of the usual width, so one pass tests for that first.
    is_usual, irregular = pl.lit(False), text.str.contains_any(['"', dialect.quote_char.decode()])
    unusual = pl.when(~pl.col("usual")).then(text)
    if is_plain and dialect.quote_char == b'"':
        cell = rf'(?:{_QUOTED}|[^"{sep}]*)'
        if width <= MAX_PATTERN_CELLS:
            is_usual = text.str.contains(rf"^{cell}(?:{sep}{cell}){{{width - 1}}}$")
        irregular = ~unusual.str.contains(rf"^{cell}(?:{sep}{cell})*$")
    elif not is_plain and not dialect.is_spaces:
        irregular |= text.str.contains("\t", literal=True)
    frame = frame.lazy().with_columns(usual=is_usual).collect()
    size = text.str.len_bytes().cast(pl.Int64) + 1
    starts = frame.lazy().select("line", start=size.cum_sum() - size, odd=irregular).filter("odd").collect()
    if not is_plain:
        trimmed = text.str.strip_chars(" \t") if dialect.is_spaces else text
        frame = frame.lazy().with_columns(trimmed.str.replace_all(dialect.pattern, separator)).collect()
    frame, warnings = _rewrite(frame, starts, data, dialect, width, separator)

    counted = unusual.str.replace_all('"[^"]*"', "").str.count_matches(separator, literal=True) + 1
    length = counted.fill_null(width)
    empty = text.str.contains(rf'^(?:\s|{sep}|"\s*")*$') & ~text.str.contains('"""', literal=True)
    return Records(frame.lazy().with_columns(length=length, empty=empty).collect(), separator, warnings)


def _rewrite(
    frame: pl.DataFrame, starts: pl.DataFrame, data: bytes, dialect: Dialect, width: int, separator: str
) -> tuple[pl.DataFrame, list[Notice]]:
    if starts.is_empty():
        return frame, []
    indices: list[int] = []
    texts: list[str | None] = []
    joined, unclosed = [], []
    done, seen_stray, seen_multiline = -1, False, False
    for line, start, _ in starts.iter_rows():
        if start <= done:
            continue
        record = dialect.record(data, start)
        extra_lines = data.count(b"\n", start, record.end)
        if extra_lines and _are_whole_rows(data, start, record.end, dialect, width):
            # Either a cell with line breaks, or two stray quotes that happen to pair up.
            never_quotes = (seen_stray or dialect.delimiter == "\t") and not seen_multiline
            if never_quotes or len(record.cells) != width:
                record, extra_lines = dialect.record(data, start, multiline=False), 0
                unclosed.append(line)
            else:
                joined.append(line)
        elif extra_lines:
            seen_multiline = True
        seen_stray |= record.has_stray_quote
        done = record.end
        indices += range(line - 1, line + extra_lines)
        texts += [_strict(record, separator), *[None] * extra_lines]
    rewritten = frame["text"].scatter(indices, pl.Series(texts, dtype=pl.String))
    return frame.with_columns(rewritten).drop_nulls(), _quote_warnings(joined, unclosed)


def _are_whole_rows(data: bytes, start: int, end: int, dialect: Dialect, width: int) -> bool:
    while start < end:
        record = dialect.record(data, start, multiline=False)
        if record.end > start and len(record.cells) < width:
            return False
        start = record.end + 1
    return width > 1


def _strict(record: Record, separator: str) -> str:
    return separator.join('"' + cell.decode().replace('"', '""') + '"' for cell in record.cells)


def _quote_warnings(joined: list[int], unclosed: list[int]) -> list[Notice]:
    warnings = []
    if joined:
        message = (
            f"A quoted cell that starts on line {listing(joined)} runs over lines that look like rows of "
            "their own. They were read as one row. If they are not, remove the quote or close it."
        )
        warnings.append(Notice(code="lines_joined", message=message))
    if unclosed:
        message = f"A quote on line {listing(unclosed)} is not closed on that line, and was read as text."
        warnings.append(Notice(code="stray_quote", message=message))
    return warnings
