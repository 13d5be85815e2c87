"""JSON records as numbers, dates or words, with no data frame."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from svmd.app.data.columns.categories import gather_words
from svmd.app.data.columns.cells import MISSING, UNREADABLE, Cell, cell_text
from svmd.app.data.columns.column import NumberColumn, Reading, WordColumn
from svmd.app.data.columns.interpreting import Parsed, interpret, to_parsed
from svmd.app.data.columns.locale import READERS, Context, Spelling, ValueKind
from svmd.app.data.columns.numbers import finite
from svmd.app.data.columns.values import SAMPLE_ROWS

LARGEST = 1e308
NO_ROWS = np.empty(0, np.intp)


def context_of(records: list[dict[str, Any]]) -> Context:
    def text_samples() -> Iterator[list[str]]:
        columns: dict[str, list[str]] = {}
        for record in records[:SAMPLE_ROWS]:
            for name, value in record.items():
                if isinstance(value, str):
                    columns.setdefault(name, []).append(value)
        yield from columns.values()

    return Context(text_samples, takes_options=False)


def parse_cells(kind: ValueKind, cells: list[Any], reading: Reading, context: Context) -> Parsed:
    if kind == "numeric" and all(type(cell) in (float, int) and abs(cell) < LARGEST for cell in cells):
        return Parsed(NumberColumn(reading, np.array(cells, np.float64)), NO_ROWS, None, [])
    spellings = [Spelling(_read(kind, cell), cell_text(cell), row) for row, cell in enumerate(cells)]
    result = interpret(kind, spellings, reading, context, training=False)
    return to_parsed(np.array(result.values), result, cells.__getitem__)


def gather_cells(cells: list[Any], reading: Reading) -> WordColumn:
    spellings: dict[str, int] = {}
    codes = [spellings.setdefault(cell_text(cell), len(spellings)) for cell in cells]
    return gather_words(reading, list(spellings), np.array(codes, np.intp), training=False)


def _read(kind: ValueKind, cell: Any) -> Cell:
    if cell is None:
        return MISSING
    if kind == "numeric" and type(cell) is float:
        return finite(cell)
    return UNREADABLE if isinstance(cell, list | dict) else READERS[kind](cell_text(cell))
