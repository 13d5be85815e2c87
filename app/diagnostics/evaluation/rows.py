"""Splits a request's rows into labels and prepared features, whatever their source."""

from dataclasses import replace

import polars as pl

from svmd.app.data.columns.lookup import find_column
from svmd.app.data.columns.target import find_target
from svmd.app.data.features.interface import Preparation, Prepared
from svmd.app.data.tables.names import escape_names
from svmd.app.data.tables.table import LABEL_COLUMN, SparseTable, Table
from svmd.app.datasets.sources.rows import LabelledMatrix
from svmd.app.diagnostics.evaluation.labels import SentLabels, labels_of_column, labels_of_list
from svmd.app.errors import ProblemError, quote
from svmd.app.models.schemas import Model

MATRIX_LABELS = "y"  # the column in which a dataset keeps the labels of X
Rows = LabelledMatrix | Table | SparseTable


def split_labels(rows: Rows, target: str | None, model: Model) -> tuple[SentLabels, Rows]:
    if isinstance(rows, LabelledMatrix):
        return labels_of_list(rows.labels, "y"), rows
    if isinstance(rows, SparseTable):
        if target not in (None, "", LABEL_COLUMN, model.target):
            detail = "target does not apply: in a LIBSVM file each row's label comes first. Leave it out."
            raise ProblemError("option_does_not_apply", detail, field="target")
        return labels_of_list(rows.labels or [None], "file"), rows
    name = find_target(rows, target) if target else _default_target(rows, model)
    if rows.has_header and name in model.features:
        detail = f"target names {quote(name)}, which the model predicts from. Name the column of true labels."
        raise ProblemError("conflicting_columns", detail, field="target")
    # Drop the labels, so that the columns of a file without a header can be matched by position.
    others = rows.cells[:, [column != name for column in rows.cells.columns]]
    return labels_of_column(rows, name), replace(rows, cells=others)


def prepare(rows: Rows, preparation: Preparation, by_name: bool) -> Prepared:
    """`by_name` says that the user named the columns of a matrix."""
    if isinstance(rows, LabelledMatrix):
        if not by_name:
            return preparation.from_matrix(rows.X)
        cells = pl.DataFrame(dict(zip(rows.feature_names, rows.X.T, strict=True)))
        rows = escape_names(Table(cells, typed=True))
    X, warnings = preparation.from_table(rows)
    return X, [*rows.warnings, *(each for each in warnings if each not in rows.warnings)]


def _default_target(table: Table, model: Model) -> str:
    """The model's target by name or, where either side has no header, by position."""
    names = table.cells.columns
    if model.target is None:
        is_matrix = MATRIX_LABELS in names and MATRIX_LABELS not in model.features
        return MATRIX_LABELS if is_matrix else find_target(table, None)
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
