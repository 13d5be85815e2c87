"""The preparation of a model trained on named columns."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, cast

import numpy as np

from svmd.app.data.columns.column import Column, Reading
from svmd.app.data.features import notices
from svmd.app.data.features.dates import date_writers
from svmd.app.data.features.encoding import Encoding
from svmd.app.data.features.examples import Examples
from svmd.app.data.features.indicators import Indicators
from svmd.app.data.features.interface import Prepared, Record, Scale
from svmd.app.data.features.libsvm import dense_rows
from svmd.app.data.features.limits import check_cells
from svmd.app.data.features.matrix import check_width
from svmd.app.data.features.numbers import ARRAYS, Numbers
from svmd.app.data.features.records import PlainRecords
from svmd.app.data.features.words import Words
from svmd.app.db.bundles import Bundle
from svmd.app.errors import Notice, ProblemError, quote
from svmd.solver.matrices import Floats, Indices, Matrix

if TYPE_CHECKING:
    from svmd.app.data.tables.table import SparseTable, Table


@dataclass(frozen=True)
class TablePreparation:
    readings: list[Reading]
    encoding: Encoding
    max_cells: int

    @classmethod
    def fit(cls, columns: list[Column], scale: Scale, weights: Floats, max_cells: int) -> "TablePreparation":
        check_cells(len(weights), len(weights) * len(columns), max_cells)
        encoding = Encoding.fit(columns, scale, weights)
        if not encoding.starts[-1]:
            detail = (
                "The columns give no features: their text holds no word. "
                "Name them in `categorical`, or add other columns."
            )
            raise ProblemError("invalid_data", detail)
        return cls([column.reading for column in columns], encoding, max_cells)

    @cached_property
    def columns(self) -> list[str]:
        return [reading.name for reading in self.readings]

    @cached_property
    def features(self) -> list[str]:
        return self.encoding.numbers.names + [name for part in self._wide_parts for name in part.features]

    @cached_property
    def sources(self) -> Indices:
        positions = {name: position for position, name in enumerate(self.columns)}
        numbers = self.encoding.numbers.names
        names = numbers + [part.name for part in self._wide_parts]
        widths = [1] * len(numbers) + np.diff(self.encoding.starts).tolist()
        return np.repeat([positions[name] for name in names], widths)

    @cached_property
    def shift(self) -> Floats:
        starts = self.encoding.starts
        return np.concatenate([self.encoding.numbers.shift, np.zeros(starts[-1] - starts[0])])

    @cached_property
    def spread(self) -> Floats:
        starts = self.encoding.starts
        return np.concatenate([self.encoding.numbers.spread, np.ones(starts[-1] - starts[0])])

    @property
    def scale(self) -> Scale:
        return self.encoding.numbers.scale

    def transform(self, examples: Examples) -> Matrix:
        columns = cast("list[Column]", examples.rows)
        return self.encoding.encode(columns, self.max_cells, examples.row_numbers)[0]

    def training_warnings(self, examples: Examples) -> list[Notice]:
        pools = [f"{len(p.rare)} in {quote(p.name)}" for p in self.encoding.indicators if p.rare]
        return self.encoding.gap_warnings(cast("list[Column]", examples.rows)) + notices.pooled(pools)

    def from_matrix(self, X: Floats) -> Prepared:
        self._check_all_numeric("X")
        check_width(X, len(self.readings))
        check_cells(len(X), X.size, self.max_cells)
        prepared, gaps, far = self.encoding.numbers.prepare(X)
        return prepared, notices.imputed(gaps) + far

    def from_records(self, records: list[Record]) -> Prepared:
        check_cells(len(records), len(records) * len(self.readings), self.max_cells)
        if prepared := self._plain_records.prepare(records):
            return prepared
        from svmd.app.data.columns.matching import read_records  # pool processes load no data frame library

        return self._encode(*read_records(records, self.readings))

    def from_table(self, table: "Table | SparseTable") -> Prepared:
        from svmd.app.data.columns.matching import read_columns
        from svmd.app.data.tables.table import Table

        if isinstance(table, Table):
            return self._encode(*read_columns(table, self.readings))
        self._check_all_numeric("file")
        return self.from_matrix(dense_rows(table.X, len(self.readings), self.max_cells))

    def to_record(self, x: Floats) -> Record:
        numbers, *rest = np.split(x, self.encoding.starts[:-1] or [len(x)])
        record = self.encoding.numbers.restore(numbers)
        record |= {part.name: part.restore(own) for part, own in zip(self._wide_parts, rest, strict=False)}
        return {name: record[name] for name in self.columns}

    def to_bundle(self) -> Bundle:
        encoding = self.encoding
        facts = {
            "kind": "table",
            "scale": self.scale,
            "readings": list(map(asdict, self.readings)),
            "indicators": list(map(asdict, encoding.indicators)),
            "vocabularies": {part.name: part.vocabulary for part in encoding.words},
        }
        idf = {f"idf{at}": part.idf for at, part in enumerate(encoding.words)}
        return Bundle(facts, encoding.numbers.arrays() | idf)

    @classmethod
    def from_bundle(cls, bundle: Bundle, max_cells: int) -> "TablePreparation":
        facts, arrays = bundle.facts, bundle.arrays
        readings = [Reading(**reading) for reading in facts["readings"]]
        numbers = Numbers(
            names=[reading.name for reading in readings if reading.kind in ("numeric", "date")],
            scale=facts["scale"],
            dates=date_writers(readings),
            **{name: arrays[name] for name in ARRAYS},
        )
        indicators = [Indicators(**part) for part in facts["indicators"]]
        words = [
            Words(name, vocabulary, arrays[f"idf{at}"])
            for at, (name, vocabulary) in enumerate(facts["vocabularies"].items())
        ]
        return cls(readings, Encoding(numbers, indicators, words), max_cells)

    @property
    def _wide_parts(self) -> list[Indicators | Words]:
        return [*self.encoding.indicators, *self.encoding.words]

    def _encode(self, columns: list[Column], warnings: list[Notice]) -> Prepared:
        X, found = self.encoding.encode(columns, self.max_cells)
        return X, warnings + found

    @cached_property
    def _plain_records(self) -> PlainRecords:
        return PlainRecords(self.encoding, self.max_cells)

    @cached_property
    def _first_not_numeric(self) -> Reading | None:
        return next((reading for reading in self.readings if reading.kind != "numeric"), None)

    def _check_all_numeric(self, field: str) -> None:
        if reading := self._first_not_numeric:
            raise ProblemError(
                "records_required",
                f"This model's column {quote(reading.name)} is of kind {reading.kind}, so rows of bare "
                "numbers cannot stand for its columns. Send `records`, or a file with those columns.",
                field=field,
            )
