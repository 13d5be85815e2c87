"""Exporting a model in one of its formats, and importing one."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Literal, NamedTuple, TypeAlias

from fastapi import APIRouter, Query, Request, Response

from svmd.app.db.database import new_id
from svmd.app.db.writes import run_writer, write_transaction
from svmd.app.errors import Notice
from svmd.app.extras import require_extra
from svmd.app.http.helpers import defer
from svmd.app.http.idempotency import RequestIdempotency, SaveKey
from svmd.app.http.problems import problems
from svmd.app.http.routing import StrictRoute
from svmd.app.http.state import CurrentSettings, Database
from svmd.app.http.uploads import BINARY
from svmd.app.http.warnings import WARNINGS_DOCUMENTED, WARNINGS_HEADER, warnings_header
from svmd.app.models import store
from svmd.app.models.exchange.archive import write_archive
from svmd.app.models.exchange.importing import read_model
from svmd.app.models.exchange.libsvm.exporting import libsvm_warnings, write_libsvm, write_libsvm_range
from svmd.app.models.exchange.schemas import ImportModelRequest
from svmd.app.models.parts import ModelParts
from svmd.app.models.routes import Cache, Reference
from svmd.app.models.schemas import Model
from svmd.app.settings import Settings

MEDIA_TYPE = "application/octet-stream"
ExportFormat: TypeAlias = Literal["svmd", "libsvm", "libsvm-range", "onnx"]

router = APIRouter(prefix="/models", tags=["models"], route_class=StrictRoute, responses=problems(422))


@router.get(
    "/{model_id}/export",
    operation_id="export_model",
    summary="Download a model as a file",
    response_class=Response,
    responses={200: {"content": {MEDIA_TYPE: {"schema": BINARY}}, "headers": WARNINGS_DOCUMENTED}}
    | problems(404),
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
        data = exporter.write(store.parts(connection, model), settings)
    stem = f"{model.name}-{model.version}" if model.name else model.id
    headers = {
        "Content-Disposition": f'attachment; filename="{stem}{exporter.suffix}"',
        WARNINGS_HEADER: warnings_header(exporter.warnings(model)),
    }
    return Response(data, headers=headers, media_type=MEDIA_TYPE)


@router.post(
    "/import",
    operation_id="import_model",
    summary="Store an exported model, or one that LIBSVM trained",
    responses=problems(400, 413, 415),
)
async def import_model(
    form: ImportModelRequest,
    idempotency: RequestIdempotency,
    settings: CurrentSettings,
    cache: Cache,
    request: Request,
) -> Model:
    def create(save_key: SaveKey) -> str:
        new = read_model(form, settings)
        with write_transaction(idempotency.engine) as connection:
            model_id = new_id(connection)
            store.add(connection, model_id, None, new)
            save_key(connection, model_id)
        return model_id

    def create_once() -> Model:
        model_id = idempotency.once(form, "model_id", create)
        with idempotency.engine.connect() as connection:
            return store.get(connection, model_id)

    model = await run_writer(create_once)
    if not defer(request, partial(_forget_references, model)):
        cache.forget_references(model)
    return model


async def _forget_references(model: Model, request: Request) -> None:
    request.app.state.models.forget_references(model)


def _write_onnx(parts: ModelParts, settings: Settings) -> bytes:
    require_extra("onnx", "Exporting as ONNX")
    from svmd.app.models.exchange.onnx.writing import write_onnx

    return write_onnx(parts, settings)


class Exporter(NamedTuple):
    write: Callable[[ModelParts, Settings], bytes]  # or raises `not_exportable`
    suffix: str
    warnings: Callable[[Model], list[Notice]] = lambda model: []  # of what the format leaves out


EXPORTERS: dict[ExportFormat, Exporter] = {
    "svmd": Exporter(write_archive, ".svmd"),
    "libsvm": Exporter(write_libsvm, ".model", libsvm_warnings),
    "libsvm-range": Exporter(write_libsvm_range, ".range"),
    "onnx": Exporter(_write_onnx, ".onnx"),
}
