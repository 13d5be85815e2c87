"""Recognises tables split by any run of spaces and tabs, with `#` comments, as `numpy.loadtxt` reads them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, takewhile
from typing import NamedTuple

import polars as pl

from svmd.app.data.readers.blocks import Block, Frames, head
from svmd.app.data.readers.dialect import MIN_SAMPLE_ROWS, SAMPLE_BYTES, SPACES, WIDE_SPACES, Dialect
from svmd.app.data.readers.layout import MAX_TITLE_ROWS, SAMPLE_ROWS, UNNAMED, count_matches
from svmd.app.data.readers.messages import skipped
from svmd.app.data.tables.batching import Batching
from svmd.app.errors import Notice, quote
from svmd.app.phrases import RowList

_WORD = r'"[^"\t]*"|[^ \t]+'
_NUMBER = r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_THOUSANDS = r"[-+]?[1-9][0-9]{0,2}(?: [0-9]{3})+(?:[.,][0-9]+)?"
WORD, NUMBER = re.compile(_WORD), re.compile(_NUMBER)
_LINE = re.compile(rb"^[ \t]*+[^ \t\n][^\n]*+", re.MULTILINE)
_TRAILING_COMMENT = re.compile(r"[ \t]#[ \t].*")
_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")


class Uncommented(NamedTuple):
    blocks: Iterable[Block]  # comments are blanked, so that lines keep their numbers
    has_header: bool = False  # whether a comment became the header
    warnings: Sequence[Notice] = ()


def without_comments(
    blocks: Iterable[Block],
    delimiter: str | None,
    header: bool | None,
    expected: Sequence[str],
    batching: Batching,
) -> Uncommented:
    """Removes the comments of a whitespace table. One that names the columns becomes its header."""
    if delimiter not in (None, SPACES, "\t") or not any(b"#" in block.data for block in blocks):
        return Uncommented(blocks)
    data = head(blocks)
    plain = (_TRAILING_COMMENT.sub("", line) for line in _lines(data) if not line.lstrip().startswith("#"))
    lines = [line for line in _sample(plain) if "#" not in line]
    rows = [WORD.findall(line) for line in lines]
    if len(set(map(len, rows))) != 1 or any(re.search("[,;|]", line) for line in lines):
        return Uncommented(blocks)
    above = list(islice(takewhile(lambda line: line.lstrip().startswith("#"), _lines(data)), MAX_TITLE_ROWS))
    if above and _is_header_as_written(above[-1], rows, expected):
        return Uncommented(blocks)
    comment, names = (None, "") if header is False else _find_header(above, rows, expected)
    if not (names or _has_number(rows[-1])):
        return Uncommented(blocks)

    warnings, places = [], RowList()
    row_then_comment = re.compile(rf'((?:[ \t]*+(?>"[^"]*+"|[^ \t#]++)){{{len(rows[0])}}})[ \t]*+#.*')

    def uncommented(block: Block) -> Block:
        nonlocal comment
        pieces: list[bytes] = []
        blanked, cut = [], []
        data, done, number = block.data, 0, block.first_line
        while (mark := data.find(b"#", done)) >= 0:
            start, end = data.rfind(b"\n", 0, mark) + 1, data.index(b"\n", mark)
            number += data.count(b"\n", done, start)
            line = data[start:end].decode()
            if line == comment:
                warnings.append(_header_warning(line))
                line, comment = names, None
            elif _is_comment(line.strip(" "), rows, lines[-1].count("\t")):
                line = ""
                blanked.append(number)
            elif (row := row_then_comment.fullmatch(line)) and not line.lstrip().startswith("#"):
                line = row[1]
                cut.append(number)
            pieces += [data[done:start], line.encode()]
            done = end
        places.extend(sorted(blanked + cut))
        return Block(b"".join([*pieces, data[done:]]), block.first_line, blanked)

    blocks = batching.store(map(uncommented, blocks))
    return Uncommented(blocks, bool(names), warnings + skipped("notes_skipped", "comment", "line", places))


def _lines(data: bytes) -> Iterator[str]:
    return (line[0].decode() for line in _LINE.finditer(data))


def _sample(lines: Iterator[str]) -> Iterator[str]:
    size = 0
    for count, line in enumerate(islice(lines, SAMPLE_ROWS), 1):
        yield line
        size += len(line)
        if size > SAMPLE_BYTES and count >= MIN_SAMPLE_ROWS:
            return


def _has_number(words: list[str]) -> bool:
    return any(map(NUMBER.fullmatch, words))


def _is_header_as_written(line: str, rows: list[list[str]], expected: Sequence[str]) -> bool:
    """Whether the # is part of the first name: a column of row numbers, #CHROM, or a name a model knows."""
    words = WORD.findall(line)
    if count_matches([words[0], line.partition("\t")[0].strip()], expected):
        return True
    if len(words) != len(rows[0]) or not _has_number(rows[0]):
        return False
    if words[0] == "#":
        return all(row[0].isdecimal() for row in rows) and len({row[0] for row in rows}) == len(rows)
    return "\t" in line and not count_matches([words[0][1:]], expected)


def _find_header(above: list[str], rows: list[list[str]], expected: Sequence[str]) -> tuple[str | None, str]:
    """The comment with a name for each column, and those names as a line."""
    above = [line for line in above if re.search(r"[^\W_]", line)]
    best: tuple[str | None, str] = (None, "")
    best_matches = 0
    is_numbered = bool(expected) and all(map(UNNAMED.fullmatch, expected))
    for line in above:
        text = re.sub(r"^[#\s]*(?:\w+: )?", "", line).strip()  # as in "# Columns: a b y"
        splits = [[name.strip() for name in re.split(gap, text)] for gap in ("[,;]", r"\s\s+|\t")]
        splits.append(WORD.findall(text))
        names = next((split for split in splits if len(split) == len(rows[0]) and all(split)), [])
        matches = count_matches(names, expected)
        could_be = line is above[-1] and _has_number(rows[0]) and not (is_numbered or best_matches)
        if not names or all(map(NUMBER.fullmatch, names)) or count_matches(rows[0], expected) > matches:
            continue
        if could_be or (matches > best_matches and not count_matches(rows[0], expected)):
            quoted = ('"' + name.strip('"').replace('"', '""') + '"' for name in names)
            best, best_matches = (line, "\t".join(quoted)), matches
    return best


def _header_warning(line: str) -> Notice:
    message = f"The comment {quote(line)} was taken for the header. If it is not, send header=false."
    return Notice(code="header_assumed", message=message)


def _is_comment(line: str, rows: list[list[str]], n_tabs: int) -> bool:
    """A row may start with # too, as in #ff0000 or #N/A."""
    if not line.lstrip().startswith("#") or _SPREADSHEET_ERROR.match(line):
        return False
    words = WORD.findall(line)
    fits = len(words) == len(rows[0]) or line.count("\t") == n_tabs > 0
    is_row_taken_out = NUMBER.fullmatch(words[0][1:]) and NUMBER.fullmatch(rows[-1][0])
    return not (fits and words[0].strip("#") and _has_number(words) and not is_row_taken_out)


def widen_delimiter(
    blocks: Iterable[Block], dialect: Dialect, expected: Sequence[str], batching: Batching
) -> tuple[Dialect, list[Notice]]:
    """Changes a delimiter of tabs or wide gaps to any white space, if only that makes the rows even."""
    if dialect.delimiter not in ("\t", WIDE_SPACES):
        return dialect, []
    if dialect.delimiter == "\t" and not any(map(_has_gap, blocks)):
        return dialect, []
    counts = [(len(WORD.findall(line)), "\t" in line) for line in _sample(_lines(head(blocks)))]
    width = counts[-1][0]
    n_titles = len(list(takewhile(lambda count: count[0] != width and not count[1], counts)))
    highest = max((int(name[7:][:9]) for name in expected if UNNAMED.fullmatch(name)), default=0)
    if highest > width or any(count != width for count, _ in counts[n_titles:]):
        return dialect, []
    filled = batching.view(
        lambda: (block.lines()["text"].str.strip_chars_end(" \t").to_frame() for block in blocks)
    )
    frames = Frames(filled, batching).filter(pl.col("text") != "").slice(n_titles)
    if dialect.is_spaces and not any(frame["text"].str.contains(r"\S \S").any() for frame in frames):
        return dialect, []
    lines = batching.view(lambda: (_with_tabs(frame["text"], dialect) for frame in frames))
    shapes = pl.Series("text", dtype=pl.String)
    for texts in lines:
        found = texts.str.replace_all(_WORD, "x").str.replace_all(" +", " ")
        shapes = pl.concat([shapes, found]).unique(maintain_order=True)
        if (shapes.str.count_matches("x", literal=True) != width).any():
            return dialect, []
    if not _is_misread(lines, shapes):
        return dialect, []
    message = (
        "Every run of tabs and spaces was read as one delimiter, which gives each row "
        f"{width:,} cells. If only tabs separate the cells, send delimiter=tab."
    )
    warnings = [] if dialect.is_spaces else [Notice(code="delimiter_assumed", message=message)]
    return Dialect(SPACES, dialect.max_cells, dialect.quote_char), warnings


def _has_gap(block: Block) -> bool:
    starts_with_tab = block.first_line > 1 and block.data.startswith(b"\t")
    return starts_with_tab or any(gap in block.data for gap in (b" ", b"\t\t", b"\n\t"))


def _with_tabs(lines: pl.Series, dialect: Dialect) -> pl.Series:
    return (
        lines.str.strip_chars_start(" \t").str.replace_all(dialect.pattern, "\t")
        if dialect.is_spaces
        else lines
    )


def _is_misread(lines: Iterable[pl.Series], shapes: pl.Series) -> bool:
    """Whether splitting at tabs gives no proper table. `shapes` are the distinct lines, with x for a word."""
    if shapes.str.count_matches("\t", literal=True).n_unique() > 1:
        return True
    shapes = shapes.str.replace_all(" ?\t ?", "\t").str.strip_chars(" ").unique(maintain_order=True)
    if len(shapes) == 2 and shapes[0].startswith("\t"):
        return False  # a header with no name for its index, above an empty column
    if len(shapes) > 1 and shapes.str.contains(r"^\t|\t\t").any():
        return True
    if shapes.str.contains(r"^x(\t\t+x)+$").all() and sum(map(len, lines)) > 1:
        return True
    if not shapes.str.contains(" ", literal=True).any():
        return False
    # A number and a word in one cell may be an amount and its unit, unless the lines differ in where it is.
    pair = rf"{_NUMBER} +{_NUMBER}" if len(shapes) == 1 else rf"{_NUMBER} +\S+|\S+ +{_NUMBER}"
    ungrouped = (texts.str.replace_all(rf"(^|\t){_THOUSANDS}\b", "${1}0") for texts in lines)
    return any(texts.str.contains(rf"(^|\t) *({pair})( +{_NUMBER})* *(\t|$)").any() for texts in ungrouped)
