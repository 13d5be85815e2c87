"""Describes a dataset: a summary of each column, and a preview of the first cells."""

from itertools import chain, islice

import numpy as np
import polars as pl

from svmd.app.data.columns.kinds import infer_kind
from svmd.app.data.columns.schemas import ColumnSummary
from svmd.app.data.columns.table_parser import TableParser
from svmd.app.data.tables.labels import Label, label_text
from svmd.app.data.tables.table import LABEL_COLUMN, SparseTable, Table
from svmd.app.datasets.schemas import DatasetSummary, Preview
from svmd.app.errors import Notice, ProblemError

PREVIEW_ROWS, PREVIEW_COLUMNS, PREVIEW_CHARACTERS = 20, 100, 200
SPARSE_COLUMNS = 1000  # of a LIBSVM file, only this many columns are described
N_EXAMPLES = 3
EXAMPLE_ROWS = 30
MAX_EXAMPLE_LENGTH = 80


def describe(table: Table | SparseTable) -> tuple[DatasetSummary, Preview]:
    if isinstance(table, SparseTable):
        return _describe_sparse(table)
    columns, warnings = describe_columns(table)
    summary = DatasetSummary(
        n_rows=table.cells.height,
        n_columns=table.cells.width,
        sparse=False,
        columns=columns,
        warnings=table.warnings + warnings,
    )
    return summary, _preview(table.cells)


def _preview(cells: pl.DataFrame) -> Preview:
    shown = [column.head(PREVIEW_ROWS) for column in islice(cells.iter_columns(), PREVIEW_COLUMNS)]
    texts = [list(map(_shorten, column.cast(pl.String))) for column in shown]
    return Preview(columns=[column.name for column in shown], rows=list(map(list, zip(*texts, strict=True))))


def _shorten(text: str | None) -> str | None:
    return text if text is None or len(text) <= PREVIEW_CHARACTERS else text[:PREVIEW_CHARACTERS] + "…"


def _describe_sparse(table: SparseTable) -> tuple[DatasetSummary, Preview]:
    n_rows = table.X.shape[0]
    columns = [] if table.labels is None else [_describe_labels(table.labels)]
    corner = {LABEL_COLUMN: pl.Series(table.labels[:PREVIEW_ROWS])} if table.labels else {}
    used = np.flatnonzero(np.bincount(table.X.indices))
    n_columns, listed = len(columns) + len(used), used[: SPARSE_COLUMNS - len(columns)]
    features = table.X[:, listed].tocsc()
    first_rows = features[:PREVIEW_ROWS].toarray()
    for position, index in enumerate(listed):
        values = features.data[features.indptr[position] : features.indptr[position + 1]]
        distinct = np.unique(values if len(values) == n_rows else np.append(values, 0))
        columns.append(
            ColumnSummary(
                name=str(index),
                kind="numeric",
                n_missing=0,
                n_distinct=len(distinct),
                reason="Every feature of a LIBSVM file is a number.",
                examples=[f"{value:g}" for value in distinct[:N_EXAMPLES]],
            )
        )
        corner[str(index)] = pl.Series(first_rows[:, position])
    summary = DatasetSummary(
        n_rows=n_rows, n_columns=n_columns, sparse=True, columns=columns, warnings=table.warnings
    )
    return summary, _preview(pl.DataFrame(corner))


def _describe_labels(labels: list[Label]) -> ColumnSummary:
    distinct = dict.fromkeys(labels)
    return ColumnSummary(
        name=LABEL_COLUMN,
        kind="categorical",
        n_missing=0,
        n_distinct=len(distinct),
        reason="It is the label that begins each line.",
        examples=[label_text(label)[:PREVIEW_CHARACTERS] for label in islice(distinct, N_EXAMPLES)],
    )


def describe_columns(table: Table) -> tuple[list[ColumnSummary], list[Notice]]:
    parser = TableParser(table)
    summaries, warnings = [], list[Notice]()
    for name in table.cells.columns:
        inferred = infer_kind(table, parser, name)
        summaries.append(
            ColumnSummary(
                name=name,
                kind=inferred.kind,
                n_missing=inferred.counts.n_missing,
                n_distinct=inferred.counts.n_distinct,
                reason=inferred.reason,
                examples=_examples(parser.cells(name)),
            )
        )
        warnings += inferred.warnings
        if inferred.kind == "categorical":
            warnings += parser.case_warnings(name)
        if inferred.parsed:
            warnings += inferred.parsed.warnings + _as_warning(inferred.parsed.ambiguity)
        if inferred.vectors:
            warnings += inferred.vectors.warnings + _as_warning(inferred.vectors.error)
    return summaries, warnings


def _as_warning(error: ProblemError | None) -> list[Notice]:
    """What training would fail with, if it used the column."""
    return [Notice(code=error.problem.code, message=error.problem.detail)] if error else []


def _examples(cells: pl.Series) -> list[str]:
    # The first rows of a sorted file are all alike, so also sample across the whole column.
    n_rows, texts = len(cells), list[str]()
    rows = range(n_rows)
    for row in chain(rows[:EXAMPLE_ROWS], rows[:: n_rows // EXAMPLE_ROWS + 1], rows[-1:]):
        if (cell := cells[row]) is not None and (text := str(cell).strip()) and text not in texts:
            texts.append(text)
            if len(texts) == N_EXAMPLES:
                break
    return [text[:MAX_EXAMPLE_LENGTH] for text in texts]
