"""A column's cells to values. Tables and single records both come through here, so they agree."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from svmd.app.data.columns.cells import MISSING, UNREADABLE, Cell, cell_text
from svmd.app.data.columns.coercion import read_stand_ins
from svmd.app.data.columns.column import NumberColumn, Reading
from svmd.app.data.columns.locale import Context, Spelling, ValueKind, settle
from svmd.app.errors import Notice, ProblemError, quote
from svmd.solver.matrices import Floats, Indices


@dataclass(frozen=True)
class Parsed:
    column: NumberColumn
    unreadable: Indices  # rows that are present but not of this kind; NaN in the column
    ambiguity: ProblemError | None  # for the caller to raise if it uses the column
    warnings: list[Notice]


class Interpretation(NamedTuple):
    values: list[float]  # one for each spelling: NaN if missing, infinite if unreadable
    convention: str | None
    reading: Reading
    ambiguity: ProblemError | None
    warnings: list[Notice]


def interpret(
    kind: ValueKind, spellings: list[Spelling], reading: Reading, context: Context, *, training: bool
) -> Interpretation:
    trained = reading.decimal if kind == "numeric" else reading.date_order
    spellings, warnings = read_stand_ins(spellings, reading)
    convention, ambiguity, warning = settle(kind, reading.name, spellings, context, trained)
    warnings += [warning] if warning else []
    present = [one for one in spellings if one.cell is not MISSING and one.cell is not UNREADABLE]
    unit = reading.unit
    if training or (kind == "numeric" and not unit):
        unit = _commonest_unit(kind, present)
        if unit and kind == "numeric":
            warnings.append(_unit_warning(reading.name, unit, present, convention, training))
    # A bare number is taken to be in the column's unit, but a date is never a time of day.
    units = {unit, ""} if kind == "numeric" else {unit}
    imposed = kind == "date" and context.date_order is not None
    values = [_value(one.cell, convention, units, imposed) for one in spellings]
    if training and kind == "numeric":
        reading = replace(reading, decimal=convention, unit=unit)
    elif training:
        reading = replace(reading, date_order=convention, unit=unit)
    return Interpretation(values, convention, reading, ambiguity, warnings)


def describe_unreadable(reading: Reading, row: int, cell: object) -> str:
    if reading.kind == "numeric":
        expected = f"a number in {quote(reading.unit)}" if reading.unit else "a number"
    else:
        expected = "a time such as 14:30" if reading.unit else "a date such as 2024-01-31"
    return f"In column {quote(reading.name)}, {quote(cell_text(cell))} at row {row} is not {expected}."


def to_parsed(values: Floats, result: Interpretation, cell_at: Callable[[int], object]) -> Parsed:
    """Turns the infinite values, which mark unreadable cells, into gaps and a warning."""
    unreadable = np.isinf(values).nonzero()[0]
    warnings = result.warnings
    if len(unreadable):
        values[unreadable] = np.nan
        row = int(unreadable[0])
        fault = describe_unreadable(result.reading, row, cell_at(row))
        message = f"{fault} Such cells ({len(unreadable):,} in all) were taken as missing."
        warnings = [*warnings, Notice(code="unreadable_values", message=message)]
    return Parsed(NumberColumn(result.reading, values), unreadable, result.ambiguity, warnings)


def _value(cell: Cell, convention: str | None, units: set[str], imposed: bool = False) -> float:
    if cell is MISSING:
        return math.nan
    if cell is UNREADABLE or cell.unit not in units:
        return math.inf
    if cell.meanings is None:
        return cell.value
    if convention in cell.meanings:
        return cell.meanings[convention]
    if imposed or (convention and cell.is_ambiguous):
        return math.inf
    return next(iter(cell.meanings.values()))


def _commonest_unit(kind: ValueKind, present: list[Spelling]) -> str:
    counts: Counter[str] = Counter()
    for spelling in present:
        if spelling.cell.unit or kind == "date":
            counts[spelling.cell.unit] += spelling.n_rows
    return max(sorted(counts), key=counts.__getitem__, default="")


def _unit_warning(
    name: str, unit: str, present: list[Spelling], convention: str | None, training: bool
) -> Notice:
    first = min((one for one in present if one.cell.unit == unit), key=lambda one: one.row)
    message = (
        f"Column {quote(name)} has the unit {quote(unit)} in its cells: "
        f"{quote(first.text)} at row {first.row} was read as {_value(first.cell, convention, {unit}):.15g}."
    )
    if not training:
        message += " The training data had no unit there, so check that the scale is the same."
    elif not all(one.cell.unit for one in present):
        message += " Numbers without the unit were taken as they stand."
    return Notice(code="unit_in_cells", message=message)
