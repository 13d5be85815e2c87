"""Reads CSV (RFC 4180, leniently) and other delimited text. Every cell is read as a string."""

import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise, takewhile
from pathlib import Path
from statistics import mode

import polars as pl

from svmd.app.data.readers.blocks import Block, Frames, head
from svmd.app.data.readers.charset import read_text
from svmd.app.data.readers.dialect import (
    MIN_SAMPLE_ROWS,
    NO_DELIMITER,
    SAMPLE_BYTES,
    Dialect,
    find_dialect,
)
from svmd.app.data.readers.header_rows import find_header_rows
from svmd.app.data.readers.layout import (
    NUMBER_LIKE,
    SAMPLE_ROWS,
    Row,
    count_matches,
    count_unnamed,
    extent,
    find_layout,
    name_columns,
)
from svmd.app.data.readers.messages import no_rows, skipped
from svmd.app.data.readers.non_data_rows import (
    MAX_NOTES,
    MAX_TOTALS,
    count_totals,
    is_divider,
    is_header_copy,
    is_note,
    is_source_note,
)
from svmd.app.data.readers.strict_csv import split_records
from svmd.app.data.readers.text_lines import is_list, read_lines
from svmd.app.data.readers.whitespace import widen_delimiter, without_comments
from svmd.app.data.tables.batching import WHOLE, Batching
from svmd.app.data.tables.bounds import check_columns, check_expansion, check_shape
from svmd.app.data.tables.table import MAX_HEADER_ROWS, FileOptions, Table
from svmd.app.errors import Notice, ProblemError, counted, quote
from svmd.app.settings import Settings

_EXCEL_HINT = re.compile(rb'"?sep=([^\w\n"])"?[,;\t ]*(?=\n)', re.IGNORECASE)
_ROW_NUMBER = re.compile(r"[0-9]{1,19}(\.[0-9]{1,9})?")  # R names a second copy of row 12 "12.1"
_SAVETXT_NUMBER = re.compile(r"-?[0-9]\.[0-9]{18}e[-+][0-9]{2,3}")  # its default format, %.18e
LINE_BYTES = 32  # what a line takes in memory, even an empty one


def read_delimited(
    path: Path,
    options: FileOptions,
    settings: Settings,
    expected: Sequence[str] = (),
    text_column: str | None = None,
    batching: Batching = WHOLE,
) -> Iterable[Table]:
    blocks, delimiter, warnings = _read_blocks(path, options, settings, batching)
    max_cells = settings.max_columns + 1
    if delimiter is None and text_column and is_list(head(blocks), text_column, max_cells):
        delimiter = NO_DELIMITER
    if delimiter == NO_DELIMITER:
        tables = read_lines(blocks, options, text_column, batching)
        check_shape(sum(table.n_rows for table in tables), 1, settings)
        return batching.view(lambda: (replace(each, warnings=warnings + each.warnings) for each in tables))
    blocks, is_header, notices = without_comments(blocks, delimiter, options.header, expected, batching)
    warnings += notices
    data = head(blocks)
    dialect = find_dialect(data, delimiter, expected, max_cells)
    if delimiter is None:
        dialect, notices = widen_delimiter(blocks, dialect, expected, batching)
        warnings += notices
    records = split_records(blocks, dialect, mode(list(map(len, dialect.rows(data))) or [1]), batching)
    frames, line = records.frames, pl.col("line")
    del blocks, data

    # `split_records` has rewritten every record as strict CSV.
    strict = Dialect(records.separator, dialect.max_cells)
    filled = frames.filter(~pl.col("empty"))
    if not (sample := _sample(filled, strict)):
        raise no_rows()
    check_columns(max(map(extent, sample)), settings)
    sample = _without_comment_marks(sample, expected)
    layout = find_layout(sample, is_header or options.header, expected)
    header = None if layout.header is None else sample[layout.header]
    body, first_rows = filled.slice(layout.first_row), sample[layout.first_row :]
    warnings += layout.warnings + records.warnings
    if header and first_rows and is_divider(first_rows[0]):
        warnings += skipped("rule_skipped", "row of dashes", "line", [_first_line(body)])
        body, first_rows = body.slice(1), first_rows[1:]
    header_line = 0 if layout.header is None else _first_line(filled.slice(layout.header))
    n_skipped = _count_skipped(frames, body, header_line, options.skip_rows)
    more = find_header_rows(header, first_rows, f"line {_first_line(body)}", n_skipped, expected)
    more_texts, body = body.head(min(more.count, MAX_HEADER_ROWS))["text"], body.slice(more.count)
    first_rows = _sample(body, strict) if more.count else first_rows
    warnings += more.warnings
    if header and (copies := _header_copies(body, header, more_texts, strict)):
        warnings += skipped("header_repeated", "repeated header", "line", copies)
        body = body.filter(~line.is_in(copies))
    if not (lengths := _count_lengths(body)):
        raise no_rows(header, options.skip_rows)
    header = more.header

    usual = max(lengths, key=lambda length: (lengths[length], length))
    if min(lengths) < usual:
        _check_one_delimiter(body, usual, dialect)
    body, notes = _without_notes(body, lengths.total(), max(usual, extent(header or [])), strict)
    last_rows, n_rows = body.tail(MAX_TOTALS), body.count()
    is_inside = line.is_between(_first_line(body), last_rows["line"][-1])
    empty_rows = frames.filter(pl.col("empty"), ~pl.col("comment"), is_inside)
    warnings += notes + skipped("empty_rows_skipped", "empty row", "line", empty_rows.lines())
    n_totals = count_totals(_rows(last_rows, strict), first_rows, n_rows)
    warnings += skipped("total_skipped", "row", "line", last_rows["line"].tail(n_totals), " of totals")
    body, n_rows = body.slice(0, n_rows - n_totals), n_rows - n_totals
    if header and _has_row_names(header, first_rows, dialect):
        header = ["", *header]
        message = "The header has one name fewer than the rows have cells, so the first column is column_1."
        warnings.append(Notice(code="row_names", message=message))
    width = usual if header is None else max(extent(header), min(len(header), usual))
    check_shape(n_rows, width, settings)
    if lengths.keys() != {width}:
        warnings += _check_lengths(body, n_rows, width, extent(header) if header else width, dialect, strict)
    del frames, filled

    parts = batching.store(_parse(frame, width, records.separator) for frame in body if len(frame))
    names, renamed = name_columns(header, _find_empty_columns(parts, header, width))
    table = partial(
        Table,
        typed=False,
        has_header=header is not None,
        n_unnamed=count_unnamed(header, names),
        delimiter=dialect.delimiter[:1] or None,
        warnings=warnings + renamed,
        **more.declarations(names),
    )
    return batching.view(lambda: (table(cells=_named(cells, names)) for cells in parts))


def _read_blocks(
    path: Path, options: FileOptions, settings: Settings, batching: Batching
) -> tuple[Iterable[Block], str | None, list[Notice]]:
    """Also returns the delimiter that the user gave, or else that Excel's first line names."""
    texts, warnings = read_text(path, options.encoding, batching)
    delimiter = options.delimiter

    def blocks() -> Iterator[Block]:
        nonlocal delimiter
        n_lines = 0
        for text in texts:
            data = _with_plain_line_ends(text.encode())
            if not n_lines and (hint := _EXCEL_HINT.match(data)):
                data, delimiter = data[hint.end() :], delimiter or hint[1].decode(errors="replace")
            first_line, n_lines = n_lines + 1, n_lines + data.count(b"\n")
            check_expansion(n_lines * LINE_BYTES, settings)
            yield Block(data, first_line)

    stored = batching.store(blocks())
    return stored, delimiter, warnings


def _with_plain_line_ends(data: bytes) -> bytes:
    if b"\r" in data:
        data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    data = data.removesuffix(b"\x1a")  # DOS's end of file
    return data if data.endswith(b"\n") else data + b"\n"


def _sample(records: Frames, strict: Dialect) -> list[Row]:
    first = records.head(MIN_SAMPLE_ROWS)
    if first["text"].str.len_bytes().sum() >= SAMPLE_BYTES:  # more such rows might not fit in memory
        return _rows(first, strict)
    first = records.head(SAMPLE_ROWS)
    within = (first["text"].str.len_bytes().cum_sum() < SAMPLE_BYTES).sum()
    return _rows(first.head(max(int(within), MIN_SAMPLE_ROWS)), strict)


def _first_line(records: Frames) -> int:
    return next((frame["line"][0] for frame in records if len(frame)), 0)


def _count_lengths(records: Frames) -> Counter[int]:
    lengths: Counter[int] = Counter()
    for frame in records:
        lengths.update(dict(frame["length"].value_counts().iter_rows()))
    return lengths


def _without_comment_marks(rows: list[Row], expected: Sequence[str]) -> list[Row]:
    """Removes the # that `numpy.savetxt` puts before each line of a header.

    "# rooms" is a name too, so the bare name must be expected, or the numbers be in savetxt's own format.
    """
    marked = list(takewhile(lambda row: row[0].startswith("#"), rows))
    rest = rows[len(marked) :]
    is_savetxt = bool(rest) and any(map(_SAVETXT_NUMBER.fullmatch, rest[0]))

    def unmarked(row: Row) -> Row:
        bare = row[0].removeprefix("#").strip()
        is_mark = count_matches([bare], expected) or (is_savetxt and row[0].startswith("# "))
        return [bare, *row[1:]] if len(row) > 1 and is_mark and not count_matches(row[:1], expected) else row

    return [*map(unmarked, marked), *rest]


def _rows(records: pl.DataFrame, strict: Dialect) -> list[Row]:
    return [strict.record(text.encode() + b"\n", 0).row() for text in records["text"]]


def _count_skipped(frames: Frames, body: Frames, header_line: int, skip_rows: int | None) -> int | None:
    """How many rows of the body `skip_rows` drops. That option counts empty rows, which the body lacks."""
    if skip_rows is None:
        return None
    last_unwanted = frames.filter(pl.col("line") > header_line).slice(0, skip_rows).tail(1)["line"]
    return body.filter(pl.col("line") <= (last_unwanted.max() or 0)).count()


def _header_copies(body: Frames, header: Row, more_texts: pl.Series, strict: Dialect) -> list[int]:
    """The line numbers of repeated headers, including any rows of `more_texts` (such as units) under each.

    Polars first narrows the candidates, since Python is slow.
    """
    text, words = pl.col("text"), pl.Series(header).str.extract_all(r"\w+").explode().drop_nulls().to_list()
    alike = body.filter(text.str.contains_any([max(words, key=len, default="")], ascii_case_insensitive=True))
    lines = []
    for frame in alike.filter(text.str.count_matches(r"\w") == sum(map(len, words))):
        distinct = frame.unique("text", keep="first", maintain_order=True)
        copies = [
            written
            for row, (line, written) in zip(
                _rows(distinct, strict), distinct["line", "text"].rows(), strict=True
            )
            if is_header_copy(row, header, f"line {line}")
        ]
        lines += frame.filter(text.is_in(copies))["line"].to_list()
    if below := [line + step + 1 for line in lines for step in range(len(more_texts))]:
        for frame in body.filter(pl.col("line").is_in(below), text.is_in(more_texts.implode())):
            lines += frame["line"].to_list()
    return sorted(set(lines))


def _without_notes(body: Frames, n_rows: int, width: int, strict: Dialect) -> tuple[Frames, list[Notice]]:
    """Drops `#` comments, and the notes under the table that are short or follow an empty row."""
    tail = body.tail(MAX_NOTES + 1)
    lines, first_note = tail["line"], None
    for index in reversed(range(1, len(tail))):
        (row,) = _rows(tail.slice(index, 1), strict)
        is_apart = lines[index] - lines[index - 1] > 1 and "\n" not in tail["text"][index - 1]
        is_prose = len(row) < width and not any(map(NUMBER_LIKE.fullmatch, row)) and " " in row[0]
        if not (is_note(row, width) or (is_prose and is_apart)):
            break
        if is_apart or len(row) == 1 or is_source_note(row):
            first_note = lines[index]
    is_comment = pl.col("text").str.starts_with("#") & (pl.col("length") < width)
    is_skipped = is_comment if first_note is None else is_comment | (pl.col("line") >= first_note)
    notes = body.filter(is_skipped)
    if len(places := notes.lines()) in (0, n_rows):
        return body, []
    which = f" among the rows, starting with {quote(notes.head(1)['text'][0])}"
    return body.filter(~is_skipped), skipped("notes_skipped", "note", "line", places, which)


def _has_row_names(header: Row, rows: list[Row], dialect: Dialect) -> bool:
    """R's write.table starts each row with a name or a number, and gives that column no header."""
    if len(rows) < 2 or any(len(row) != len(header) + 1 for row in rows) or not any(row[-1] for row in rows):
        return False
    names = [row[0] for row in rows]
    if all(map(_ROW_NUMBER.fullmatch, names)):
        steps = [float(below) - float(above) for above, below in pairwise(names)]
        # In a few rows, the whole parts of numbers with decimal commas may all differ too.
        is_sampled = len(set(names)) == len(names) and (
            dialect.delimiter != "," or len(rows) >= MIN_SAMPLE_ROWS
        )
        is_whole = 2 * sum(map(str.isdecimal, names)) > len(names)
        return is_whole and (is_sampled or min(steps) > 0 or steps.count(1) > 0.8 * len(steps))
    return len(set(names)) == len(names) and not any(map(NUMBER_LIKE.fullmatch, names))


def _parse(body: pl.DataFrame, width: int, separator: str) -> pl.DataFrame:
    buffer = io.BytesIO()
    # Our own header fixes the width, and stops Polars from reading the first cell as a magic number.
    buffer.write(separator.join(f'"{index}"' for index in range(width)).encode() + b"\n")
    body.select("text").write_csv(buffer, include_header=False, quote_style="never")
    return pl.read_csv(
        buffer.getvalue(),
        separator=separator,
        infer_schema=False,
        null_values=[""],
        truncate_ragged_lines=True,  # only empty cells are left past the width
    )


def _find_empty_columns(parts: Iterable[pl.DataFrame], header: Row | None, width: int) -> list[bool]:
    named = {index for index, name in enumerate(header or []) if name}  # these are kept even if empty
    is_empty = [index not in named for index in range(width)]
    for cells in parts:
        if not any(is_empty):
            break
        is_empty = [empty and _is_blank(cells.to_series(index)) for index, empty in enumerate(is_empty)]
    if header is None and not all(is_empty[:-1]):
        is_empty[:-1] = [False] * (width - 1)  # only a trailing separator may change the count of columns
    return is_empty


def _named(cells: pl.DataFrame, names: dict[int, str]) -> pl.DataFrame:
    if len(names) < cells.width:
        cells = pl.DataFrame([cells.to_series(index) for index in names])
    cells.columns = list(names.values())
    return cells


def _is_blank(column: pl.Series) -> bool:
    first = (column[row] for row in range(min(len(column), SAMPLE_ROWS)))  # quicker than a Polars call
    return not any(cell and cell.strip() for cell in first) and not column.str.contains(r"\S").any()


def _check_one_delimiter(body: Frames, width: int, dialect: Dialect) -> None:
    """Refuses rows that use another delimiter, which would otherwise be read as notes or short rows."""
    if width < 3:
        return
    short = body.with_row_index().filter(pl.col("length") < width, ~pl.col("text").str.starts_with("#"))
    for other in sorted(set(",;|\t") - {dialect.delimiter}):
        # In prose, punctuation is followed by a space.
        foreign = short.filter(pl.col("text").str.count_matches(rf"[{other}]\S") == width - 1)
        if foreign.count():
            raise _ragged_error(
                foreign, width, dialect, f"It seems to use {quote(other)}. Use one delimiter throughout."
            )


def _check_lengths(
    body: Frames, n_rows: int, width: int, named: int, dialect: Dialect, strict: Dialect
) -> list[Notice]:
    """Allows trailing separators, warns of rows that lack their last cells, and refuses extra cells."""
    length, rows = pl.col("length"), body.with_row_index()
    sep = rf"\x{ord(strict.delimiter):02x}"
    spare = pl.col("text").str.extract(rf'((?:{sep}(?: *|""))*)$').str.count_matches(sep)
    long = rows.filter(length > width).filter(length - spare > width)
    if long.count():
        advice = "Put quotes around a cell that holds the delimiter, or name the right `delimiter`."
        raise _ragged_error(long, width, dialect, advice)
    short = rows.filter(length < named)
    if not (lines := short.lines()):
        return []
    if dialect.is_spaces or len(lines) == n_rows:
        advice = "Give every row a cell for each column (NA if it is missing), or name the right `delimiter`."
        raise _ragged_error(short, named, dialect, advice)
    message = (
        f"There are fewer than {named} cells in {counted(len(lines), 'row')}, "
        f"at line {lines}. The last cells were read as missing. "
        "Check that no cell was left out further left."
    )
    return [Notice(code="short_rows", message=message)]


def _ragged_error(rows: Frames, width: int, dialect: Dialect, advice: str) -> ProblemError:
    first, count = rows.head(1).row(0, named=True), rows.count()
    others = f" The count is off in {counted(count - 1, 'more row')} too." if count > 1 else ""
    detail = (
        f"Split at {quote(dialect.delimiter)}, line {first['line']} has {counted(first['length'], 'cell')}, "
        f"but the table has {width:,} columns: {quote(first['text'])}.{others} {advice}"
    )
    return ProblemError("ragged_rows", detail, field="file", row=first["row"])
