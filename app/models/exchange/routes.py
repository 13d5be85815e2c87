"""Exporting and importing models."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.concurrency import run_in_threadpool

from svmd.app.db.database import new_id
from svmd.app.http.idempotency import Remember, Retries
from svmd.app.http.problems import problems
from svmd.app.http.routing import StrictRoute
from svmd.app.http.state import CurrentSettings, Database
from svmd.app.http.uploads import BINARY
from svmd.app.models import store
from svmd.app.models.exchange.exporters import EXPORTERS, ExportFormat
from svmd.app.models.exchange.schemas import ImportModelRequest
from svmd.app.models.routes import Cache, Reference
from svmd.app.models.schemas import Model

MEDIA_TYPE = "application/octet-stream"

router = APIRouter(prefix="/models", tags=["models"], route_class=StrictRoute, responses=problems(422))


@router.get(
    "/{model_id}/export",
    operation_id="export_model",
    summary="Download a model as a file",
    response_class=Response,
    responses={200: {"content": {MEDIA_TYPE: {"schema": BINARY}}}} | problems(404),
)
def export_model(
    model_id: Reference,
    engine: Database,
    settings: CurrentSettings,
    file_format: Annotated[
        ExportFormat, Query(alias="format", description="Only svmd holds the whole of any model.")
    ] = "svmd",
) -> Response:
    write, suffix = EXPORTERS[file_format]
    with engine.connect() as connection:
        model = store.get_readable(connection, model_id)
        data = write(connection, model, settings)
    stem = f"{model.name}-{model.version}" if model.name else model.id
    headers = {"Content-Disposition": f'attachment; filename="{stem}{suffix}"'}
    return Response(data, headers=headers, media_type=MEDIA_TYPE)


@router.post(
    "/import",
    operation_id="import_model",
    summary="Store an exported model, or one that LIBSVM trained",
    responses=problems(400, 413, 415),
)
async def import_model(
    form: ImportModelRequest, retries: Retries, settings: CurrentSettings, cache: Cache
) -> Model:
    def create(remember: Remember) -> str:
        from svmd.app.models.exchange.importing import read_model  # its schemas would slow every start

        new = read_model(form, settings)
        with retries.engine.begin() as connection:
            model_id = new_id(connection)
            store.add(connection, model_id, None, new)
            remember(connection, model_id)
        return model_id

    def create_once() -> Model:
        model_id = retries.once(form, "model_id", create)
        with retries.engine.connect() as connection:
            return store.get(connection, model_id)

    model = await run_in_threadpool(create_once)
    cache.forget_references(model)
    return model
