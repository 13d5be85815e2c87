"""The preparation of a model trained on named columns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np

from svmd.app.data.columns.column import Column, ColumnSpec
from svmd.app.data.features.date_parts import DatePartEncoder
from svmd.app.data.features.encoding import Encoding, imputed_warning, pooled_warning
from svmd.app.data.features.examples import Examples
from svmd.app.data.features.feature_options import used_options
from svmd.app.data.features.interface import Preparation, Prepared, Record
from svmd.app.data.features.libsvm import dense_rows
from svmd.app.data.features.limits import check_cells
from svmd.app.data.features.matrix import check_width
from svmd.app.data.features.numbers import ARRAYS, NumericEncoder, Scale, date_formatters, lay_out
from svmd.app.data.features.one_hot import OneHotEncoder
from svmd.app.data.features.records import PlainRecords
from svmd.app.data.features.stored import stored_facts, stored_fields
from svmd.app.data.features.tfidf import TfidfEncoder
from svmd.app.data.tables.table import SparseTable, Table
from svmd.app.db.bundles import Bundle
from svmd.app.errors import Notice, ProblemError, listing, quote
from svmd.solver.matrices import Floats, Matrix


@dataclass(frozen=True)
class TablePreparation(Preparation):
    specs: list[ColumnSpec]
    encoding: Encoding
    max_cells: int

    @classmethod
    def fit(cls, columns: list[Column], scale: Scale, weights: Floats, max_cells: int) -> "TablePreparation":
        check_cells(len(weights), len(weights) * sum(column.spec.width for column in columns), max_cells)
        encoding = Encoding.fit(columns, scale, weights)
        if not encoding.starts[-1]:
            detail = (
                "The columns give no features: their text holds no word. "
                "Name them in `categorical`, or add other columns."
            )
            raise ProblemError("invalid_data", detail)
        return cls([column.spec for column in columns], encoding, max_cells)

    @cached_property
    def columns(self) -> list[str]:
        return [spec.name for spec in self.specs]

    @property
    def column_specs(self) -> list[ColumnSpec]:
        return self.specs

    @property
    def parameters(self) -> dict[str, Any]:
        return super().parameters | used_options(self.specs)

    def transform(self, examples: Examples) -> Matrix:
        columns = cast("list[Column]", examples.rows)
        return self.encoding.encode_in_blocks(columns, self.max_cells, examples.row_numbers)

    def training_warnings(self, examples: Examples) -> list[Notice]:
        pools = [f"{len(p.rare)} in {quote(p.name)}" for p in self.encoding.indicators if p.rare]
        columns = cast("list[Column]", examples.rows)
        warnings = self.encoding.imputation_warnings(columns, len(examples.y)) + pooled_warning(pools)
        if flat := [quote(part.name) for part in self.encoding.date_parts if not part.levels]:
            message = f"date_parts added nothing for {listing(flat)}: no weekday, month or hour varies there."
            warnings.append(Notice(code="no_date_parts", message=message))
        return warnings

    def from_matrix(self, X: Floats) -> Prepared:
        self._check_all_numeric("X")
        check_width(X, self.encoding.starts[0])
        check_cells(len(X), X.size, self.max_cells)
        prepared, imputed, outliers = self.encoding.numbers.prepare(X)
        return prepared, imputed_warning(imputed) + outliers

    def from_records(self, records: list[Record]) -> Prepared:
        check_cells(len(records), len(records) * len(self.specs), self.max_cells)
        if prepared := self._plain_records.prepare(records):
            return prepared
        from svmd.app.data.columns.new_rows import read_records  # loads Polars, which training does not need

        return self.from_columns(*read_records(records, self.specs))

    def from_table(self, table: Table | SparseTable) -> Prepared:
        from svmd.app.data.columns.new_rows import read_columns

        if isinstance(table, Table):
            return self.from_columns(*read_columns(table, self.specs))
        self._check_all_numeric("file")
        return self.from_matrix(dense_rows(table, self.encoding.starts[0], self.max_cells))

    def to_record(self, x: Floats) -> Record:
        numbers, *rest = np.split(x, self.encoding.starts[:-1] or [len(x)])
        record = self.encoding.numbers.restore(numbers)
        for part, own in zip(self.encoding.parts, rest, strict=False):
            if not isinstance(part, DatePartEncoder):  # the date is restored from its number
                record[part.name] = part.restore(own)
        return {name: record[name] for name in self.columns}

    def to_bundle(self) -> Bundle:
        encoding = self.encoding
        facts = {
            "kind": "table",
            "scale": self.scale,
            "readings": list(map(stored_fields, self.specs)),
            "indicators": list(map(stored_fields, encoding.indicators)),
            "vocabularies": {part.name: part.vocabulary for part in encoding.words},
            "date_parts": {part.name: part.levels for part in encoding.date_parts},
        }
        idf = {f"idf{at}": part.idf for at, part in enumerate(encoding.words)}
        return Bundle(stored_facts(facts), encoding.numbers.arrays() | idf)

    @classmethod
    def from_bundle(cls, bundle: Bundle, max_cells: int) -> "TablePreparation":
        facts, arrays = bundle.facts, bundle.arrays
        specs = [ColumnSpec(**spec) for spec in facts["readings"]]
        names, vectors = lay_out(specs)
        numbers = NumericEncoder(
            names=names,
            vectors=vectors,
            scale=facts["scale"],
            dates=date_formatters(specs),
            **{name: arrays[name] for name in ARRAYS},
        )
        indicators = [OneHotEncoder(**part) for part in facts["indicators"]]
        words = [
            TfidfEncoder.of(spec, facts["vocabularies"][spec.name], arrays[f"idf{at}"])
            for at, spec in enumerate(spec for spec in specs if spec.kind == "text")
        ]
        date_parts = [DatePartEncoder(name, levels) for name, levels in facts.get("date_parts", {}).items()]
        return cls(specs, Encoding(numbers, indicators, words, date_parts), max_cells)

    def from_columns(self, columns: list[Column], warnings: list[Notice]) -> Prepared:
        X, found = self.encoding.encode(columns, self.max_cells)
        return X, warnings + found

    @cached_property
    def _plain_records(self) -> PlainRecords:
        return PlainRecords(self.encoding, self.max_cells)

    @cached_property
    def _first_not_numeric(self) -> ColumnSpec | None:
        return next((spec for spec in self.specs if spec.kind not in ("numeric", "vector")), None)

    def _check_all_numeric(self, field: str) -> None:
        if spec := self._first_not_numeric:
            raise ProblemError(
                "records_required",
                f"This model's column {quote(spec.name)} is of kind {spec.kind}, so rows of bare "
                "numbers cannot stand for its columns. Send `records`, or a file with those columns.",
                field=field,
            )
