"""The queries on datasets. The caller commits."""

from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection, Engine, Row, func, select

from svmd.app.data.tables.bounds import CELL_BYTES, check_needs_helper
from svmd.app.data.tables.serialization import table_from_parts, table_to_parts
from svmd.app.data.tables.table import SparseTable, Table
from svmd.app.datasets.schemas import MAX_NAME_LENGTH, Dataset, DatasetSummary, Preview
from svmd.app.db import blobs, staging
from svmd.app.db.briefs import stored_summaries, with_summary
from svmd.app.db.database import UtcTime, metadata, now
from svmd.app.db.search import matching
from svmd.app.db.types import JsonText, Key
from svmd.app.errors import ProblemError, quote

datasets = sa.Table(
    "datasets",
    metadata,
    sa.Column("id", Key(32), primary_key=True),
    sa.Column("name", sa.String(MAX_NAME_LENGTH)),
    sa.Column("created_at", UtcTime, nullable=False),
    sa.Column("brief", JsonText),
    sa.Column("summary", JsonText, nullable=False),
)


def parts(table: Table | SparseTable, preview: Preview) -> Iterator[tuple[str, bytes]]:
    yield "preview", preview.model_dump_json().encode()
    yield from blobs.name_table_parts(table_to_parts(table))


def add(connection: Connection, dataset_id: str, name: str | None, summary: DatasetSummary) -> None:
    """The dataset's `parts` must be stored under the same id."""
    row = {"name": name, "created_at": now(connection), **stored_summaries(summary.model_dump(mode="json"))}
    connection.execute(datasets.insert().values(id=dataset_id, **row))


def get(connection: Connection, dataset_id: str) -> Dataset:
    row = _find(connection, dataset_id)
    if (preview := blobs.read(connection, dataset_id, "preview")) is None:
        raise _not_found(dataset_id)
    return _dataset(row, Preview.model_validate_json(preview))


def newest(
    connection: Connection, limit: int, offset: int, brief: bool, search: str | None
) -> tuple[list[Dataset], int]:
    chosen = matching(connection, search, datasets.c.name)
    query = select(*with_summary(datasets, brief)).where(*chosen)
    query = query.order_by(datasets.c.id.desc()).limit(limit).offset(offset)
    total = connection.execute(select(func.count()).select_from(datasets).where(*chosen)).scalar_one()
    return [_dataset(row) for row in connection.execute(query)], total


def table_bytes(connection: Connection, dataset_id: str) -> int:
    """A rough lower bound on the memory of a dataset's table, found without reading the table."""
    summary = _find(connection, dataset_id, brief=True).summary
    n_cells: int = 0 if summary["sparse"] else summary["n_rows"] * summary["n_columns"]
    return max(CELL_BYTES * n_cells, blobs.size(connection, dataset_id))


def read_table(engine: Engine, dataset_id: str) -> Table | SparseTable:
    """Each part has its own transaction, since a long one would make SQLite's log grow."""

    def read_part(part: str) -> bytes | None:
        with engine.connect() as connection:
            return blobs.read(connection, dataset_id, part)

    with engine.connect() as connection:
        check_needs_helper(table_bytes(connection, dataset_id))
    try:
        table = table_from_parts(blobs.read_table_parts(read_part))
    except blobs.MissingPartError:
        raise _not_found(dataset_id) from None
    if isinstance(table, Table):  # long texts may have been compressed
        check_needs_helper(table.cells.estimated_size())
    return table


def hold(connection: Connection, dataset_id: str, job_id: str) -> None:
    """Keeps the table until the job ends, even if the dataset is deleted first."""
    staging.hold(connection, job_id, dataset_id)  # takes SQLite's write lock, as FOR SHARE does Postgres's
    if not connection.scalar(select(datasets.c.id).filter_by(id=dataset_id).with_for_update(read=True)):
        raise _not_found(dataset_id)


def delete(connection: Connection, dataset_id: str) -> Dataset:
    row = _find(connection, dataset_id)
    if not connection.execute(datasets.delete().filter_by(id=dataset_id)).rowcount:
        raise _not_found(dataset_id)
    staging.discard(connection, dataset_id)
    return _dataset(row)


def _find(connection: Connection, dataset_id: str, brief: bool = False) -> Row[Any]:
    row = connection.execute(select(*with_summary(datasets, brief)).filter_by(id=dataset_id)).first()
    if row is None:
        raise _not_found(dataset_id)
    return row


def _dataset(row: Row[Any], preview: Preview | None = None) -> Dataset:
    return Dataset(id=row.id, name=row.name, created_at=row.created_at, preview=preview, **row.summary)


def _not_found(dataset_id: str) -> ProblemError:
    detail = f"No dataset has the id {quote(dataset_id)}. GET /datasets lists those there are."
    return ProblemError("dataset_not_found", detail, field="dataset_id")
