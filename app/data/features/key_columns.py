"""Reads the groups, times or folds that a request names."""

import math
from collections.abc import Iterable

import numpy as np

from svmd.app.data.columns.column import NumberColumn
from svmd.app.data.columns.table_parser import TableParser
from svmd.app.data.features.fold_keys import NOUNS, OPTIONS, FoldKeys, KeyScheme
from svmd.app.data.tables.labels import KINDS, Label
from svmd.app.errors import Notice, ProblemError, quote
from svmd.solver.matrices import Floats, Indices, Mask


def keys_from_column(
    parser: TableParser, scheme: KeyScheme, name: str, rows: Indices, counted: Mask, gap: int
) -> tuple[FoldKeys, list[Notice]]:
    """For `rows` of the table. Only those that are `counted` need a value."""
    warnings: list[Notice] = []
    if scheme == "time":
        times, warnings = _read_times(parser, name)
        values = times.values[rows]
    else:
        column = parser.groups(name)
        values = np.append(_ranks(column.levels), np.nan)[column.codes[rows]]
    if len(lacking := rows[np.isnan(values) & counted]):
        row, option = int(lacking[0]), OPTIONS[scheme]
        cell = parser.cells(name)[row]
        others = f", and neither have {len(lacking) - 1:,} more" if len(lacking) > 1 else ""
        raise ProblemError(
            "invalid_value",
            f"Row {row} has no {NOUNS[scheme]} in {option} {quote(name)} (its cell is "
            f"{'empty' if cell is None else quote(str(cell))}){others}. Fill in such rows, or remove them.",
            field=option,
            row=row,
            column=parser.position(name),
        )
    return FoldKeys.of(scheme, values, counted, name, gap), warnings


def keys_from_groups(groups: Iterable[Label], counted: Mask) -> FoldKeys:
    values = list(groups)
    for row, group in enumerate(values):
        kind = KINDS.get(type(group))
        if kind is None or kind != KINDS[type(values[0])] or (type(group) is float and math.isnan(group)):
            fault = "is missing" if group is None else "is of the wrong type"
            detail = f"groups at row {row} {fault}. Give every row a string, or every row a number."
            raise ProblemError("invalid_value", detail, field="groups", row=row)
    ranks = {group: rank for rank, group in enumerate(sorted(set(values)))}
    return FoldKeys.of("grouped", np.array([ranks[group] for group in values]), counted)


def _read_times(parser: TableParser, name: str) -> tuple[NumberColumn, list[Notice]]:
    if (kind := parser.looks_like(name)) is None:
        cells = parser.cells(name).drop_nulls()
        found = f"its first cell is {quote(str(cells[0]))}" if len(cells) else "it is empty"
        detail = (
            f"time_column {quote(name)} holds neither dates nor numbers: {found}. "
            "Write its times as 2024-01-31, or as numbers that rise with time."
        )
        raise ProblemError("invalid_value", detail, field="time_column")
    parsed = parser.numbers(name) if kind == "numeric" else parser.dates(name)
    if parsed.ambiguity:
        raise parsed.ambiguity
    return parsed.column, parsed.warnings


def _ranks(levels: list[str]) -> Floats:
    """Numbers go in their order, so that fold 10 follows fold 9. The order of the rows never matters."""
    try:
        order = sorted(range(len(levels)), key=lambda at: (float(levels[at]), levels[at]))
    except ValueError:
        order = sorted(range(len(levels)), key=levels.__getitem__)
    return np.argsort(order).astype(float)
