"""The output of a reader: a file's cells, before their kinds are inferred."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias, TypeVar

from scipy.sparse import csr_array

from svmd.app.data.tables.labels import Label
from svmd.app.errors import Notice

if TYPE_CHECKING:
    import polars as pl

Format: TypeAlias = Literal["csv", "xlsx", "parquet", "jsonl", "arff", "libsvm"]
DecimalMark: TypeAlias = Literal[".", ","]
DateOrder: TypeAlias = Literal["dmy", "mdy", "ymd"]
# "numeric" is a quantity. "number" says only how the cells are stored, so they may still be codes.
DeclaredType: TypeAlias = Literal["numeric", "number", "date", "string"]
DeclaredRole: TypeAlias = Literal["ignore", "weight_column"]  # named as the option that does the same

LABEL_COLUMN = "label"  # what a LIBSVM file's labels are called where a column is named
MAX_HEADER_ROWS = 4  # under the row of names, at most this many rows are taken for more of the header


@dataclass(frozen=True)
class FileOptions:
    """The user's options for reading a file. None means that the option is inferred."""

    format: Format | None = None
    delimiter: str | None = None
    encoding: str | None = None
    decimal: DecimalMark | None = None
    header: bool | None = None
    sheet: str | None = None
    date_order: DateOrder | None = None
    skip_rows: int | None = None
    keep_case: bool | None = None


class Reading(NamedTuple):
    """How a column of numbers or dates is written."""

    locale: str | None
    unit: str


@dataclass(frozen=True)
class Table:
    """One row of `cells` for each data row, in the order sent, under distinct column names.

    A column is String, Int64, Float64, Boolean, Date or Datetime. In a text format every column is String,
    as written but for its quoting, and an empty cell is null.
    """

    cells: "pl.DataFrame"
    typed: bool  # whether the format tells 1 from "1"
    has_header: bool = True  # if not, the names are column_1, column_2, …
    n_unnamed: int = 0  # the first columns, if the header has no name for them
    delimiter: str | None = None  # a hint to the decimal mark
    decimal: DecimalMark | None = None  # set only if the user or the format gave it
    date_order: DateOrder | None = None  # likewise
    keep_case: bool | None = None  # the user's option
    # A typed column that mixes numbers and text is String. This holds its numbers, with null in other rows.
    numbers: "dict[str, pl.Series]" = field(default_factory=dict)
    declared_categories: Collection[str] = frozenset()  # columns that the format itself calls nominal
    declared_types: dict[str, DeclaredType] = field(default_factory=dict)  # the types that it declares
    declared_roles: dict[str, DeclaredRole] = field(default_factory=dict)  # from an Orange header's flags
    date_patterns: dict[str, str] = field(default_factory=dict)  # declared, in Java's notation
    time_zones: dict[str, str] = field(default_factory=dict)  # of Datetime columns, whose cells are in UTC
    weights: "pl.Series | None" = None  # of the rows, if the format gives them
    label_column: str | None = None  # the column that was made of the `y` beside an `X`
    warnings: list[Notice] = field(default_factory=list)
    readings: dict[str, Reading] | None = None  # set in a batch of a file: what `survey` chose for the file

    def slice(self, offset: int, length: int | None = None) -> "Table":
        return replace(
            self,
            cells=self.cells.slice(offset, length),
            numbers={name: column.slice(offset, length) for name, column in self.numbers.items()},
            weights=None if self.weights is None else self.weights.slice(offset, length),
        )

    @property
    def n_rows(self) -> int:
        return self.cells.height

    @property
    def n_cells(self) -> int:
        return self.cells.height * self.cells.width


@dataclass(frozen=True)
class SparseTable:
    """A LIBSVM file. Column j is the feature that the file numbers j, so any two files line up."""

    X: csr_array
    labels: list[Label] | None
    warnings: list[Notice] = field(default_factory=list)
    from_zero: bool = False  # set in a batch of a file: whether the file has a feature 0

    def slice(self, offset: int, length: int | None = None) -> "SparseTable":
        rows = slice(offset, None if length is None else offset + length)
        return replace(self, X=self.X[rows], labels=self.labels and self.labels[rows])

    @property
    def n_rows(self) -> int:
        return int(self.X.shape[0])

    @property
    def n_cells(self) -> int:
        return int(self.X.nnz)


AnyTable = TypeVar("AnyTable", bound=Table | SparseTable)


def with_first_rows(tables: Iterable[AnyTable]) -> Iterator[tuple[int, AnyTable]]:
    """Yields the number of each batch's first row in the file, and the batch."""
    first_row = 0
    for table in tables:
        yield first_row, table
        first_row += table.n_rows
