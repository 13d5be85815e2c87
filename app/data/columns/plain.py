"""Finds the plain columns of a table and casts them, many at a time, so that a wide table is read quickly.

A plain column has at least one number, and only bare numbers and missing values. This is only a fast path:
its kind and locale are chosen by the same rules as those of any other column.
"""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
import polars as pl

from svmd.app.data.columns.missing import MISSING_AMONG_NUMBERS
from svmd.app.data.columns.vectorized import MAY_BE_THOUSANDS, to_floats, to_mask
from svmd.app.data.tables.stacking import stack, stackable
from svmd.solver.matrices import Floats, Mask

MAX_ROWS = 10_000  # stacking longer columns saves no time
BARE_NUMBER = r"^[-+]?[0-9]{1,40}(?:[.,][0-9]{1,40})?(?:[eE][-+]?[0-9]{1,3})?$"
MARKERS = [
    "NaN",
    *(case(marker) for marker in MISSING_AMONG_NUMBERS for case in (str.lower, str.upper, str.title)),
]
# Every bare number with a decimal mark is valid in the same locales as one of these.
CLEAR, AMBIGUOUS = ("0.5", "0,5"), ("1.234", "1,234")


class PlainColumn(NamedTuple):
    values: Floats  # NaN where missing. Each mark is read as a decimal mark
    forms: tuple[str, ...]  # the examples in CLEAR and AMBIGUOUS that are written like some of its cells
    zero_or_one: bool
    is_whole: bool
    n_missing: int
    n_distinct: int


class PlainColumns:
    """Casts a batch of columns when one of them is first asked for."""

    def __init__(self, columns: Sequence[pl.Series], true_numbers: Mapping[int, pl.Series]) -> None:
        self._columns, self._true_numbers = columns, true_numbers
        self._found: dict[int, PlainColumn | None] = {}
        self._batches = {
            position: batch
            for batch in stackable(columns)
            if (first := columns[batch[0]]).dtype in (pl.String, pl.Int64, pl.Float64)
            and 0 < len(first) <= MAX_ROWS
            for position in batch
        }

    def get(self, position: int) -> PlainColumn | None:
        if position not in self._found and (batch := self._batches.get(position)):
            mixed = [each for each in batch if each in self._true_numbers]
            for positions in (mixed, [each for each in batch if each not in self._true_numbers]):
                if positions:
                    self._found.update(zip(positions, self._cast(positions), strict=True))
        return self._found.get(position)

    def _cast(self, positions: list[int]) -> list[PlainColumn | None]:
        cells = stack([self._columns[position] for position in positions])
        is_missing = cells.is_null()
        has_form = np.zeros((len(CLEAR + AMBIGUOUS), len(cells)), bool)
        if cells.dtype != pl.String:
            values = to_floats(cells)
        else:
            is_missing |= cells.is_in(MARKERS)
            if positions[0] in self._true_numbers:
                values = to_floats(stack([self._true_numbers[position] for position in positions]))
            else:
                values, has_form = _cast_texts(cells)

        shape = (len(positions), -1)
        values = values.reshape(shape)
        is_number = np.isfinite(values) & ~_may_be_date(values)
        is_known = is_number | to_mask(is_missing).reshape(shape)
        is_plain = np.asarray(is_known.all(axis=1) & is_number.any(axis=1))
        forms = np.asarray(has_form.reshape(len(has_form), *shape).any(axis=2)).T
        # 1.000 may be a thousand, so it does not count as 1.
        zero_or_one = ((values == 0) | (values == 1) | ~is_number).all(axis=1)
        zero_or_one &= ~forms[:, len(CLEAR) :].any(axis=1)
        is_whole = ((values == np.rint(values)) | ~is_number).all(axis=1)
        ordered = np.sort(values, axis=1)
        n_distinct = 1 + (ordered[:, 1:] > ordered[:, :-1]).sum(axis=1)
        facts = (each.tolist() for each in (zero_or_one, is_whole, (~is_number).sum(axis=1), n_distinct))
        named = (tuple(compress(CLEAR + AMBIGUOUS, has)) for has in forms.tolist())
        columns = map(PlainColumn, values, named, *facts)
        return [column if plain else None for column, plain in zip(columns, is_plain.tolist(), strict=True)]


def _cast_texts(cells: pl.Series) -> tuple[Floats, Mask]:
    """Each cell's value, NaN unless it is a bare number; and for each form, the cells that have it."""
    cells = cells.str.strip_chars(" ")
    values = to_floats(cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False))
    is_bare = to_mask(cells.str.contains(BARE_NUMBER))
    values[~is_bare] = np.nan
    marked = np.array([to_mask(cells.str.contains(mark, literal=True)) for mark in ".,"]) & is_bare
    ambiguous = to_mask(cells.str.contains(MAY_BE_THOUSANDS))
    return values, np.concatenate([marked & ~ambiguous, marked & ambiguous])


def _may_be_date(values: Floats) -> Mask:
    """Such as 20240131 or 20240131143000."""
    in_range = ((values >= 19e6) & (values < 21e6)) | ((values >= 19e12) & (values < 21e12))
    may_be: Mask = in_range & (values == np.rint(values))
    return may_be
