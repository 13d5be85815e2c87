"""Keeps the ignored and dropped columns that could be groups or times, for the check on dependent rows."""

from dataclasses import replace
from itertools import islice

import numpy as np

from svmd.app.data.columns.column import Column
from svmd.app.data.columns.kinds import InferredKind
from svmd.app.data.columns.repeats import group_codes, may_be_time
from svmd.app.data.columns.table_parser import TableParser
from svmd.solver.matrices import Indices

MAX_SPARE_COLUMNS = 20


def spare_columns(parser: TableParser, unused: dict[str, InferredKind], rows: Indices) -> list[Column]:
    columns = (_read(parser, name, inferred, rows) for name, inferred in unused.items())
    return list(islice(filter(None, columns), MAX_SPARE_COLUMNS))


def _read(parser: TableParser, name: str, inferred: InferredKind, rows: Indices) -> Column | None:
    counts, column = inferred.counts, None
    if inferred.kind in ("constant", "vector"):
        return None
    if inferred.kind in ("numeric", "date"):
        column = (inferred.parsed or parser.numbers(name)).column.take(rows)
    elif counts.n_distinct < counts.n_rows - counts.n_missing:
        strings = parser.strings(name, "categorical").take(rows)
        return None if group_codes(strings) is None else replace(strings, levels=[])
    elif parser.looks_like(name) == "numeric":
        column = parser.numbers(name).column.take(rows)
    if column is None:
        return None
    counts_up = bool((np.diff(column.values) > 0).all())
    return column if counts_up or may_be_time(column) or group_codes(column) is not None else None
