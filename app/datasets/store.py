"""The queries on datasets. The caller commits."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection, Row, func, select

from svmd.app.data.tables.serialization import table_from_bytes
from svmd.app.data.tables.table import SparseTable, Table
from svmd.app.datasets.schemas import MAX_NAME_LENGTH, Dataset, DatasetSummary, Preview
from svmd.app.db import blobs
from svmd.app.db.briefs import stored_summaries, with_summary
from svmd.app.db.database import UtcTime, metadata, new_id, now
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


def add(
    connection: Connection, name: str | None, summary: DatasetSummary, preview: Preview, table: bytes
) -> str:
    dataset_id = new_id(connection)
    row = {"name": name, "created_at": now(connection), **stored_summaries(summary.model_dump(mode="json"))}
    connection.execute(datasets.insert().values(id=dataset_id, **row))
    blobs.write(connection, dataset_id, "preview", preview.model_dump_json().encode())
    blobs.write(connection, dataset_id, "table", table)
    return dataset_id


def get(connection: Connection, dataset_id: str) -> Dataset:
    row = _find(connection, dataset_id)
    return _dataset(row, Preview.model_validate_json(_read_part(connection, dataset_id, "preview")))


def newest(connection: Connection, limit: int, offset: int, brief: bool) -> tuple[list[Dataset], int]:
    query = select(*with_summary(datasets, brief)).order_by(datasets.c.id.desc()).limit(limit).offset(offset)
    total = connection.execute(select(func.count()).select_from(datasets)).scalar_one()
    return [_dataset(row) for row in connection.execute(query)], total


def read_table(connection: Connection, dataset_id: str) -> Table | SparseTable:
    _find(connection, dataset_id, brief=True)  # the id might be a job's or a model's, which have blobs too
    return table_from_bytes(_read_part(connection, dataset_id, "table"))


def delete(connection: Connection, dataset_id: str) -> Dataset:
    row = _find(connection, dataset_id)
    if not connection.execute(datasets.delete().filter_by(id=dataset_id)).rowcount:
        raise _not_found(dataset_id)
    blobs.delete(connection, dataset_id)
    return _dataset(row)


def _find(connection: Connection, dataset_id: str, brief: bool = False) -> Row[Any]:
    row = connection.execute(select(*with_summary(datasets, brief)).filter_by(id=dataset_id)).first()
    if row is None:
        raise _not_found(dataset_id)
    return row


def _read_part(connection: Connection, dataset_id: str, part: str) -> bytes:
    data = blobs.read(connection, dataset_id, part)
    if data is None:
        raise _not_found(dataset_id)
    return data


def _dataset(row: Row[Any], preview: Preview | None = None) -> Dataset:
    return Dataset(id=row.id, name=row.name, created_at=row.created_at, preview=preview, **row.summary)


def _not_found(dataset_id: str) -> ProblemError:
    detail = f"No dataset has the id {quote(dataset_id)}. GET /datasets lists those there are."
    return ProblemError("dataset_not_found", detail, field="dataset_id")
