"""Refuses a target of lists. As classes, ["a","b"] and ["b","a"] would be two, and unrelated to ["a"]."""

import re

import polars as pl

from svmd.app.data.columns.lists import inside_brackets, read_list
from svmd.app.data.columns.table_parser import TableParser
from svmd.app.data.columns.vectors import are_ranges
from svmd.app.data.tables.labels import ONE_LABEL_A_ROW, ONE_NUMBER_A_ROW
from svmd.app.data.tables.table import Table
from svmd.app.errors import ProblemError, quote

QUOTED_ITEMS = re.compile(r"""(?:(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')[\s,]*+)++""")
MAX_DISTINCT = 1000  # only this many different cells are looked at


def refuse_lists(table: Table, parser: TableParser, name: str, has_classes: bool) -> None:
    cells = parser.cells(name)
    if cells.dtype != pl.String or name in table.declared_categories:
        return
    closed = cells.filter(cells.str.contains(r"[\])}]\s*$"))
    if closed.is_empty():
        return
    written = closed.unique(maintain_order=True).head(MAX_DISTINCT).to_list()
    items = {text: inner for text in written if (inner := inside_brackets(text.strip())) is not None}
    lists = [text for text, inner in items.items() if QUOTED_ITEMS.fullmatch(inner)]
    # Without quotes, brackets may be part of a label, such as [deleted], or [0,10] beside (10,20].
    if not lists and 2 * len(items) > min(cells.drop_nulls().n_unique(), MAX_DISTINCT):
        lists = [text for text, inner in items.items() if _has_several(text, inner)]
        if _are_bands(table, closed.head(MAX_DISTINCT).to_list()):
            return
    if not lists:
        return
    row = (cells == lists[0]).arg_true()[0]
    if has_classes:
        advice = f"{ONE_LABEL_A_ROW} To make each different list a class, list the target under categorical."
    else:
        advice = ONE_NUMBER_A_ROW
    detail = f"The target {quote(name)} holds lists, such as {quote(lists[0])} at row {row}. {advice}"
    raise ProblemError("invalid_label", detail, field="target", row=row)


def is_list(text: str) -> bool:
    inner = inside_brackets(text.strip())
    return inner is not None and (bool(QUOTED_ITEMS.fullmatch(inner)) or _has_several(text, inner))


def _has_several(text: str, inner: str) -> bool:
    numbers = read_list(text)
    if isinstance(numbers, list):
        return len(numbers) > 1
    return "," in inner and not (text.lstrip().startswith("{") and ":" in inner)  # which is an object


def _are_bands(table: Table, texts: list[str]) -> bool:
    if table.typed and ", " in texts[0]:  # as a reader writes a true list
        return False
    return are_ranges([cell for cell in map(read_list, texts) if isinstance(cell, list)])
