"""Reads Weka's ARFF format, dense or sparse, without relational attributes. Cells stay text, as in CSV."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import arff
import polars as pl

from svmd.app.data.readers.charset import decode
from svmd.app.data.readers.messages import unreadable
from svmd.app.data.tables.bounds import check_columns, check_shape
from svmd.app.data.tables.table import DateOrder, FileOptions, Table
from svmd.app.errors import quote
from svmd.app.settings import Settings

ATTRIBUTE = re.compile(
    r"""(?i)@attribute\s+(?P<name>'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+"|[^\s{]++)\s*+"""
    r"(?P<type>\{.*\}|(?:numeric|real|integer|string|date)\b)(?P<rest>.*)"
)
BATCH_CELLS = 1 << 18
DATE_ORDERS: dict[str, DateOrder] = {"dMy": "dmy", "Mdy": "mdy", "yMd": "ymd"}
REMEDIES = {
    arff.BadNominalValue: "holds a value that its attribute does not list. Add it to the @attribute line",
    arff.BadDataFormat: "does not have one value for each attribute. Write ? for a missing one",
}


@dataclass(frozen=True)
class Attribute:
    name: str
    categories: str | None  # as declared, in braces
    date_order: DateOrder | None


def read_arff(path: Path, options: FileOptions, settings: Settings) -> Table:
    text, warnings = decode(path.read_bytes(), options.encoding)
    lines = enumerate(map(str.strip, io.StringIO(text, newline=None)), 1)
    content = ((number, line) for number, line in lines if line and not line.startswith("%"))
    attributes = _read_header(content, settings)
    schema = {attribute.name: pl.String for attribute in attributes}
    rows = _read_rows(content, attributes)
    batches, n_rows = [pl.DataFrame(schema=schema)], 0
    while batch := list(islice(rows, 1 + BATCH_CELLS // len(schema))):
        n_rows += len(batch)
        check_shape(n_rows, len(schema), settings)  # a short sparse row can expand to many cells
        batches.append(pl.DataFrame(batch, schema=schema, orient="row"))
    orders = {attribute.date_order for attribute in attributes if attribute.date_order}
    return Table(
        pl.concat(batches, rechunk=True),
        typed=False,
        decimal=".",
        date_order=orders.pop() if len(orders) == 1 else None,
        declared_categories=frozenset(attribute.name for attribute in attributes if attribute.categories),
        warnings=warnings,
    )


def _read_header(content: Iterator[tuple[int, str]], settings: Settings) -> list[Attribute]:
    """Parsed here because liac-arff has no dates, truncates `integer` values and fails on some tabs."""
    attributes: dict[str, Attribute] = {}
    for number, line in content:
        if line.lower().startswith("@relation"):
            continue
        if line.lower().startswith("@data") and attributes:
            return list(attributes.values())
        if not (found := ATTRIBUTE.fullmatch(line)):
            raise unreadable(
                f"Line {number}, {quote(line)}, is no ARFF attribute. Write @attribute, a name, and numeric, "
                "string, date or a list in braces; then @data before the rows."
            )
        name, kind = found["name"], found["type"]
        if name[0] in "'\"":
            name = re.sub(r"\\(.)", r"\1", name[1:-1])
        if name in attributes:
            raise unreadable(f"Line {number} declares {quote(name)} again. Give each attribute its own name.")
        letters = dict.fromkeys(re.findall("[dMy]", found["rest"]) if kind.lower() == "date" else [])
        attributes[name] = Attribute(
            name, kind if kind[0] == "{" else None, DATE_ORDERS.get("".join(letters))
        )
        check_columns(len(attributes), settings)
    raise unreadable("The ARFF file has no @data line. Put one between the attributes and the rows.")


def _read_rows(content: Iterator[tuple[int, str]], attributes: list[Attribute]) -> Iterator[list[str | None]]:
    row, line_number = -1, 0

    def data() -> Iterator[str]:
        nonlocal row, line_number
        for number, line in content:
            row, line_number = row + 1, number
            yield line

    declared = (f"@attribute a{i} {each.categories or 'string'}" for i, each in enumerate(attributes))
    try:
        lines = chain(["@relation table"], declared, ["@data"], data())
        yield from arff.load(lines, return_type=arff.DENSE_GEN)["data"]
    except (arff.ArffException, csv.Error, ValueError, IndexError) as error:
        if row < 0:
            raise unreadable("An attribute's list of values is malformed. Write it as {a, 'b c'}.") from None
        fault = REMEDIES.get(type(error), "is no ARFF row. Put quotes round values with spaces or commas")
        raise unreadable(f"Row {row}, on line {line_number}, {fault}.", row) from None
