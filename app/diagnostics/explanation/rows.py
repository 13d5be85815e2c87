"""A row as the user sent it, which can be changed and prepared again."""

from dataclasses import dataclass

import numpy as np

from svmd.app.data.columns.lookup import match_names
from svmd.app.data.features.interface import Preparation, Record
from svmd.app.diagnostics.explanation.schemas import Change
from svmd.app.errors import ProblemError
from svmd.solver.matrices import Floats, Matrix, dense


@dataclass(frozen=True)
class SentRow:
    record: Record
    keys: dict[str, str]  # how the record spells each of the model's columns
    is_bare: bool  # it came in X

    @classmethod
    def of(cls, row: list[float] | Record, columns: list[str]) -> "SentRow":
        if isinstance(row, list):
            # An imported model takes a wider row, if the rest has no effect.
            return cls(dict(zip(columns, row, strict=False)), {name: name for name in columns}, True)
        keys = {name: key or name for name, key in zip(columns, match_names(columns, row), strict=True)}
        return cls(dict.fromkeys(keys.values()) | row, keys, False)

    @property
    def cells(self) -> Record:
        return {name: self.record[key] for name, key in self.keys.items()}

    def changed(self, changes: list[Change]) -> "SentRow":
        cells = {self.keys[change.column]: change.after for change in changes}
        return SentRow(self.record | cells, self.keys, self.is_bare)

    def prepare(self, preparation: Preparation) -> Matrix:
        if self.is_bare:
            return preparation.from_matrix(np.array([list(self.record.values())], np.float64))[0]
        return preparation.from_records([self.record])[0]

    def standing_alone(self, preparation: Preparation, x: Floats) -> "SentRow":
        """A cell may be read otherwise, or refused, without the other rows. Then numbers go as read."""
        try:
            if self.is_bare or np.array_equal(dense(self.prepare(preparation))[0], x):
                return self
        except ProblemError:
            pass
        numbers = preparation.encoding.numbers
        read = numbers.restore(x[: len(numbers.names)])
        cells = {self.keys[name]: value for name, value in read.items()}
        return SentRow(self.record | cells, self.keys, self.is_bare)
