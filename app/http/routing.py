"""Routes that parse a JSON body or a form in one pass, and refuse query parameters that they do not know."""

from collections.abc import Awaitable, Callable, Coroutine
from functools import partial
from io import BytesIO
from tempfile import TemporaryFile
from typing import IO, Any, TypeVar, cast

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.dependencies.models import Dependant
from fastapi.routing import APIRoute
from pydantic import BaseModel
from starlette.datastructures import Headers

from svmd.app.data.tables.bounds import LargeTableError, has_helper
from svmd.app.data.tables.nesting import check_json_body
from svmd.app.errors import ProblemError
from svmd.app.http.admission import Admission, Handler
from svmd.app.http.bodies import headers_of, read_chunks
from svmd.app.http.helpers import IN_HELPER
from svmd.app.http.multipart import receive_form, serve_form
from svmd.app.http.parsing import InvalidBodyError, validate_json
from svmd.app.http.uploads import UploadForm
from svmd.app.http.validation import invalid_body, unknown_field
from svmd.app.settings import Settings

INLINE_BYTES = 128 << 10  # parses within about the GIL's switch interval, so a thread would not help
BODY_BYTES = "svmd.body_bytes"

Body = TypeVar("Body", bound=BaseModel)


class StrictRoute(APIRoute):
    """Parses and validates a body in one step. FastAPI would take two, both on the event loop."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        parameters = _query_parameters(self.dependant)
        schema = cast("type[BaseModel] | None", self.body_field and self.body_field.field_info.annotation)
        form_schema = schema if schema and issubclass(schema, UploadForm) else None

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
                return await serve_form(request, handle_form)
            return await serve_json(request, handle_json)

        async def handle_form(request: Request) -> Response:
            assert form_schema
            with TemporaryFile() as copy:
                async with receive_form(
                    request, form_schema, None if IN_HELPER in request.scope else copy
                ) as form:
                    return await here_or_in_helper(
                        request, partial(handle, _ParsedRequest(request, form)), copy
                    )

        async def handle_json(request: Request) -> Response:
            assert schema
            text = b"".join(await read_chunks(request))
            body = await parse_json(request, schema, text)
            copy = BytesIO(b"" if IN_HELPER in request.scope else text)
            del text
            return await here_or_in_helper(request, partial(handle, _ParsedRequest(request, body)), copy)

        return handle_strictly


async def here_or_in_helper(
    request: Request, handle: Callable[[], Awaitable[Response]], copy: IO[bytes]
) -> Response:
    """`copy` is the body as it was sent, in case the request has to go to a helper after all."""
    token = has_helper.set(IN_HELPER not in request.scope)
    try:
        return await handle()
    except LargeTableError:
        copy.seek(0)
    finally:
        has_helper.reset(token)
    admission: Admission = request.app.state.admission
    return await admission.delegate(request, [copy.read()])


async def parse_json(request: Request, schema: type[Body], body: bytes) -> Body:
    """Also stores the body's size in `request.scope[BODY_BYTES]`."""
    settings = request.app.state.settings
    request.scope[BODY_BYTES] = len(body)
    if len(body) <= INLINE_BYTES:
        return _parse(schema, body, settings)
    return await run_in_threadpool(_parse, schema, body, settings)


class _ParsedRequest(Request):
    """Gives FastAPI an already validated body, which it passes on without validating it again."""

    def __init__(self, request: Request, parsed: BaseModel) -> None:
        super().__init__(request.scope, request.receive)
        self._parsed = parsed
        self._json_headers = request.headers.mutablecopy()
        self._json_headers["content-type"] = "application/json"  # FastAPI calls `json` only for this type

    @property
    def headers(self) -> Headers:
        return self._json_headers

    async def body(self) -> bytes:
        return b"{}"  # FastAPI only checks that there is one

    async def json(self) -> BaseModel:
        return self._parsed


def _query_parameters(dependant: Dependant) -> list[str]:
    inherited = [name for dependency in dependant.dependencies for name in _query_parameters(dependency)]
    return [parameter.alias for parameter in dependant.query_params] + inherited


def serve_json(request: Request, handle: Handler) -> Awaitable[Response]:
    headers = headers_of(request)
    if headers.get(b"content-type", b"").partition(b";")[0].strip().lower() != b"application/json":
        detail = "Send the body as JSON, with the header Content-Type: application/json."
        if f"{request.url.path}/file" in request.app.openapi()["paths"]:
            detail += f" A file goes to {request.url.path}/file."
        raise ProblemError("unsupported_media_type", detail)
    admission: Admission = request.app.state.admission
    return admission.serve(request, headers, admission.json, handle)


def _parse(schema: type[Body], body: bytes, settings: Settings) -> Body:
    check_json_body(body, settings)
    try:
        return validate_json(schema, body)
    except InvalidBodyError as error:
        raise invalid_body(error.errors, list(schema.model_fields)) from None
