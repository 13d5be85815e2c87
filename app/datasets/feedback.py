"""Builds a dataset's table from a model's labelled logged rows.

It has the columns of the model's training table, so that the two can be trained on as one.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import TypeAlias, cast

import numpy as np
from scipy.sparse import csr_array
from sqlalchemy import Connection, Engine, func

from svmd.app.data.columns.column import NumberColumn
from svmd.app.data.columns.lookup import match_names
from svmd.app.data.columns.new_rows import read_columns
from svmd.app.data.features.interface import Record
from svmd.app.data.features.matrix import MatrixPreparation
from svmd.app.data.features.numbers import number_block
from svmd.app.data.tables.bounds import check_expansion
from svmd.app.data.tables.labels import Label
from svmd.app.data.tables.records import table_from_records
from svmd.app.data.tables.table import SparseTable, Table
from svmd.app.datasets.json_table import Y_COLUMN
from svmd.app.errors import Notice, ProblemError, counted, errors_under, listing, quote
from svmd.app.models import store as models
from svmd.app.models.log import reading
from svmd.app.models.log.tables import log_rows
from svmd.app.models.schemas import Model
from svmd.app.settings import Settings

BATCH_ROWS = 1000
FIELD = "feedback"

Labelled: TypeAlias = Iterator[tuple[Record, Label]]


def table_from_feedback(
    engine: Engine, reference: str, keep_case: bool | None, settings: Settings
) -> Table | SparseTable:
    with engine.connect() as connection:
        with errors_under(FIELD):
            versions, warnings = _labelled_versions(connection, reference, settings)
        table = _table(_labelled_rows(connection, versions), versions[0], settings)
        stored = models.parts(connection, versions[0]).bundle("preparation")
    table = replace(table, keep_case=keep_case, warnings=[*warnings, *table.warnings])
    if stored.facts.get("kind") != "libsvm":
        return table
    preparation = MatrixPreparation.from_bundle(stored, settings.max_prepared_cells)
    return _to_sparse(table, preparation, table.cells.columns[-1])


def _labelled_versions(
    connection: Connection, reference: str, settings: Settings
) -> tuple[list[Model], list[Notice]]:
    """The newest version that has labelled rows, and the older ones that predict the same thing."""
    covered = reading.covered(connection, reference)
    labelled = reading.logged([model.id for model in covered]).where(log_rows.c.label.is_not(None))
    sizes = labelled.with_only_columns(log_rows.c.model_id, func.sum(log_rows.c.n_bytes))
    n_bytes = dict(connection.execute(sizes.group_by(log_rows.c.model_id)).tuples().all())
    if not (found := [model for model in covered if model.id in n_bytes]):
        detail = (
            f"No logged row of {quote(reference)} has a label. Predict with ids, then send their labels to "
            "/feedback."
        )
        raise ProblemError("no_labelled_rows", detail)
    alike = [model for model in found if (model.task, model.target) == (found[0].task, found[0].target)]
    check_expansion(sum(n_bytes[model.id] for model in alike), settings)
    warnings = []
    if others := [f"{model.name}@{model.version}" for model in found if model not in alike]:
        message = (
            f"Skipped the rows of {listing(others)}, whose task or target is not that of version "
            f"{found[0].version}. Name a version to get its rows."
        )
        warnings.append(Notice(code="rows_skipped", message=message))
    return [models.get_readable(connection, model.id) for model in alike], warnings


def _labelled_rows(connection: Connection, versions: list[Model]) -> Labelled:
    """In the order of their prediction."""
    features = {model.id: model.features for model in versions}
    query = reading.logged(list(features)).where(log_rows.c.label.is_not(None))
    # The ids of one request are often numbered, and shorter numbers come first.
    query = query.order_by(log_rows.c.predicted_at, func.length(log_rows.c.id), log_rows.c.id)
    for batch in connection.execute(query.execution_options(yield_per=BATCH_ROWS)).partitions():
        rows = reading.LoggedRows.of(batch)
        for model_id, row, label in zip(rows.model_ids, rows.rows, rows.labels, strict=True):
            assert label is not None
            yield row if isinstance(row, dict) else dict(zip(features[model_id], row, strict=True)), label


def _table(rows: Labelled, model: Model, settings: Settings) -> Table:
    names = [column.name for column in model.columns] if model.columns else model.features
    target = model.target or Y_COLUMN
    while model.target is None and target in names:
        target += "_"
    weights = [column.name for column in model.columns or () if column.role == "weight"]
    spare, n_filled = dict[str, None](), Counter[str]()

    @lru_cache(maxsize=100)
    def match(keys: tuple[str, ...]) -> list[str | None]:
        found = match_names(names, keys)
        spare.update(dict.fromkeys(sorted(set(keys).difference(found, [target]))))
        return found

    def complete(row: Record, label: Label) -> Record:
        record = {
            name: None if key is None else row[key]
            for name, key in zip(names, match(tuple(row)), strict=True)
        }
        for name in weights:
            if record[name] is None:
                record[name] = 1
                n_filled[name] += 1
        return record | {target: label}

    table = table_from_records((complete(*each) for each in rows), settings, FIELD)
    notes = [
        f"Gave a weight of 1 to {counted(count, 'row')} without {quote(name)}."
        for name, count in n_filled.items()
    ]
    if empty := [column.name for column in table.cells.iter_columns() if column.null_count() == table.n_rows]:
        notes.append(f"No row had a value for {listing([*map(quote, empty)])}.")
    if spare:
        notes.append(f"Left out {listing([*map(quote, spare)])}, which the training rows lacked.")
    warnings = [Notice(code="columns_matched", message=note) for note in notes]
    return replace(table, label_column=None if model.target else target, warnings=table.warnings + warnings)


def _to_sparse(table: Table, preparation: MatrixPreparation, label_column: str) -> SparseTable:
    """For a model of a LIBSVM file, whose features are named by their numbers. A gap becomes 0."""
    columns, warnings = read_columns(table, preparation.column_specs)
    X = csr_array(np.nan_to_num(number_block(cast("list[NumberColumn]", columns), table.n_rows)))
    numbers = np.array(list(map(int, preparation.columns)))
    numbered = csr_array((X.data, numbers[X.indices], X.indptr), (table.n_rows, numbers.max() + 1))
    return SparseTable(numbered, table.cells[label_column].to_list(), table.warnings + warnings)
