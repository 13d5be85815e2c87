"""Keeps the parsed columns of a large table in a temporary file, so that only those in use take memory."""

import os
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from svmd.app.data.columns.column import (
    Column,
    NumberColumn,
    Selection,
    StringColumn,
    VectorColumn,
    column_cells,
)

LARGE_CELLS = 1 << 24


def is_large(n_cells: int) -> bool:
    return n_cells >= LARGE_CELLS


def column_keeper(n_cells: int) -> Callable[[Column], Column]:
    """A function that moves a column to disk, if its table of `n_cells` is large. It is used as before."""
    return _Spill().keep if is_large(n_cells) else lambda column: column


class _Spill:
    """An unnamed file, closed when its last column is freed. Threads and forked processes may read it."""

    def __init__(self) -> None:
        self.file = TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, self.file.close)

    def keep(self, column: Column) -> Column:
        if isinstance(column, VectorColumn):  # folds share its array, so it is in memory only once
            return column
        cells = column_cells(column)
        stored = _Stored(self, self.file.seek(0, os.SEEK_END), len(cells), cells.dtype)
        try:
            cells.tofile(self.file)
        except OSError:  # the disk is full, but the memory may not be
            return column
        kind: Any = _SpilledNumbers if isinstance(column, NumberColumn) else _SpilledStrings
        spilled: Column = object.__new__(kind)
        vars(spilled).update({name: value for name, value in vars(column).items() if value is not cells})
        vars(spilled)["stored"] = stored
        return spilled


@dataclass(frozen=True)
class _Stored:
    spill: _Spill
    offset: int
    length: int
    dtype: np.dtype[Any]

    def read(self, rows: Selection = slice(None)) -> NDArray[Any]:
        if not isinstance(rows, slice) or rows.step is not None:
            return self.read()[rows]
        chosen = range(self.length)[rows]
        cells = np.empty(len(chosen), self.dtype)
        rest, position = cells.view(np.uint8).data, self.offset + chosen.start * cells.itemsize
        while rest:
            if not (count := os.preadv(self.spill.file.fileno(), [rest], position)):
                raise EOFError("A temporary file was cut short.")
            rest, position = rest[count:], position + count
        return cells


class _SpilledNumbers(NumberColumn):
    stored: _Stored

    @property
    def values(self) -> NDArray[Any]:
        return self.stored.read()

    def take(self, rows: Selection) -> NumberColumn:
        return NumberColumn(self.spec, self.stored.read(rows))

    def __reduce__(self) -> tuple[Any, ...]:
        return NumberColumn, (self.spec, self.values)


class _SpilledStrings(StringColumn):
    stored: _Stored

    @property
    def codes(self) -> NDArray[Any]:
        return self.stored.read()

    def take(self, rows: Selection) -> StringColumn:
        return StringColumn(self.spec, self.stored.read(rows), self.levels)

    def __reduce__(self) -> tuple[Any, ...]:
        return StringColumn, (self.spec, self.codes, self.levels)
