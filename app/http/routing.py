"""Routes that parse a JSON body or a form in one pass, and refuse query parameters that they do not know."""

from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any, cast

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.dependencies.models import Dependant
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError

from app.errors import ProblemError
from app.http.multipart import receive_form
from app.http.uploads import FileForm
from app.http.validation import invalid_body, unknown_field
from app.settings import Settings
from app.tables.nesting import check_json_body

INLINE_BYTES = 64 << 10  # parsed in less time than a hop to a thread takes


class StrictRoute(APIRoute):
    """FastAPI alone builds Python objects from the body and then validates them, on the event loop."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        parameters = _query_parameters(self.dependant)
        schema = cast("type[BaseModel] | None", self.body_field and self.body_field.field_info.annotation)
        form_schema = schema if schema and issubclass(schema, FileForm) else None

        async def handle_strictly(request: Request) -> Response:
            for name in request.query_params:
                if name in parameters:
                    continue
                if schema and name in schema.model_fields:
                    detail = f"{name} is a field of the body, not a query parameter. Send it there."
                    raise ProblemError("unknown_field", detail, field=name)
                raise unknown_field(name, parameters, "query parameter")
            if schema is None:
                return await handle(request)
            if form_schema:
                async with receive_form(request, form_schema) as form:
                    return await handle(_ParsedRequest(request, form))
            body = await _read_body(request)
            request.state.body_bytes = len(body)
            small = len(body) <= INLINE_BYTES
            parse = partial(_parse, schema, body, request.app.state.settings)
            parsed = parse() if small else await run_in_threadpool(parse)
            del body, parse  # the route may wait long for its job
            return await handle(_ParsedRequest(request, parsed))

        return handle_strictly


class _ParsedRequest(Request):
    """Hands FastAPI the finished model, which it passes on without validating it again."""

    def __init__(self, request: Request, parsed: BaseModel) -> None:
        super().__init__(request.scope, request.receive)
        self._parsed = parsed
        if isinstance(parsed, FileForm):  # FastAPI asks for `json` only under this type
            self._headers = request.headers.mutablecopy()
            self._headers["content-type"] = "application/json"

    async def body(self) -> bytes:
        return b"{}"  # FastAPI only checks that there is one

    async def json(self) -> BaseModel:
        return self._parsed


def _query_parameters(dependant: Dependant) -> list[str]:
    inherited = [name for dependency in dependant.dependencies for name in _query_parameters(dependency)]
    return [parameter.alias for parameter in dependant.query_params] + inherited


async def _read_body(request: Request) -> bytes:
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        detail = "Send the body as JSON, with the header Content-Type: application/json."
        if f"{request.url.path}/file" in request.app.openapi()["paths"]:
            detail += f" A file goes to {request.url.path}/file."
        raise ProblemError("unsupported_media_type", detail)
    # Starlette's own limit answers in plain text, whatever the handlers say.
    limit = request.app.state.settings.max_json_bytes
    _check_size(int(request.headers.get("content-length", 0)), limit)
    chunks, size = [], 0
    async for chunk in request.stream():
        chunks.append(chunk)
        size += len(chunk)
        _check_size(size, limit)
    return b"".join(chunks)


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        detail = f"The body is over {limit} bytes. Send fewer rows, or raise SVMD_MAX_JSON_BYTES."
        raise ProblemError("body_too_large", detail)


def _parse(schema: type[BaseModel], body: bytes, settings: Settings) -> BaseModel:
    check_json_body(body, settings)
    try:
        return schema.model_validate_json(body)
    except ValidationError as error:
        raise invalid_body(error.errors(include_url=False), list(schema.model_fields)) from None
