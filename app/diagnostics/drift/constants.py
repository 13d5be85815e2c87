"""Columns that had one value in training. The model ignores them, but a new value means new conditions."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from svmd.app.data.columns.booleans import BOOLEANS
from svmd.app.data.columns.categories import category_key
from svmd.app.data.columns.lookup import find_columns
from svmd.app.data.columns.schemas import ColumnDecision
from svmd.app.data.columns.table_parser import TableParser
from svmd.app.data.tables.table import Table
from svmd.app.diagnostics.drift.columns import ColumnSignals, such_as
from svmd.app.diagnostics.drift.signals import share_signal
from svmd.app.errors import quote


def compare_constants(columns: list[ColumnDecision], n_before: int, table: Table) -> Iterator[ColumnSignals]:
    """Skips those that the new rows lack, since the model does not require them."""
    values = {column.name: column.value for column in columns if column.value is not None}
    found = {name: own for name, own in find_columns(values, table.cells.columns).items() if own}
    if found:
        parser = TableParser(table)
        yield from (_compare(name, values[name], n_before, parser, own) for name, own in found.items())


def _compare(name: str, value: str, n_before: int, parser: TableParser, own: str) -> ColumnSignals:
    column, known = parser.strings(own, "categorical"), _key(value)
    n_gaps, *sizes = np.bincount(column.codes + 1, minlength=len(column.levels) + 1).tolist()
    others = Counter(
        {level: n for level, n in zip(column.levels, sizes, strict=True) if _key(level) != known}
    )
    subject = f"unused, as it was always {quote(value)}. Other values{such_as(others)} in"
    signal = share_signal(0, n_before, others.total(), len(column.codes), lambda _: subject, watch_rare=True)
    return ColumnSignals(name, "constant", [signal], n_unseen=others.total(), n_gaps=n_gaps)


def _key(text: str) -> str:
    """Formats spell one value differently: a CSV's 1 may be JSON's 1.0 or true."""
    key = category_key(text)
    return str(int(BOOLEANS[key])) if key in BOOLEANS else key
