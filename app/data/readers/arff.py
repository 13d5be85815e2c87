"""Reads Weka's ARFF format, dense or sparse, without relational attributes. Cells stay text, as in CSV."""

import io
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path

import polars as pl

from svmd.app.data.readers.arff_rows import QUOTED, Attribute, Cells, RowError, RowReader, read_list, unquote
from svmd.app.data.readers.charset import read_text
from svmd.app.data.readers.messages import unreadable
from svmd.app.data.tables.batching import Batching
from svmd.app.data.tables.bounds import check_columns, check_shape
from svmd.app.data.tables.date_notation import order_of
from svmd.app.data.tables.table import DeclaredType, FileOptions, Table
from svmd.app.errors import quote
from svmd.app.settings import Settings

ATTRIBUTE = re.compile(
    rf"(?is)@attribute\s+(?P<name>{QUOTED}|[^\s{{]++)(?:\s|%[^\n]*+)*+"
    r"(?P<type>\{|(?:numeric|real|integer|string|date)\b)(?P<rest>.*)"
)
DATE_PATTERN = re.compile(rf"\s*+({QUOTED}|[^%\n]*+)")
TYPES: dict[str, DeclaredType] = {"string": "string", "date": "date"}  # the other names mean numeric
BATCH_CELLS = 1 << 18

Lines = Iterator[tuple[int, str]]  # each with its number


def read_arff(path: Path, options: FileOptions, settings: Settings, batching: Batching) -> Iterable[Table]:
    texts, warnings = read_text(path, options.encoding, batching)
    lines = enumerate(
        map(str.strip, chain.from_iterable(io.StringIO(text, newline=None) for text in texts)), 1
    )
    content = ((number, line) for number, line in lines if line and not line.startswith("%"))
    attributes = _read_header(content, settings)
    parts = batching.store(_read_batches(content, attributes, settings, batching))
    is_weighted = any((weights != 1).any() for _, weights in parts)
    patterns = {each.name: each.date_pattern for each in attributes if each.date_pattern}
    orders = set(map(order_of, patterns.values())) - {None}
    if options.date_order:  # the user overrules a pattern that has another order
        agreeing = (options.date_order, None)
        patterns = {name: pattern for name, pattern in patterns.items() if order_of(pattern) in agreeing}
    table = partial(
        Table,
        typed=False,
        decimal=".",
        date_order=orders.pop() if len(orders) == 1 else None,
        declared_categories=frozenset(each.name for each in attributes if each.type is None),
        declared_types={each.name: each.type for each in attributes if each.type},
        date_patterns=patterns,
        warnings=warnings,
    )
    return batching.view(
        lambda: (table(cells, weights=weights if is_weighted else None) for cells, weights in parts)
    )


def _read_header(content: Lines, settings: Settings) -> list[Attribute]:
    attributes: dict[str, Attribute] = {}
    for number, declaration in _declarations(content):
        if declaration.lower().startswith("@relation"):
            continue
        if declaration.lower().startswith("@data") and attributes:
            return list(attributes.values())
        attribute = _read_attribute(number, declaration)
        if attribute.name in attributes:
            again = f"Line {number} declares {quote(attribute.name)} again."
            raise unreadable(f"{again} Give each attribute its own name.")
        attributes[attribute.name] = attribute
        check_columns(len(attributes), settings)
    raise unreadable("The ARFF file has no @data line. Put one between the attributes and the rows.")


def _declarations(content: Lines) -> Lines:
    """The header's declarations, each up to the next @keyword. No line after @data is consumed."""
    start, lines = 0, list[str]()
    for number, line in content:
        if lines and line.startswith("@"):
            yield start, "\n".join(lines)
            lines = []
        if line.lower().startswith("@data"):
            yield number, line
        else:
            start = start if lines else number
            lines.append(line)
    if lines:
        yield start, "\n".join(lines)


def _read_attribute(number: int, declaration: str) -> Attribute:
    if not (found := ATTRIBUTE.fullmatch(declaration)):
        raise unreadable(
            f"Line {number}, {quote(declaration)}, is no ARFF attribute. Write @attribute, a name, and "
            "numeric, string, date or a list in braces; then @data before the rows."
        )
    name, kind = unquote(found["name"]), found["type"].lower()
    if kind == "{":
        if (values := read_list(found["rest"])) is None:
            raise unreadable(f"The list of values on line {number} is malformed. Write it as {{a, 'b c'}}.")
        return Attribute(name, None, dict.fromkeys(values))
    pattern = DATE_PATTERN.match(found["rest"]) if kind == "date" else None
    return Attribute(name, TYPES.get(kind, "numeric"), {}, unquote(pattern[1].strip()) if pattern else "")


def _read_batches(
    content: Lines, attributes: list[Attribute], settings: Settings, batching: Batching
) -> Iterator[tuple[pl.DataFrame, pl.Series]]:
    """The cells and weights of each batch. The last may be empty."""
    reader, schema = RowReader(attributes), {attribute.name: pl.String for attribute in attributes}
    frames: list[pl.DataFrame] = []
    rows: list[Cells] = []
    weights: list[float] = []
    n_bytes = 0

    def add_frame() -> None:
        check_shape(len(weights), len(schema), settings)  # a short sparse row can expand to many cells
        frames.append(pl.DataFrame(rows, schema=schema, orient="row"))
        rows.clear()

    def batch() -> tuple[pl.DataFrame, pl.Series]:
        add_frame()
        return pl.concat(frames, rechunk=True), pl.Series(weights, dtype=pl.Float64)

    for row, (number, line) in enumerate(content):
        try:
            cells, weight = reader.read(line)
        except RowError as error:
            raise unreadable(f"Row {row}, on line {number}, {error}.", row) from None
        rows.append(cells)
        weights.append(weight)
        n_bytes += max(len(line), 2 * len(cells))
        if batching.n_bytes and n_bytes >= batching.n_bytes:
            yield batch()
            frames, weights, n_bytes = [], [], 0
        elif len(rows) * len(cells) > BATCH_CELLS:
            add_frame()
    yield batch()
