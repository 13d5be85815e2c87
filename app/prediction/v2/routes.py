"""The routes under /v2. The protocol has its own clients, so they are left out of the OpenAPI document."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeAlias

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute
from sqlalchemy import Engine
from starlette.routing import Route

from svmd.app.background import check_health
from svmd.app.db.failures import DATABASE_FAILURES
from svmd.app.http.admission import HELPER_BYTES
from svmd.app.http.bodies import headers_of, read_chunks
from svmd.app.http.helpers import IN_HELPER
from svmd.app.models import store
from svmd.app.prediction.serving import INLINE_TEXT_BYTES, ServedModel
from svmd.app.prediction.v2.bodies import Body, accepted_encoding, read_headers
from svmd.app.prediction.v2.serving import read_request, run_inference, signature_of
from svmd.app.prediction.v2.tensors import Tensor

EXTENSIONS = ["binary_tensor_data", "model_configuration"]
MODEL_PATHS = ("/v2/models/{name}", "/v2/models/{name}/versions/{version}")

Endpoint: TypeAlias = Callable[[Request], Awaitable[Response]]


class _DirectRoute(APIRoute):
    """Hands the request straight to the endpoint, which has nothing for FastAPI to resolve."""

    def get_route_handler(self) -> Any:
        return self.endpoint


router = APIRouter(route_class=_DirectRoute, include_in_schema=False)


def _model_route(method: str, ending: str) -> Callable[[Endpoint], Endpoint]:
    def add(endpoint: Endpoint) -> Endpoint:
        for model in MODEL_PATHS:
            router.add_api_route(model + ending, endpoint, methods=[method])
        return endpoint

    return add


@_model_route("POST", "/infer")
async def infer(request: Request) -> Response:
    """Predicts from JSON or binary tensors. `version` is a number or an alias."""
    admission, headers = request.app.state.admission, headers_of(request)
    handle = partial(_infer, *read_headers(request, headers))
    response: Response = await admission.serve(request, headers, admission.json, handle)
    return response


async def _infer(compression: str | None, json_length: int | None, request: Request) -> Response:
    limit, chunks = request.app.state.settings.max_json_bytes, await read_chunks(request)
    body = Body(chunks, sum(map(len, chunks)), compression, json_length)
    if compression and IN_HELPER not in request.scope and body.expands_beyond(HELPER_BYTES):
        response: Response = await request.app.state.admission.delegate(request, chunks)
        return response
    del chunks  # `body` frees them once they are joined
    model = await _model(request)
    encoding = accepted_encoding(request)
    if body.encoding or body.size > HELPER_BYTES or (body.json_length or body.size) > INLINE_TEXT_BYTES:
        return await run_in_threadpool(lambda: run_inference(model, *read_request(body, limit), encoding))
    inference, tensors = read_request(body, limit)
    reply = partial(run_inference, model, inference, tensors, encoding)
    return reply() if _runs_inline(model, tensors, body.size) else await run_in_threadpool(reply)


SHORTCUTS = [Route(f"{model}/infer", infer) for model in MODEL_PATHS]


@_model_route("GET", "")
async def describe_model(request: Request) -> Response:
    """The model's versions, inputs and outputs."""
    model, state = await _model(request), request.app.state
    signature, name = signature_of(model), model.summary.name
    versions = [model.summary.version] if model.summary.version else []
    if name and state.models.database_answers:
        with suppress(*DATABASE_FAILURES):  # clients read this before they infer, which needs no database
            versions = await run_in_threadpool(_versions, state.engine, name)
    tensors = {
        side: [{"name": name, "datatype": datatype, "shape": shape} for name, datatype, shape in declared]
        for side, declared in (
            ("inputs", signature.inputs.describe()),
            ("outputs", signature.outputs.describe()),
        )
    }
    identity = {"name": signature.name, "versions": list(map(str, versions)), "platform": signature.platform}
    return JSONResponse(identity | tensors)


@_model_route("GET", "/config")
async def get_triton_config(request: Request) -> Response:
    """The inputs and outputs, as Triton's model configuration."""
    signature = signature_of(await _model(request))
    tensors = {
        side: [
            {"name": name, "data_type": f"TYPE_{datatype.replace('BYTES', 'STRING')}", "dims": shape}
            for name, datatype, shape in declared
        ]
        for side, declared in (
            ("input", signature.inputs.describe()),
            ("output", signature.outputs.describe()),
        )
    }
    identity = {"name": signature.name, "platform": signature.platform, "max_batch_size": 0}
    return JSONResponse(identity | tensors)


@_model_route("GET", "/ready")
async def check_model(request: Request) -> Response:
    """Loads the model, and answers once it can predict."""
    return JSONResponse({"name": signature_of(await _model(request)).name, "ready": True})


@router.get("/v2")
async def describe_server(request: Request) -> Response:
    """The server's name, version and protocol extensions."""
    return JSONResponse({"name": "svmd", "version": request.app.version, "extensions": EXTENSIONS})


@router.head("/v2/health/live", include_in_schema=False)
@router.head("/v2/health/ready", include_in_schema=False)
@router.get("/v2/health/live")
@router.get("/v2/health/ready")
async def check_server(request: Request) -> Response:
    """Answers 200, even while the database is down."""
    check_health()
    return JSONResponse({"live": True, "ready": True})  # the specification has `live`; KServe reads `ready`


async def _model(request: Request) -> ServedModel:
    name, version = request.path_params["name"], request.path_params.get("version")
    reference = f"{name}@{version}" if version else name
    model: ServedModel = await request.app.state.models.get(reference, ServedModel)
    return model


def _versions(engine: Engine, name: str) -> list[int]:
    with engine.connect() as connection:
        return store.versions(connection, name)


def _runs_inline(model: ServedModel, tensors: list[Tensor], body_bytes: int) -> bool:
    first = tensors[0]
    if len(tensors) == 1 and first.datatype != "BYTES" and first.shape[1:] > [1]:  # a matrix
        return model.runs_inline(first.shape[0])
    return model.runs_inline(first.shape[0] if first.shape else 1, len(tensors), body_bytes)
