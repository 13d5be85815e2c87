"""Routes that parse a JSON body in one pass, and refuse query parameters that they do not know."""

from collections.abc import Callable, Coroutine
from typing import Any, cast

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.dependencies.models import Dependant
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError

from app.errors import ProblemError
from app.http.validation import invalid_body, unknown_field

INLINE_BYTES = 64 << 10  # parsed in less time than a hop to a thread takes


class StrictRoute(APIRoute):
    """FastAPI alone builds Python objects from the body and then validates them, on the event loop."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        parameters = _query_parameters(self.dependant)
        schema = cast("type[BaseModel] | None", self.body_field and self.body_field.field_info.annotation)

        async def handle_strictly(request: Request) -> Response:
            body = await _read_body(request) if schema else b""
            for name in request.query_params:
                if name not in parameters:
                    raise unknown_field(name, parameters, "query parameter")
            if schema is None:
                return await handle(request)
            small = len(body) <= INLINE_BYTES
            parsed = _parse(schema, body) if small else await run_in_threadpool(_parse, schema, body)
            return await handle(_ParsedRequest(request, body, parsed))

        return handle_strictly


class _ParsedRequest(Request):
    """Hands FastAPI the finished model, which it passes on without validating it again."""

    def __init__(self, request: Request, body: bytes, parsed: BaseModel) -> None:
        super().__init__(request.scope, request.receive)
        self._raw, self._parsed = body, parsed

    async def body(self) -> bytes:
        return self._raw

    async def json(self) -> BaseModel:
        return self._parsed


def _query_parameters(dependant: Dependant) -> list[str]:
    inherited = [name for dependency in dependant.dependencies for name in _query_parameters(dependency)]
    return [parameter.alias for parameter in dependant.query_params] + inherited


async def _read_body(request: Request) -> bytes:
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise ProblemError(
            "unsupported_media_type", "Send the body as JSON, with the header Content-Type: application/json."
        )
    # Starlette's own limit answers in plain text, whatever the handlers say.
    limit = request.app.state.settings.max_json_bytes
    chunks, size = [], 0
    async for chunk in request.stream():
        chunks.append(chunk)
        size += len(chunk)
        if max(size, int(request.headers.get("content-length", 0))) > limit:
            raise ProblemError(
                "body_too_large",
                f"The body is over {limit} bytes. Send fewer rows, or raise SVMD_MAX_JSON_BYTES.",
            )
    return b"".join(chunks)


def _parse(schema: type[BaseModel], body: bytes) -> BaseModel:
    try:
        return schema.model_validate_json(body)
    except ValidationError as error:
        raise invalid_body(error.errors(include_url=False), list(schema.model_fields)) from None
