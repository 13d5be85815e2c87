"""Reads a plain list of texts, one a line. Each line is read whole, whatever it holds."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

import polars as pl

from svmd.app.data.readers.blocks import MAX_QUOTED_BYTES, Block, Frames, head
from svmd.app.data.readers.dialect import ONE_COLUMN, SAMPLE_BYTES, Dialect, find_dialect
from svmd.app.data.readers.layout import MAX_TITLE_ROWS, UNNAMED, Row, count_matches
from svmd.app.data.readers.messages import no_rows, skipped
from svmd.app.data.tables.batching import Batching, marking_last
from svmd.app.data.tables.table import FileOptions, Table
from svmd.app.errors import Notice, counted, quote

MIN_TABLE_ROWS = 3
MAX_PREAMBLE_LINES = 10
_QUOTED = r'^"(?:[^"]|"")*"$'


def is_list(data: bytes, column: str, max_cells: int) -> bool:
    """Whether a file for a model of one text `column` is a list of texts, and not a table that holds it."""
    dialect = find_dialect(data, None, [column], max_cells)
    if dialect.delimiter == ONE_COLUMN or _header_line(data, column):
        return True
    rows = list(dialect.rows(data))
    if dialect.is_spaces:  # only quotes or wide gaps can keep the words of a text together
        is_long = len(rows) >= MIN_TABLE_ROWS or (len(rows) > 1 and count_matches(rows[0], [column]) > 0)
        has_phrases = any(" " in cell for row in rows for cell in row)
        return not (is_long and has_phrases and _is_even(rows) and _has_field(rows))
    lines = re.sub('"[^"]*"', "", data[:SAMPLE_BYTES].decode(errors="ignore")).split("\n")
    is_prose = dialect.delimiter != "\t" and _is_prose(lines, dialect)
    for start, row in enumerate(rows[:MAX_TITLE_ROWS]):
        is_header = len(row) > 1 and count_matches(row, [column])
        if is_header and ((start == 0 and not is_prose) or (rows[start + 1 :] and _is_even(rows[start:]))):
            return False
    if dialect.delimiter == "\t":
        return not _is_even(rows)
    # Without a header, sentences that each have one comma look like a table too.
    if is_prose or not _is_even(rows):
        return True
    if not UNNAMED.fullmatch(column):
        return len(rows) < MIN_TABLE_ROWS or not _has_field(rows)
    is_tight = not any(f"{dialect.delimiter} " in line for line in lines)
    if len(rows) >= MIN_TABLE_ROWS and column != "column_1":  # without the target, the text may shift left
        return not _has_field(rows)
    others = [[cell for at, cell in enumerate(row, 1) if f"column_{at}" != column] for row in rows]
    return not ((len(rows) >= MIN_TABLE_ROWS or is_tight) and _has_field(others))


def _is_prose(lines: list[str], dialect: Dialect) -> bool:
    """Whether a space follows the first delimiter in most lines. Their quoted parts have been removed."""
    rests = [line.partition(dialect.delimiter)[2] for line in lines if dialect.delimiter in line]
    return 2 * sum(rest.startswith(" ") for rest in rests) >= len(rests)


def _is_even(rows: list[Row]) -> bool:
    width = len(rows[0]) if rows else 0
    return width > 1 and sum(len(row) == width for row in rows) >= 0.9 * len(rows)


def _has_field(rows: list[Row]) -> bool:
    """Whether some column holds single words or a few repeated values, as ids and labels do."""
    columns = zip(*(row for row in rows if len(row) == len(rows[0])), strict=True)
    return any(
        not any(" " in cell for cell in cells) or 2 * len(set(cells)) <= len(cells) for cells in columns
    )


def _header_line(data: bytes, column: str) -> int:
    """The number of the line that is the column's name, or 0. It comes first, or after an empty line."""
    above = ""
    lines = data[:SAMPLE_BYTES].decode(errors="ignore").split("\n")
    n_blank = next((at for at, line in enumerate(lines) if line.strip()), 0)
    for number, line in islice(enumerate(lines, 1), n_blank + MAX_PREAMBLE_LINES):
        if count_matches([line.strip(' \t"')], [column]) and (not above or above.startswith("#")):
            return number
        above = line.strip()
    return 0


def read_lines(
    blocks: Iterable[Block], options: FileOptions, column: str | None, batching: Batching
) -> Iterable[Table]:
    """One column, under the name that the model expects, if there is a model."""
    named_at = _header_line(head(blocks), column) if column and options.header is not False else 0
    records, warnings = _records(blocks, bool(named_at or options.header), batching)
    line, is_filled = pl.col("line"), pl.col("text").str.contains(r"\S")
    if options.header and not named_at:
        named_at = next(iter(records.filter(is_filled).head(1)["line"]), 0)
    titles = records.filter(is_filled, line < named_at)
    header = records.filter(line == named_at).head(1)["text"].str.strip_chars().to_list()
    records = records.filter(line > named_at).slice(options.skip_rows or 0)
    body = records.filter(is_filled)
    if not (lines := body.lines()):
        raise no_rows(header, options.skip_rows)
    empty = records.filter(~is_filled, line.is_between(lines.first[0], body.tail(1)["line"][0]))
    warnings += skipped("title_skipped", "row", "line", titles.lines(), " above the header")
    warnings += skipped("empty_rows_skipped", "empty row", "line", empty.lines())
    name = column or (header[0] if header else "column_1")
    if not header:
        message = (
            f"Each of the file's {counted(len(lines), 'line')} was read whole, as {quote(name)}. "
            "If the first is a header, send header=true. If the file is a table, name its `delimiter`."
        )
        warnings.append(Notice(code="lines_read_whole", message=message))
    return batching.store(
        Table(
            pl.DataFrame({name: frame["text"]}),
            typed=False,
            has_header=bool(column or header),
            warnings=warnings,
        )
        for frame in body
    )


def _records(blocks: Iterable[Block], has_header: bool, batching: Batching) -> tuple[Frames, list[Notice]]:
    """The lines, with their numbers. Quotes are text, unless all are placed as a CSV writer places them."""
    lines = Frames(batching.view(lambda: map(Block.lines, blocks)), batching)
    if not any(b'"' in block.data for block in blocks):
        return lines, []
    text = pl.col("text")
    records = Frames(batching.store(map(_join_quoted, _with_even_quotes(blocks))), batching)
    # A CSV writer would also have quoted a comma. A file with a header may use another delimiter, though.
    misplaced = text.str.contains('"' if has_header else '[",]')
    if len(records.filter(~text.str.contains(_QUOTED), misplaced).head(1)):
        return lines, []
    joined = records.filter(pl.col("n_lines") > 1).lines()
    message = (
        f"A quoted text that starts on line {joined} runs over several lines, and was read as one "
        "row. If they are rows of their own, remove the quote."
    )
    unquoted = text.str.strip_prefix('"').str.strip_suffix('"').str.replace_all('""', '"', literal=True)
    texts = Frames(batching.view(lambda: (frame.select("line", unquoted) for frame in records)), batching)
    return texts, [Notice(code="lines_joined", message=message)] if joined else []


def _with_even_quotes(blocks: Iterable[Block]) -> Iterator[Block]:
    """The same lines, cut where no quote is open."""
    rest = None
    for new, is_last in marking_last(blocks):
        block, rest = rest.followed_by(new) if rest else new, None
        data, end = block.data, len(block.data)
        is_open = not is_last and data.count(b'"') % 2 == 1
        while is_open:
            start = data.rfind(b"\n", 0, data.rfind(b'"', 0, end)) + 1
            is_open, end = data.count(b'"', start, end) % 2 == 0, start
        if 0 < len(data) - end < MAX_QUOTED_BYTES:
            rest = Block(data[end:], block.first_line + data.count(b"\n", 0, end))
            block = Block(data[:end], block.first_line)
        if block.data:
            yield block


def _join_quoted(block: Block) -> pl.DataFrame:
    text = pl.col("text")
    starts_record = text.str.count_matches('"', literal=True).cum_sum().shift(fill_value=0) % 2 == 0
    records = block.lines().group_by(record=starts_record.cum_sum(), maintain_order=True)
    return records.agg(pl.col("line").first(), text.str.join("\n"), n_lines=pl.len())
