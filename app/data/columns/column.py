"""Parsed columns. They are plain NumPy arrays, so that training processes need no Polars."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from svmd.solver.matrices import Floats, Indices

UsedKind: TypeAlias = Literal["numeric", "categorical", "date", "text", "vector"]
Kind: TypeAlias = Literal[UsedKind, "identifier", "constant"]
# Which categories are told apart by their spelling: "some" means those that would otherwise share a key.
Exactness: TypeAlias = Literal["none", "some", "all"]
Analyzer: TypeAlias = Literal["word", "char"]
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
    exact: Exactness = "none"
    date_pattern: str | None = None  # the declared one, if the dates cannot be read without it
    order_declared: bool = False  # the training file declared a `date_order` of dmy or mdy
    length: int | None = None  # of a vector column's lists
    analyzer: Analyzer = "word"  # of text: its terms are runs of 1 to `ngrams` words or characters
    ngrams: int = 1
    date_parts: bool = False  # a date gives its weekday, month and hour too, and so is read as local time

    @property
    def width(self) -> int:
        """How many values one of its cells holds."""
        return self.length or 1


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


@dataclass(frozen=True)
class VectorColumn:
    """Lists of numbers. Rows hold indices into `vectors`, so that taking a fold copies no vector."""

    spec: ColumnSpec
    codes: Indices  # rows of `vectors`; −1 where missing
    vectors: Floats  # the last is all NaN, for the missing code

    @property
    def values(self) -> Floats:
        """A new array, of shape (rows, length)."""
        return self.vectors[self.codes]

    def take(self, rows: Selection) -> "VectorColumn":
        return VectorColumn(self.spec, self.codes[rows], self.vectors)


Column: TypeAlias = NumberColumn | StringColumn | VectorColumn


def column_cells(column: Column) -> Floats | Indices:
    return column.values if isinstance(column, NumberColumn) else column.codes
