"""Labelled rows before preprocessing. A job stores them, and cross-validation splits them."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from svmd.app.data.columns.column import Column, ColumnSpec, NumberColumn, StringColumn, VectorColumn
from svmd.app.data.columns.schemas import ColumnDecision
from svmd.app.data.columns.spill import column_keeper
from svmd.app.data.features.fold_keys import FoldKeys
from svmd.app.data.tables.labels import Label
from svmd.app.data.tables.matrix import name_features
from svmd.app.db.bundles import Bundle
from svmd.app.errors import Notice
from svmd.solver.matrices import Floats, Indices, Matrix

FACTS = ("features", "classes", "target")
PER_ROW = ("y", "sample_weights", "row_numbers")


@dataclass(frozen=True)
class Examples:
    rows: Matrix | list[Column]
    features: list[str]  # the input columns; those of sparse rows are named by their LIBSVM numbers
    classes: list[Label]  # empty unless the target is classes
    y: NDArray[Any]  # positions in `classes`; or the numbers to predict; or zeros, if there is no target
    sample_weights: Floats
    row_numbers: Indices  # positions among the rows as sent
    target: str | None = None
    decisions: list[ColumnDecision] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)
    fold_keys: FoldKeys | None = None  # without them, folds are shuffled
    spare: list[Column] = field(default_factory=list)  # not features, but they might be groups or times
    positive: int = 1  # of two classes, the one that F1, precision and recall are about
    origin: Bundle | None = None  # if given, it is stored in place of the rows. See origin.py

    @property
    def strata(self) -> Indices:
        """The sets of rows that folds and subsamples keep in proportion: the classes, or all rows as one."""
        return self.y if self.classes else np.zeros(len(self.y), np.intp)

    def take(self, indices: Indices) -> "Examples":
        """Leaves out the spare columns."""
        rows, keys = self.rows, self.fold_keys and self.fold_keys.take(indices)
        if isinstance(rows, list):
            keep = column_keeper(len(indices) * len(rows))
            rows = [keep(column.take(indices)) for column in rows]
        else:
            rows = rows[indices]
        per_row = {name: getattr(self, name)[indices] for name in PER_ROW}
        return replace(self, rows=rows, fold_keys=keys, spare=[], origin=None, **per_row)

    def data_hash(self) -> str:
        layout: list[Any]
        arrays: Iterable[NDArray[Any]]
        if isinstance(self.rows, list):
            layout = [[c.spec.name, c.spec.kind, _levels(c)] for c in self.rows]
            arrays = (c.codes if isinstance(c, StringColumn) else c.values for c in self.rows)
        elif isinstance(self.rows, np.ndarray):
            layout, arrays = list(self.rows.shape), [self.rows]
        else:
            layout, arrays = self.features, [self.rows.indptr, self.rows.indices, self.rows.data]
        digest = hashlib.sha256(json.dumps([layout, self.classes]).encode())
        for array in chain(arrays, [self.y, self.sample_weights]):
            digest.update(array.astype("<f8" if array.dtype.kind == "f" else "<i8", "C", copy=False).data)
        return digest.hexdigest()

    def to_bundle(self) -> Bundle:
        facts = {name: getattr(self, name) for name in (*FACTS, "positive")}
        facts["decisions"] = [decision.model_dump() for decision in self.decisions]
        facts["warnings"] = [warning.model_dump() for warning in self.warnings]
        if self.origin:  # these two may have changed since the table was read
            changed = {name: facts[name] for name in ("positive", "warnings")}
            return replace(self.origin, facts=self.origin.facts | changed)
        arrays = {name: getattr(self, name) for name in PER_ROW}
        if self.fold_keys:
            facts["fold_keys"] = dict(vars(self.fold_keys))
            arrays["fold_keys"] = facts["fold_keys"].pop("keys")
        if not isinstance(self.rows, list):
            return Bundle(facts, arrays | {"X": self.rows})
        columns, facts["n_spare"] = self.rows + self.spare, len(self.spare)
        facts["columns"] = [[vars(column.spec), _levels(column)] for column in columns]
        # Stacked, because each array of a bundle takes about 0.1 ms to write and to read.
        arrays["values"] = np.array([each.values for each in columns if isinstance(each, NumberColumn)])
        arrays["codes"] = np.array([each.codes for each in columns if not isinstance(each, NumberColumn)])
        arrays |= {f"vectors{at}": c.vectors for at, c in enumerate(columns) if isinstance(c, VectorColumn)}
        return Bundle(facts, arrays)

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> "Examples":
        facts, arrays = bundle.facts, bundle.arrays
        columns = [] if "X" in arrays else _columns(bundle)
        n_used, keys = len(columns) - facts.get("n_spare", 0), facts.get("fold_keys")
        return cls(
            rows=arrays["X"] if "X" in arrays else columns[:n_used],
            spare=columns[n_used:],
            fold_keys=keys and FoldKeys(keys=arrays["fold_keys"], **keys),
            positive=facts.get("positive", 1),
            decisions=[ColumnDecision(**decision) for decision in facts["decisions"]],
            warnings=[Notice(**warning) for warning in facts["warnings"]],
            **{name: facts[name] for name in FACTS},
            **{name: arrays[name] for name in PER_ROW},
        )


def examples_from_matrix(
    X: Floats, feature_names: list[str] | None, classes: list[Label], y: NDArray[Any], sample_weights: Floats
) -> Examples:
    features = name_features(feature_names, X.shape[1])
    return Examples(X, features, classes, y, sample_weights, np.arange(len(y)))


def _levels(column: Column) -> list[str] | None:
    return column.levels if isinstance(column, StringColumn) else None


def _columns(bundle: Bundle) -> list[Column]:
    stored, arrays = bundle.facts["columns"], bundle.arrays
    if "values" in arrays:
        values, codes = iter(arrays["values"]), iter(arrays["codes"])
    else:  # a job that 0.1.0 queued has an array for each column
        values = codes = (arrays[f"column{at}"] for at in range(len(stored)))
    columns: list[Column] = []
    for at, (fields, levels) in enumerate(stored):
        spec = ColumnSpec(**fields)
        if spec.kind == "vector":
            columns.append(VectorColumn(spec, next(codes), arrays[f"vectors{at}"]))
        elif levels is None:
            columns.append(NumberColumn(spec, next(values)))
        else:
            columns.append(StringColumn(spec, next(codes), levels))
    return columns
