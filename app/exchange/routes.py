"""Exporting and importing models."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from app.exchange.exporters import EXPORTERS, ExportFormat
from app.http.problems import problems
from app.http.routing import StrictRoute
from app.http.state import CurrentSettings, Database
from app.http.uploads import BINARY
from app.models import store
from app.models.routes import Reference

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
    exporter = EXPORTERS[file_format]
    with engine.connect() as connection:
        model = store.get_readable(connection, model_id)
        data = exporter.write(connection, model, settings)
    stem = f"{model.name}-{model.version}" if model.name else model.id
    headers = {"Content-Disposition": f'attachment; filename="{stem}{exporter.suffix}"'}
    return Response(data, headers=headers, media_type=MEDIA_TYPE)
