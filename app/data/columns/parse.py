"""Parses a column's tokens as numbers or dates. Tables and JSON records share this code, so they agree."""

import math
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from svmd.app.data.columns.booleans import BOOLEANS
from svmd.app.data.columns.categories import category_key
from svmd.app.data.columns.cells import MISSING, UNREADABLE, Cell, cell_text, normalize
from svmd.app.data.columns.column import ColumnSpec, NumberColumn
from svmd.app.data.columns.dates import SECONDS_A_DAY
from svmd.app.data.columns.locale import LocaleHints, Token, ValueKind, resolve_locale, show_value
from svmd.app.data.tables.table import Reading
from svmd.app.errors import Notice, ProblemError, counted, quote
from svmd.app.phrases import Count, Phrase, RowNumber
from svmd.solver.matrices import Floats, Indices

DAY_NUMBER = re.compile(r"[1-6]\d{4}(?:[.,]\d+)?", re.ASCII)  # the years 1927 to 2091
DAY_NUMBER_OF_1970 = 25_569
NO_ROWS = np.empty(0, np.intp)


@dataclass(frozen=True)
class ParsedColumn:
    column: NumberColumn
    unreadable: Indices  # rows that are present but not of this kind; NaN in the column
    ambiguity: ProblemError | None  # for the caller to raise if it uses the column
    warnings: list[Notice]


class ParsedTokens(NamedTuple):
    values: list[float]  # one for each token: NaN if missing, infinite if unreadable
    reading: Reading
    spec: ColumnSpec
    ambiguity: ProblemError | None
    warnings: list[Notice]


def parse_tokens(
    kind: ValueKind,
    tokens: list[Token],
    spec: ColumnSpec,
    hints: LocaleHints,
    *,
    training: bool,
    settled: Reading | None = None,
) -> ParsedTokens:
    """A column has one unit, its commonest. Units are not converted: a cell in another is unreadable.

    If the tokens are one batch of a file, `settled` is what `survey` chose for the file, and warned of.
    """
    tokens, warnings = coerce(tokens, spec)
    if settled:
        reading, ambiguity, warnings = settled, None, []
    else:
        reading, ambiguity = _choose_reading(kind, tokens, spec, hints, training, warnings)
    locale, unit = reading
    # A bare number is taken to be in the column's unit, but a date is never a time of day.
    units = {unit, ""} if kind == "numeric" else {unit}
    imposed = kind == "date" and hints.date_order is not None
    values = [_value(token.cell, locale, units, imposed) for token in tokens]
    if training and kind == "numeric":
        spec = replace(spec, decimal=locale, unit=unit)
    elif training:
        spec = replace(spec, date_order=locale, unit=unit)
    return ParsedTokens(values, reading, spec, ambiguity, warnings)


def _choose_reading(
    kind: ValueKind,
    tokens: list[Token],
    spec: ColumnSpec,
    hints: LocaleHints,
    training: bool,
    warnings: list[Notice],
) -> tuple[Reading, ProblemError | None]:
    """Appends to `warnings`."""
    trained = spec.decimal if kind == "numeric" else spec.date_order
    locale, ambiguity, warning = resolve_locale(kind, spec.name, tokens, hints, trained)
    warnings += [warning] if warning else []
    present = [token for token in tokens if token.cell is not MISSING and token.cell is not UNREADABLE]
    unit = spec.unit
    if training or (kind == "numeric" and not unit):
        unit = _commonest_unit(kind, present)
        if unit and kind == "numeric":
            warnings.append(_unit_warning(spec.name, unit, present, locale, training))
    return Reading(locale, unit), ambiguity


def describe_unreadable(spec: ColumnSpec, row: int, cell: object) -> Phrase:
    if spec.kind == "numeric":
        expected = f"a number in {quote(spec.unit)}" if spec.unit else "a number"
    elif spec.kind == "vector":
        expected = f"a list of {counted(spec.length or 0, 'finite number')}"
    else:
        expected = "a time such as 14:30" if spec.unit else "a date such as 2024-01-31"
    template = "In column {name}, {cell} at row {row} is not {expected}."
    return Phrase(
        template, name=quote(spec.name), cell=quote(cell_text(cell)), row=RowNumber(row), expected=expected
    )


def unreadable_warning(spec: ColumnSpec, row: int, cell: object, count: int) -> Notice:
    template = "{fault} Such cells ({count:,} in all) were taken as missing."
    fault = describe_unreadable(spec, row, cell)
    return Phrase(template, spec.name, fault=fault, count=Count(count)).notice("unreadable_values")


def unreadable_error(spec: ColumnSpec, row: int, cell: object, field: str | None) -> ProblemError:
    detail = f"{describe_unreadable(spec, row, cell)} Correct it, or leave it empty if it is unknown."
    return ProblemError("invalid_value", detail, field=field, row=row)


def to_column(values: Floats, result: ParsedTokens, cell_at: Callable[[int], object]) -> ParsedColumn:
    """Replaces the infinities that mark unreadable cells with NaN, and adds a warning."""
    unreadable = np.isinf(values).nonzero()[0]
    warnings = result.warnings
    if len(unreadable):
        values[unreadable] = np.nan
        row = int(unreadable[0])
        warnings = [*warnings, unreadable_warning(result.spec, row, cell_at(row), len(unreadable))]
    return ParsedColumn(NumberColumn(result.spec, values), unreadable, result.ambiguity, warnings)


def _value(cell: Cell, locale: str | None, units: set[str], imposed: bool = False) -> float:
    if cell is MISSING:
        return math.nan
    if cell is UNREADABLE or cell.unit not in units:
        return math.inf
    if cell.by_locale is None:
        return cell.value
    if locale in cell.by_locale:
        return cell.by_locale[locale]
    if imposed or (locale and cell.is_ambiguous):
        return math.inf
    return next(iter(cell.by_locale.values()))


def _commonest_unit(kind: ValueKind, present: list[Token]) -> str:
    counts: Counter[str] = Counter()
    for token in present:
        if token.cell.unit or kind == "date":
            counts[token.cell.unit] += token.n_rows
    return max(sorted(counts), key=counts.__getitem__, default="")


def _unit_warning(name: str, unit: str, present: list[Token], locale: str | None, training: bool) -> Notice:
    first = min((token for token in present if token.cell.unit == unit), key=lambda token: token.row)
    message = (
        f"Column {quote(name)} has the unit {quote(unit)} in its cells: "
        f"{quote(first.text)} at row {first.row} was read as {_value(first.cell, locale, {unit}):.15g}."
    )
    if not training:
        message += " The training data had no unit there, so check that the scale is the same."
    elif not all(token.cell.unit for token in present):
        message += " Numbers without the unit were taken as they stand."
    return Notice(code="unit_in_cells", message=message)


def coerce(tokens: list[Token], spec: ColumnSpec) -> tuple[list[Token], list[Notice]]:
    """Reads booleans in a 0/1 column as numbers, and spreadsheet serials (45323) among dates as dates."""
    if spec.zero_or_one:
        return [_boolean(token) if token.cell is UNREADABLE else token for token in tokens], []
    if spec.kind != "date" or spec.unit:
        return tokens, []
    read = [_day_number(token) if token.cell is UNREADABLE else token for token in tokens]
    changed = [new for new, old in zip(read, tokens, strict=True) if new is not old]
    if not changed:
        return tokens, []
    first = min(changed, key=lambda token: token.row)
    message = (
        f"In column {quote(spec.name)}, {quote(first.text)} at row {first.row} was read as "
        f"{show_value('date', first.cell.value)}, which is that day number in a spreadsheet. "
        "If that is wrong, write it as YYYY-MM-DD."
    )
    return read, [Notice(code="ambiguous_value", message=message)]


def _boolean(token: Token) -> Token:
    boolean = BOOLEANS.get(category_key(token.text))
    return token if boolean is None else token._replace(cell=Cell(float(boolean)))


def _day_number(token: Token) -> Token:
    if not DAY_NUMBER.fullmatch(text := normalize(token.text)):
        return token
    seconds = round((float(text.replace(",", ".")) - DAY_NUMBER_OF_1970) * SECONDS_A_DAY)
    return token._replace(cell=Cell(seconds / SECONDS_A_DAY))
