"""Splits a request's rows into labels and prepared features, whatever their source."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from svmd.app.data.columns.lookup import find_column, match_names
from svmd.app.data.columns.target import find_target
from svmd.app.data.columns.vectorized import distinct_texts
from svmd.app.data.features.interface import Preparation, Prepared
from svmd.app.data.features.named import from_named_matrix
from svmd.app.data.features.targets import numbers_from_labels, read_numbers
from svmd.app.data.tables.labels import Label
from svmd.app.data.tables.table import LABEL_COLUMN, SparseTable, Table
from svmd.app.datasets.sources.rows import LabelledMatrix
from svmd.app.diagnostics.evaluation.labels import SentLabels, labels_of_column, labels_of_list
from svmd.app.errors import Notice, ProblemError, quote
from svmd.app.models.schemas import Model
from svmd.solver.matrices import Floats, Indices

MATRIX_LABELS = "y"  # the column in which a dataset keeps the labels of X
Rows = LabelledMatrix | Table | SparseTable


@dataclass(frozen=True)
class LabelList:
    labels: list[Label | None]
    field: str

    def spelt(self) -> SentLabels:
        return labels_of_list(self.labels, self.field)

    def numbers(self) -> tuple[Floats, list[Notice]]:
        """NaN where a row has none."""
        missing = np.array([label is None for label in self.labels])
        stand_in = 0 if missing.all() else self.labels[missing.argmin()]
        filled = [stand_in if label is None else label for label in self.labels]
        return np.where(missing, np.nan, numbers_from_labels(filled, self.field)), []


@dataclass(frozen=True)
class LabelColumn:
    table: Table
    name: str
    field = "target"

    def spelt(self) -> SentLabels:
        return labels_of_column(self.table, self.name)

    def numbers(self) -> tuple[Floats, list[Notice]]:
        return read_numbers(self.table, self.name)


Labels = LabelList | LabelColumn


def split_labels(rows: Rows, target: str | None, model: Model, needed: bool) -> tuple[Labels, Rows]:
    """Unless labels are `needed`, rows that have none get None for each."""
    if isinstance(rows, LabelledMatrix):
        return LabelList(rows.labels or [None] * len(rows.X), "y"), rows
    if isinstance(rows, SparseTable):
        if target not in (None, "", LABEL_COLUMN, model.target):
            detail = "target does not apply: in a LIBSVM file each row's label comes first. Leave it out."
            raise ProblemError("option_does_not_apply", detail, field="target")
        return LabelList(rows.labels or [None] * rows.X.shape[0], "file"), rows
    if not (target or needed or _has_matrix_labels(rows, model)):
        return LabelList([None] * rows.cells.height, "target"), rows
    name = find_target(rows, target) if target else _default_target(rows, model)
    if rows.has_header and name in model.features:
        remedy = "Name the column of true labels" if needed else "Train again with that column under ignore"
        detail = f"target names {quote(name)}, which the model predicts from. {remedy}."
        raise ProblemError("conflicting_columns", detail, field="target")
    # Drop the labels, so that the columns of a file without a header can be matched by position.
    others = rows.cells[:, [column != name for column in rows.cells.columns]]
    return LabelColumn(rows, name), replace(rows, cells=others)


def prepare(rows: Rows, preparation: Preparation, by_name: bool) -> Prepared:
    """`by_name` says that the user named the columns of a matrix."""
    if isinstance(rows, LabelledMatrix):
        if not by_name:
            return preparation.from_matrix(rows.X)
        return from_named_matrix(preparation, rows.X, rows.feature_names)
    X, warnings = preparation.from_table(rows)
    return X, [*rows.warnings, *(each for each in warnings if each not in rows.warnings)]


def named_like(rows: Rows, model: Model, other: Model) -> Rows | None:
    """Gives an unnamed X the names of `model`, if that lets `other` pick its own columns from it."""
    names, wanted = model.features, other.features
    if not isinstance(rows, LabelledMatrix) or rows.X.shape[1] != len(names):
        return None
    if wanted == names or None in match_names(wanted, names):
        return None
    return replace(rows, feature_names=names)


def groups_of(rows: Rows, models: Iterable[Model]) -> Indices | None:
    """A number for each row's group, if the rows have a model's group column. A gap is a group by itself."""
    wanted = (column.name for model in models for column in model.columns or () if column.role == "group")
    if not isinstance(rows, Table) or not rows.has_header:
        return None
    if (name := next(filter(None, (find_column(each, rows.cells.columns) for each in wanted)), None)) is None:
        return None
    _, codes = distinct_texts(rows.cells[name])
    return np.where(codes < 0, -1 - np.arange(len(codes)), codes)


def _has_matrix_labels(table: Table, model: Model) -> bool:
    return MATRIX_LABELS in table.cells.columns and MATRIX_LABELS not in model.features


def _default_target(table: Table, model: Model) -> str:
    """The model's target by name or, where either side has no header, by position."""
    names = table.cells.columns
    if model.target is None:
        return MATRIX_LABELS if _has_matrix_labels(table, model) else find_target(table, None)
    if table.has_header and (name := find_column(model.target, names)):
        return name
    trained = [column.name for column in model.columns or []]
    unnamed = all(name == f"column_{number}" for number, name in enumerate(trained, 1))
    if (unnamed or not table.has_header) and len(names) == len(trained):
        return names[trained.index(model.target)]
    lack = f"The rows lack {quote(model.target)}, the model's target"
    if not table.has_header:
        lack += f": there is no header, and they have {len(names)} columns where training had {len(trained)}"
    detail = f"{lack}. Add the true labels, or name their column in target. Predicting needs none."
    raise ProblemError("missing_column", detail, field="target")
