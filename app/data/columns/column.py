"""Parsed columns. They are plain NumPy arrays, so that training processes need no Polars."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from svmd.solver.matrices import Floats, Indices

UsedKind: TypeAlias = Literal["numeric", "categorical", "date", "text"]
Kind: TypeAlias = Literal[UsedKind, "identifier", "constant"]
Selection: TypeAlias = Indices | slice  # of rows


@dataclass(frozen=True)
class ColumnSpec:
    """How a column was parsed in training, so that new rows are parsed alike. Its fields are stored keys."""

    name: str
    kind: UsedKind
    position: int  # in the training table, for files without a header
    decimal: str | None = None  # the locale for a new value that is ambiguous by itself
    date_order: str | None = None
    unit: str = ""  # written beside the numbers: "$", "%", "kg"
    zero_or_one: bool = False  # it held only 0 and 1, so booleans are coerced to them
    na_is_category: bool = False  # "NA" is a value, as among country codes
    table_width: int | None = None  # of the training table, for files without a header
    target_position: int | None = None  # likewise


@dataclass(frozen=True)
class NumberColumn:
    """A numeric column, or a date column as days since 1970."""

    spec: ColumnSpec
    values: Floats  # NaN where missing

    def take(self, rows: Selection) -> "NumberColumn":
        return NumberColumn(self.spec, self.values[rows])


@dataclass(frozen=True)
class StringColumn:
    """A categorical or text column. Spellings of one category share a code."""

    spec: ColumnSpec
    codes: Indices  # positions in `levels`; −1 where missing
    levels: list[str]  # as the user wrote them

    def take(self, rows: Selection) -> "StringColumn":
        return StringColumn(self.spec, self.codes[rows], self.levels)


Column: TypeAlias = NumberColumn | StringColumn


def column_cells(column: Column) -> Floats | Indices:
    return column.values if isinstance(column, NumberColumn) else column.codes
