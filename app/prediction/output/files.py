"""Scores a file, whole or in batches. Either way it gives the same rows and warnings."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from pathlib import Path
from typing import cast

from svmd.app.data.columns.survey import survey
from svmd.app.data.features.interface import Preparation
from svmd.app.data.readers.files import read_batches
from svmd.app.data.readers.verbatim import Verbatim, read_verbatim
from svmd.app.data.tables.batching import Batching
from svmd.app.data.tables.labels import Label
from svmd.app.data.tables.table import FileOptions, SparseTable, Table, with_first_rows
from svmd.app.errors import Notice
from svmd.app.learning.tasks.answers import Answers
from svmd.app.phrases import MergedWarnings, rows_from
from svmd.app.prediction.output.batch import Writer
from svmd.app.prediction.output.formats import Output, input_dialect
from svmd.app.prediction.output.scoring import score_table
from svmd.app.prediction.output.spreadsheet import CsvDialect
from svmd.app.settings import Settings
from svmd.solver.matrices import Matrix


@dataclass(frozen=True)
class FileRows:
    tables: Iterable[Table | SparseTable]
    sizes: list[int]  # of the tables, in rows
    verbatim: "Iterable[Verbatim] | None"
    dialect: CsvDialect | None
    warnings: list[Notice]  # besides those of the tables


def read_rows(
    plain: Path,
    filename: str | None,
    options: FileOptions,
    settings: Settings,
    preparation: Preparation,
    output: Output,
    same_dialect: bool,
    batching: Batching,
) -> FileRows:
    """Reads and checks all of an unpacked file. Unless it is read whole, it is needed until it is scored."""
    read = read_batches(
        plain, filename, options, settings, preparation.columns, preparation.text_column, batching
    )
    # A short row may have many features, so the batches are cut again.
    max_rows = batching.n_bytes and max(batching.n_bytes // max(preparation.dense_width, 1), 1)
    tables = batching.view(lambda: _at_most(read, max_rows)) if max_rows else read
    sizes = [table.n_rows for table in tables]
    if isinstance(next(iter(tables)), SparseTable):
        sparse = cast("Iterable[SparseTable]", tables)
        from_zero = any((table.X.indices == 0).any() for table in sparse)
        return FileRows(
            batching.view(lambda: (replace(each, from_zero=from_zero) for each in sparse)),
            sizes,
            None,
            None,
            [],
        )
    dense = cast("Iterable[Table]", tables)
    verbatim = None if output == "csv" else read_verbatim(plain, filename, options, settings, sizes, batching)
    dialect = input_dialect(plain, options, dense) if same_dialect and output == "csv" else None
    readings, warnings = survey(dense, preparation.column_specs) if len(sizes) > 1 else (None, [])
    surveyed = batching.view(lambda: (replace(table, readings=readings) for table in dense))
    return FileRows(surveyed, sizes, verbatim, dialect, warnings)


def _at_most(tables: Iterable[Table | SparseTable], n_rows: int) -> Iterator[Table | SparseTable]:
    for table in tables:
        yield from (table.slice(offset, n_rows) for offset in range(0, table.n_rows, n_rows))


def write_scores(
    rows: FileRows,
    preparation: Preparation,
    predict: Callable[[Matrix], Answers],
    labels: list[Label] | None,
    keep: Sequence[str],
    writer: Writer,
) -> list[Notice]:
    """Writes every batch and finishes the writer."""
    merged = MergedWarnings(sum(rows.sizes))
    if rows.verbatim is not None and len(rows.sizes) > 1:
        writer.expect(rows.verbatim)
    own_columns = repeat(None) if rows.verbatim is None else rows.verbatim
    for (first_row, table), verbatim in zip(with_first_rows(rows.tables), own_columns, strict=False):
        with rows_from(first_row):
            batch, warnings = score_table(table, preparation, predict, labels, keep, verbatim)
        writer.write(batch)
        merged.add(warnings, first_row)
    merged.add(rows.warnings)
    return writer.finish() + merged.notices()
