"""The preparation of a model trained on numbers alone: on X, or on a LIBSVM file."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, cast

import numpy as np
from scipy.sparse import csr_array

from svmd.app.data.columns.column import Column, ColumnSpec, NumberColumn
from svmd.app.data.features.encoding import Encoding, imputed_warning
from svmd.app.data.features.examples import Examples
from svmd.app.data.features.interface import Preparation, Prepared, Record
from svmd.app.data.features.libsvm import dense_rows, feature_list, select_features
from svmd.app.data.features.limits import check_cells
from svmd.app.data.features.numbers import NumericEncoder, Scale, number_block
from svmd.app.data.features.records import plain_numbers
from svmd.app.data.tables.table import SparseTable, Table
from svmd.app.db.bundles import Bundle
from svmd.app.errors import Notice, ProblemError
from svmd.app.phrases import Phrase
from svmd.solver.matrices import Floats, Indices, Matrix


@dataclass(frozen=True)
class MatrixPreparation(Preparation):
    numbers: NumericEncoder
    sparse: bool  # if so, each feature's name is its number in a LIBSVM file
    max_cells: int
    reads_booleans: ClassVar[bool] = False  # as 0 and 1, in a table or in records

    @classmethod
    def fit(
        cls, X: Matrix, names: list[str], scale: Scale, weights: Floats, max_cells: int
    ) -> "MatrixPreparation":
        check_cells(X.shape[0], X.size, max_cells)
        if isinstance(X, np.ndarray):
            return cls(NumericEncoder.fit(X, names, scale, weights), False, max_cells)
        return cls(NumericEncoder.fit_sparse(X, names, scale, weights), True, max_cells)

    @property
    def columns(self) -> list[str]:
        return self.numbers.names

    @cached_property
    def encoding(self) -> Encoding:  # type: ignore[override]
        return Encoding(self.numbers, [], [])

    @property
    def dense_width(self) -> int:
        return 0 if self.sparse else len(self.columns)

    def transform(self, examples: Examples) -> Matrix:
        if isinstance(examples.rows, np.ndarray):
            return self.numbers.apply(examples.rows, "X", examples.row_numbers)
        return self.numbers.apply_sparse(examples.rows)

    def from_matrix(self, X: Floats) -> Prepared:
        check_width(X, len(self.columns))
        check_cells(len(X), X.size, self.max_cells)
        return self._from_dense(X, "X")

    def from_records(self, records: list[Record]) -> Prepared:
        check_cells(len(records), len(records) * len(self.columns), self.max_cells)
        if (X := plain_numbers(records, self.columns)) is not None:
            return self._from_dense(X, None)
        from svmd.app.data.columns.new_rows import read_records  # loads Polars, which training does not need

        return self.from_columns(*read_records(records, self.column_specs))

    def from_table(self, table: Table | SparseTable) -> Prepared:
        from svmd.app.data.columns.new_rows import read_columns

        if isinstance(table, Table):
            check_cells(table.cells.height, table.cells.height * len(self.columns), self.max_cells)
            return self.from_columns(*read_columns(table, self.column_specs))
        if not self.sparse:
            return self._from_dense(dense_rows(table, len(self.columns), self.max_cells), None)
        X = select_features(table.X, self._file_numbers)
        check_cells(X.shape[0], X.nnz, self.max_cells)
        return self.numbers.apply_sparse(X), self._unknown(table.X, X) + self.numbers.out_of_range_sparse(X)

    def to_record(self, x: Floats) -> Record:
        return self.numbers.restore(x)

    def to_bundle(self) -> Bundle:
        facts = {"features": self.features, "scale": self.scale}
        return Bundle({"kind": "libsvm" if self.sparse else "matrix"} | facts, self.numbers.arrays())

    @classmethod
    def from_bundle(cls, bundle: Bundle, max_cells: int) -> "MatrixPreparation":
        return cls(NumericEncoder.from_bundle(bundle), bundle.facts["kind"] == "libsvm", max_cells)

    def _from_dense(self, X: Floats, field: str | None) -> Prepared:
        prepared, imputed, outliers = self.numbers.prepare(X, field)
        return csr_array(prepared) if self.sparse else prepared, imputed_warning(imputed) + outliers

    def from_columns(self, columns: list[Column], warnings: list[Notice]) -> Prepared:
        numbers = cast("list[NumberColumn]", columns)
        prepared, found = self._from_dense(number_block(numbers, len(numbers[0].values)), None)
        return prepared, warnings + found

    def _unknown(self, sent: csr_array, kept: csr_array) -> list[Notice]:
        if sent.nnz == kept.nnz:
            return []
        numbers = feature_list(np.setdiff1d(sent.indices, self._file_numbers))
        message = Phrase("Features that the training file lacked were ignored: {numbers}.", numbers=numbers)
        return [message.notice("unseen_features")]

    @cached_property
    def column_specs(self) -> list[ColumnSpec]:
        width, booleans = len(self.columns), self.reads_booleans
        return [
            ColumnSpec(name, "numeric", at, zero_or_one=booleans, table_width=width)
            for at, name in enumerate(self.columns)
        ]

    @cached_property
    def _file_numbers(self) -> Indices:
        return np.array(list(map(int, self.columns)))


def check_width(X: Floats, width: int) -> None:
    if X.shape[1] != width:
        raise ProblemError(
            "wrong_feature_count",
            f"The rows of X have {X.shape[1]} values, but the model takes {width} features. "
            "Send them in the order of the model's `features`.",
            field="X",
        )
