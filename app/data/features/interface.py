"""The base class of preparations, through which training, prediction and diagnostics use them."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from svmd.app.data.columns.column import Column, ColumnSpec
from svmd.app.data.features.encoding import Encoding
from svmd.app.data.features.examples import Examples
from svmd.app.data.features.numbers import Scale
from svmd.app.data.tables.table import SparseTable, Table
from svmd.app.db.bundles import Bundle
from svmd.app.errors import Notice
from svmd.solver.matrices import Floats, Indices, Matrix

Record: TypeAlias = dict[str, Any]
Prepared: TypeAlias = tuple[Matrix, list[Notice]]


class Preparation(ABC):
    """Turns the user's columns into the solver's features. Safe to share between threads."""

    encoding: Encoding

    @property
    @abstractmethod
    def columns(self) -> list[str]:
        """The names of the columns that a new row must have."""

    @property
    @abstractmethod
    def column_specs(self) -> list[ColumnSpec]:
        """How each of `columns` is parsed."""

    @property
    def dense_width(self) -> int:
        """How many values of each prepared row are allocated densely, even if they are zero."""
        return self.encoding.starts[0 if self.encoding.sparse else -1]

    @property
    def text_column(self) -> str | None:
        """The name of the only column, if that is text."""
        return self.columns[0] if len(self.columns) == 1 and self.encoding.words else None

    @cached_property
    def features(self) -> list[str]:
        return self.encoding.numbers.names + [name for part in self.encoding.parts for name in part.features]

    @cached_property
    def sources(self) -> Indices:
        """For each feature, the position in `columns` of the column that it came from."""
        positions = {name: position for position, name in enumerate(self.columns)}
        numbers = self.encoding.numbers.columns
        names = numbers + [part.name for part in self.encoding.parts]
        widths = [1] * len(numbers) + np.diff(self.encoding.starts).tolist()
        return np.repeat([positions[name] for name in names], widths)

    @cached_property
    def shift(self) -> Floats:
        """A feature is (x − shift) / spread."""
        starts = self.encoding.starts
        return np.concatenate([self.encoding.numbers.shift, np.zeros(starts[-1] - starts[0])])

    @cached_property
    def spread(self) -> Floats:
        starts = self.encoding.starts
        return np.concatenate([self.encoding.numbers.spread, np.ones(starts[-1] - starts[0])])

    @property
    def scale(self) -> Scale:
        return self.encoding.numbers.scale

    @property
    def parameters(self) -> dict[str, Any]:
        """Its share of the model's parameters."""
        return {"scale": self.scale}

    def training_warnings(self, examples: Examples) -> list[Notice]:
        return []

    @abstractmethod
    def transform(self, examples: Examples) -> Matrix:
        """Prepares rows of the source that it was fitted on, including held-out rows."""

    @abstractmethod
    def from_matrix(self, X: Floats) -> Prepared: ...

    @abstractmethod
    def from_records(self, records: list[Record]) -> Prepared: ...

    @abstractmethod
    def from_table(self, table: Table | SparseTable) -> Prepared: ...

    @abstractmethod
    def from_columns(self, columns: list[Column], warnings: list[Notice]) -> Prepared:
        """Prepares columns that were parsed by `column_specs`, with the warnings of parsing them."""

    @abstractmethod
    def to_record(self, x: Floats) -> Record:
        """Converts one dense prepared row back to the user's units, as `from_records` takes it."""

    @abstractmethod
    def to_bundle(self) -> Bundle: ...
