"""What training, prediction and diagnostics ask of a preparation."""

from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias

from svmd.app.db.bundles import Bundle
from svmd.app.errors import Notice
from svmd.solver.matrices import Floats, Indices, Matrix

if TYPE_CHECKING:
    from svmd.app.data.features.encoding import Encoding
    from svmd.app.data.features.examples import Examples
    from svmd.app.data.tables.table import SparseTable, Table

Scale: TypeAlias = Literal["standard", "minmax", "none"]
Record: TypeAlias = dict[str, Any]
Prepared: TypeAlias = tuple[Matrix, list[Notice]]


class Preparation(Protocol):
    """Turns the user's columns into the solver's features. Safe to share between threads."""

    @property
    def columns(self) -> list[str]:
        """What a new row must hold."""

    @property
    def features(self) -> list[str]:
        """The names of a prepared row's entries."""

    @property
    def sources(self) -> Indices:
        """For each feature, the position in `columns` of the column that it came from."""

    @property
    def shift(self) -> Floats:
        """For each feature, what was taken from it before it was divided."""

    @property
    def spread(self) -> Floats:
        """For each feature, what it was divided by."""

    @property
    def scale(self) -> Scale: ...

    @property
    def encoding(self) -> "Encoding":
        """Which features are numbers, indicators and words."""

    def transform(self, examples: "Examples") -> Matrix:
        """Rows of the source that it was fitted on, held-out ones included."""

    def training_warnings(self, examples: "Examples") -> list[Notice]:
        """What it decided for the user about the rows that it was fitted on."""

    def from_matrix(self, X: Floats) -> Prepared: ...

    def from_records(self, records: list[Record]) -> Prepared: ...

    def from_table(self, table: "Table | SparseTable") -> Prepared: ...

    def to_record(self, x: Floats) -> Record:
        """One dense prepared row in the user's units, as `from_records` takes it."""

    def to_bundle(self) -> Bundle: ...
