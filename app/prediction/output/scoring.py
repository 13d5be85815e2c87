"""Turns a table into a batch: its own columns, followed by a model's answers."""

from collections.abc import Callable, Sequence
from itertools import count, pairwise
from typing import Any

import numpy as np
import polars as pl

from svmd.app.data.columns.lookup import find_columns, split_names
from svmd.app.data.features.interface import Preparation
from svmd.app.data.readers.verbatim import Verbatim
from svmd.app.data.tables.labels import Label, label_text
from svmd.app.data.tables.names import original_names
from svmd.app.data.tables.table import LABEL_COLUMN, SparseTable, Table
from svmd.app.errors import Notice, ProblemError, quote, suggest
from svmd.app.learning.tasks.answers import Answers
from svmd.app.prediction.output.batch import CHUNK_CELLS, Batch, Column, Labels
from svmd.solver.matrices import Matrix, slices

# The columns after `prediction`, each with its field of Answers. The second set has one for each class.
COLUMNS = {
    "decision_value": "decision_values",
    "distance": "distances",
    "inside_margin": "inside_margin",
    "lower": "lower",
    "upper": "upper",
}
CLASS_COLUMNS = {"probability": "probabilities", "score": "class_scores"}


def score_table(
    table: Table | SparseTable,
    preparation: Preparation,
    predict: Callable[[Matrix], Answers],
    labels: list[Label] | None,
    keep: Sequence[str] = (),
    verbatim: "Verbatim | None" = None,
) -> tuple[Batch, list[Notice]]:
    """`keep` chooses among the table's own columns, which `verbatim` replaces if it is given."""
    own = _kept(verbatim or _own_columns(table, keep), keep)
    X, warnings = preparation.from_table(table)
    answers = predict(X)
    added = _answer_columns(answers, labels or [])
    names, renamings = _unique_names(list(added), list(own))
    preparing = (each for each in warnings if each not in table.warnings)
    batch = Batch([*own, *names], [*own.values(), *added.values()])
    return batch, [*renamings, *answers.warnings, *table.warnings, *preparing]


def _own_columns(table: Table | SparseTable, keep: Sequence[str]) -> dict[str, Column]:
    if isinstance(table, Table):
        return dict(zip(original_names(table), table.cells.get_columns(), strict=True))
    columns: dict[str, Column] = {}
    if table.labels:
        positions = {label: position for position, label in enumerate(dict.fromkeys(table.labels))}
        columns[LABEL_COLUMN] = Labels(list(positions), np.array([positions[each] for each in table.labels]))
    if not columns or list(keep) != [LABEL_COLUMN]:  # the features are slow to write
        step = max(CHUNK_CELLS * table.n_rows // max(table.n_cells, 1), 1)
        columns["features"] = pl.concat(_pairs(table, rows) for rows in slices(table.n_rows, step))
    return columns


def _pairs(table: SparseTable, rows: slice) -> pl.Series:
    """A LIBSVM file may have millions of features, so each row's features go in a single cell."""
    X = table.X[rows]
    entries = zip(X.indices.tolist(), X.data.tolist(), strict=True)
    pairs = [f"{index}:{value}".removesuffix(".0") for index, value in entries]
    return pl.Series([" ".join(pairs[start:end]) for start, end in pairwise(X.indptr.tolist())])


def _kept(columns: dict[str, Column], keep: Sequence[str]) -> dict[str, Column]:
    if not keep:
        return columns
    names, kept = list(columns), {}
    for written, name in find_columns(split_names(keep, names), names).items():
        if name is None:
            detail = f"keep names {quote(written)}, which is not a column. {suggest(written, names)}"
            raise ProblemError("unknown_column", detail, field="keep")
        kept[name] = columns[name]
    return kept


def _answer_columns(answers: Answers, labels: list[Label]) -> dict[str, Column]:
    first: Any = answers.predictions
    columns: dict[str, Column] = {"prediction": Labels(labels, first) if labels else pl.Series(first)}
    for name, field in COLUMNS.items():
        if (values := getattr(answers, field)) is not None:
            columns[name] = pl.Series(values, nan_to_null=True)
    for prefix, field in CLASS_COLUMNS.items():
        if (values := getattr(answers, field)) is not None:
            for label, column in zip(labels, values.T, strict=True):
                columns[f"{prefix}_{label_text(label)}"] = pl.Series(column, nan_to_null=True)
    return columns


def _unique_names(wanted: list[str], own: list[str]) -> tuple[list[str], list[Notice]]:
    """Renames prediction columns that clash with the file's, ignoring case as spreadsheets and SQL do."""
    taken = {name.strip().casefold() for name in own}
    used = taken | {name.casefold() for name in wanted}
    names, warnings = [], []
    for name in wanted:
        free = name
        if name.strip().casefold() in taken:
            free = next(numbered for n in count(2) if (numbered := f"{name}_{n}").casefold() not in used)
            used.add(free.casefold())
            message = f"The file has its own column {quote(name)}, so the model's is {quote(free)}."
            warnings.append(Notice(code="answer_renamed", message=message))
        names.append(free)
    return names, warnings
