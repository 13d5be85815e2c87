"""The columns of a dataset, before a target is chosen."""

import polars as pl

from svmd.app.data.columns.kinds import infer_kind
from svmd.app.data.columns.summary import ColumnSummary
from svmd.app.data.columns.values import Values
from svmd.app.data.tables.table import Table
from svmd.app.errors import Notice

N_EXAMPLES = 3
EXAMPLE_ROWS = 30
LONGEST_EXAMPLE = 80


def describe_columns(table: Table) -> tuple[list[ColumnSummary], list[Notice]]:
    values = Values(table)
    summaries, warnings = [], []
    for name in table.cells.columns:
        inferred = infer_kind(table, values, name)
        summaries.append(
            ColumnSummary(
                name=name,
                kind=inferred.kind,
                n_missing=inferred.n_missing,
                n_distinct=inferred.n_distinct,
                reason=inferred.reason,
                examples=_examples(table.cells[name]),
            )
        )
        if inferred.parsed:
            warnings += inferred.parsed.warnings
            if inferred.parsed.ambiguity:
                problem = inferred.parsed.ambiguity.problem
                warnings.append(Notice(code=problem.code, message=problem.detail))
    return summaries, warnings


def _examples(cells: pl.Series) -> list[str]:
    # The first rows of a sorted file are all alike, so rows from all through it follow them.
    seen = [*cells.head(EXAMPLE_ROWS), *cells.gather_every(len(cells) // EXAMPLE_ROWS + 1), *cells.tail(1)]
    texts = dict.fromkeys(str(cell).strip() for cell in seen if cell is not None)
    return [text[:LONGEST_EXAMPLE] for text in texts if text][:N_EXAMPLES]
