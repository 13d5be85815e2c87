"""The dataset routes."""

import re
from collections.abc import Callable
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Path

from svmd.app.data.readers.files import read_file
from svmd.app.data.tables.table import SparseTable, Table
from svmd.app.datasets import store
from svmd.app.datasets.description import describe
from svmd.app.datasets.feedback import table_from_feedback
from svmd.app.datasets.json_table import table_from_request
from svmd.app.datasets.schemas import (
    CONTROL_CHARACTERS,
    MAX_NAME_LENGTH,
    Dataset,
    DatasetFileRequest,
    DatasetRequest,
)
from svmd.app.db import staging
from svmd.app.db.writes import run_writer, write
from svmd.app.http.idempotency import Idempotency, RequestIdempotency, SaveKey
from svmd.app.http.listing import Brief, Paging, Search
from svmd.app.http.problems import problems
from svmd.app.http.routing import StrictRoute
from svmd.app.http.schemas import Page, RequestBody
from svmd.app.http.state import CurrentSettings, Database
from svmd.app.http.validation import refuse_given
from svmd.app.models.log.buffer import Log

router = APIRouter(prefix="/datasets", tags=["datasets"], route_class=StrictRoute, responses=problems(422))

DatasetId = Annotated[str, Path(description="A dataset's id.", examples=["0006655e0b6f12a87c3d90e15b24f6a8"])]


class DatasetPage(Page[Dataset]):
    pass


@router.post(
    "",
    operation_id="create_dataset",
    summary="Store rows as a dataset",
    responses=problems(400, 404, 413, 415),
)
async def create_dataset(
    body: DatasetRequest, idempotency: RequestIdempotency, settings: CurrentSettings, log: Log
) -> Dataset:
    if body.feedback is None:
        return await run_writer(
            _create, idempotency, body, body.name, lambda: table_from_request(body, settings)
        )
    refuse_given(body, ["records", "X", "y", "feature_names"], "with feedback, the rows come from the log")
    await log.catch_up()
    read = partial(table_from_feedback, idempotency.engine, body.feedback, body.keep_case, settings)
    return await run_writer(_create, idempotency, body, body.name, read)


@router.post(
    "/file",
    operation_id="create_dataset_from_file",
    summary="Store a file as a dataset",
    responses=problems(400, 413, 415),
)
async def create_dataset_from_file(
    form: DatasetFileRequest, idempotency: RequestIdempotency, settings: CurrentSettings
) -> Dataset:
    read = partial(read_file, form.file.path, form.file.filename, form.file_options(), settings)
    filename = re.sub(f"[{CONTROL_CHARACTERS}]", "", form.file.filename or "")[:MAX_NAME_LENGTH]
    return await run_writer(_create, idempotency, form, form.name or filename or None, read)


@router.get("", operation_id="list_datasets", summary="List datasets, newest first")
def list_datasets(
    engine: Database, window: Paging, brief: Brief = False, search: Search = None
) -> DatasetPage:
    with engine.connect() as connection:
        items, total = store.newest(connection, window.limit, window.offset, brief, search)
    return DatasetPage(items=items, total=total)


@router.get(
    "/{dataset_id}",
    operation_id="get_dataset",
    summary="Get a dataset, with a preview of its rows",
    responses=problems(404),
)
def get_dataset(dataset_id: DatasetId, engine: Database) -> Dataset:
    with engine.connect() as connection:
        return store.get(connection, dataset_id)


@router.delete(
    "/{dataset_id}",
    operation_id="delete_dataset",
    summary="Delete a dataset, leaving its models whole",
    responses=problems(404),
)
async def delete_dataset(dataset_id: DatasetId, engine: Database) -> Dataset:
    deleted = await write(engine, store.delete, dataset_id)
    await staging.sweep_now(engine, dataset_id)
    return deleted


def _create(
    idempotency: Idempotency, body: RequestBody, name: str | None, read: Callable[[], Table | SparseTable]
) -> Dataset:
    def create(save_key: SaveKey) -> str:
        table = read()
        summary, preview = describe(table)
        with staging.storing(idempotency.engine, store.parts(table, preview)) as (connection, dataset_id):
            store.add(connection, dataset_id, name, summary)
            save_key(connection, dataset_id)
        return dataset_id

    return get_dataset(idempotency.once(body, "dataset_id", create), idempotency.engine)
