"""Recognises and parses a vector column: lists of numbers, all of one length. Tables and records share it."""

import math
from array import array
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from svmd.app.data.columns.cells import cell_text
from svmd.app.data.columns.column import ColumnSpec, VectorColumn
from svmd.app.data.columns.lists import ENDS, Fault, read_list
from svmd.app.data.columns.parse import unreadable_error, unreadable_warning
from svmd.app.errors import Notice, ProblemError, counted, quote
from svmd.solver.matrices import Floats, Indices

MIN_USUAL_SHARE = 0.8  # lists of whole numbers with fewer of one length are sets of codes, not vectors
MAX_RANGES = 20


@dataclass(frozen=True)
class ParsedVectors:
    column: VectorColumn  # it has no vectors if there is an `error`
    n_missing: int
    n_unreadable: int
    error: ProblemError | None  # for the caller to raise if it uses the column
    warnings: list[Notice]
    are_sets: bool = False  # whole numbers, in lists of many lengths
    first_unreadable: int = 0


def look_like_vectors(sample: list[str]) -> bool:
    """Whether most cells that are present are lists of numbers."""
    if not any(text.rstrip().endswith((*ENDS, "...")) for text in sample):
        return False
    cells = [cell for cell in map(read_list, sample) if cell != []]
    if 2 * cells.count(Fault.UNREADABLE) >= len(cells):
        return False
    if Fault.SHORTENED in cells:
        return True
    lists = [cell for cell in cells if isinstance(cell, list)]
    are_codes = all(len(numbers) == 1 and numbers[0] % 1 == 0 for numbers in lists)  # [1] is a footnote
    return not (are_codes or are_ranges(lists))


def are_ranges(lists: list[list[float]]) -> bool:
    """Whether they are a few repeated bands that do not overlap, as [18,25] and [26,35] are."""
    if any(len(numbers) != 2 for numbers in lists):
        return False
    bands = sorted(Counter(map(tuple, lists)))
    return (
        2 <= len(bands) <= min(MAX_RANGES, len(lists) / 2)
        and all(low < high for low, high in bands)
        and all(first[1] <= second[0] for first, second in pairwise(bands))
    )


def parse_vectors(
    cells: Iterable[Any], spec: ColumnSpec, cell_at: Callable[[int], object], field: str | None = None
) -> ParsedVectors:
    """In training `spec` has no length yet, and takes the commonest. `field` is where new rows came from."""
    numbers, lengths = _read_all(cells)
    is_list = lengths > 0
    usual = spec.length or int(np.bincount(lengths[is_list], minlength=1).argmax())
    error, are_sets = None, False
    if (shortened := lengths == Fault.SHORTENED.value).any():
        error = _shortened(spec, int(shortened.argmax()), cell_at, field)
    elif (odd := is_list & (lengths != usual)).any():
        error = _unequal(spec, lengths, int(odd.argmax()), usual, field)
        varied = usual == 1 or odd.sum() > (1 - MIN_USUAL_SHARE) * is_list.sum()
        are_sets = bool(varied and (numbers == np.rint(numbers)).all())
    spec = replace(spec, length=usual)
    if error:
        column = VectorColumn(spec, np.full(len(lengths), -1), np.full((1, usual), np.nan))
        return ParsedVectors(column, int((~is_list & ~shortened).sum()), 0, error, [], are_sets)

    vectors = np.vstack([numbers.reshape(int(is_list.sum()), usual), np.full(usual, np.nan)])
    codes = np.where(is_list, is_list.cumsum() - 1, -1)
    is_unreadable = (lengths == Fault.UNREADABLE.value) | np.isinf(vectors).any(axis=1)[codes]
    codes[is_unreadable | np.isnan(vectors).all(axis=1)[codes]] = -1
    n_missing, n_unreadable, warnings = int((codes < 0).sum()), int(is_unreadable.sum()), []
    row = 0
    if n_unreadable:
        row = int(is_unreadable.argmax())
        warnings = [unreadable_warning(spec, row, cell_at(row), n_unreadable)]
        if n_unreadable > len(codes) - n_missing:
            error = unreadable_error(spec, row, cell_at(row), field)
    column = VectorColumn(spec, codes, vectors)
    return ParsedVectors(column, n_missing, n_unreadable, error, warnings, first_unreadable=row)


def _read_all(cells: Iterable[Any]) -> tuple[Floats, Indices]:
    """The numbers end to end, and for each cell their count or the value of its `Fault`."""
    numbers, lengths = array("d"), array("q")
    for cell in cells:
        found = read_list(cell)
        if isinstance(found, Fault):
            lengths.append(found.value)
            continue
        try:
            numbers.fromlist(found)
        except OverflowError:  # JSON allows an integer that no float can hold
            numbers.fromlist([math.inf] * len(found))
        lengths.append(len(found))
    return np.asarray(numbers), np.asarray(lengths)


def _cell(spec: ColumnSpec, row: int, cell_at: Callable[[int], object]) -> str:
    return f"In column {quote(spec.name)}, {quote(cell_text(cell_at(row)))} at row {row}"


def _shortened(
    spec: ColumnSpec, row: int, cell_at: Callable[[int], object], field: str | None
) -> ProblemError:
    detail = (
        f"{_cell(spec, row, cell_at)} is truncated: '...' stands for numbers that were not saved, as when "
        "NumPy prints a long array. Convert each array with .tolist() before saving, or save as Parquet."
    )
    remedy = "" if spec.length else " To train without the column, list it under ignore."
    return ProblemError("invalid_value", detail + remedy, field=field, row=row)


def _unequal(spec: ColumnSpec, lengths: Indices, row: int, usual: int, field: str | None) -> ProblemError:
    found = f"In column {quote(spec.name)}, the list at row {row} has {counted(int(lengths[row]), 'number')}"
    if spec.length:
        detail = f"{found}, but the model was trained on lists of length {usual:,}. Send that many, or null."
    else:
        detail = (
            f"{found}, but the one at row {(lengths == usual).argmax()} has {usual:,}. To train on them as "
            "vectors, give every list the same length. Otherwise list the column under ignore or text."
        )
    return ProblemError("ragged_rows", detail, field=field, row=row)
