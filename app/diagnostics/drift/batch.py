"""New rows: their prepared features, and the gaps and strings that preparing them would hide."""

from dataclasses import dataclass

import numpy as np

from svmd.app.data.columns.column import StringColumn
from svmd.app.data.columns.new_rows import read_columns
from svmd.app.data.features.interface import Preparation
from svmd.app.data.features.profile import find_gaps
from svmd.app.data.tables.table import Table
from svmd.app.datasets.sources.rows import LabelledMatrix
from svmd.app.diagnostics.evaluation.rows import Rows
from svmd.app.errors import Notice
from svmd.solver.matrices import Mask, Matrix


@dataclass(frozen=True)
class Batch:
    X: Matrix
    gaps: dict[str, Mask]  # only for columns that have any
    strings: dict[str, StringColumn]  # categories and texts
    warnings: list[Notice]

    @classmethod
    def read(cls, rows: Rows, preparation: Preparation) -> "Batch":
        """The columns of a matrix are taken in order."""
        if isinstance(rows, LabelledMatrix):
            X, warnings = preparation.from_matrix(rows.X)
            missing, names = np.isnan(rows.X), preparation.encoding.numbers.columns
            return cls(
                X, {names[at]: missing[:, at] for at in np.flatnonzero(missing.any(axis=0))}, {}, warnings
            )
        if isinstance(rows, Table):
            columns, read = read_columns(rows, preparation.column_specs)
            X, warnings = preparation.from_columns(columns, read)
        else:
            columns, (X, warnings) = [], preparation.from_table(rows)
        strings = {column.spec.name: column for column in columns if isinstance(column, StringColumn)}
        warnings = [*rows.warnings, *(each for each in warnings if each not in rows.warnings)]
        return cls(X, find_gaps(columns), strings, warnings)

    @property
    def n_rows(self) -> int:
        return int(self.X.shape[0])

    def n_gaps(self, name: str) -> int:
        return int(np.count_nonzero(self.gaps[name])) if name in self.gaps else 0
