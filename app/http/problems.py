"""Turns every exception into an RFC 9457 Problem response."""

import logging
from collections.abc import Iterator, Mapping
from http import HTTPMethod, HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.routing import Match

from svmd.app.db.failures import DATABASE_FAILURES, DISK_FULL_ERRNOS, cause, database_problem
from svmd.app.errors import Problem, ProblemError, quote
from svmd.app.http.validation import invalid_field
from svmd.solver.errors import SolverError

MEDIA_TYPE = "application/problem+json"
INFERENCE_PROTOCOL = "/v2/"  # its clients read an error from the field `error`
RETRY_SECONDS = {HTTPStatus.TOO_MANY_REQUESTS.value: "5", HTTPStatus.SERVICE_UNAVAILABLE.value: "2"}
INTERNAL_ERROR = "The service failed. Its log holds the cause."
CLIENT_ERRORS = (ProblemError, SolverError, RequestValidationError, HTTPException, ClientDisconnect)
EXPECTED = (*CLIENT_ERRORS, *DATABASE_FAILURES, OSError)

logger = logging.getLogger(__name__)


def problem_response(problem: Problem, headers: Mapping[str, str] | None = None) -> Response:
    if seconds := RETRY_SECONDS.get(problem.status):
        headers = {"Retry-After": seconds, **(headers or {})}
    return Response(problem.model_dump_json(exclude_none=True), problem.status, headers, MEDIA_TYPE)


def problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """A route's error responses, for the OpenAPI document."""
    listed: dict[int | str, dict[str, Any]] = {status: {"model": Problem} for status in statuses}
    return listed | {"default": {"model": Problem, "description": "Any other failure"}}


def handle_errors(app: FastAPI) -> None:
    for kind in (*EXPECTED, Exception):
        app.add_exception_handler(kind, answer_error)


async def answer_error(request: Request, error: Exception) -> Response:
    headers = error.headers if isinstance(error, HTTPException) else None
    problem = _to_problem(request, error).problem
    if problem.status == HTTPStatus.METHOD_NOT_ALLOWED:
        headers = {"Allow": ", ".join(_allowed_methods(request))}
    response = problem_response(problem, headers)
    if not f"{request.scope['path']}/".startswith(INFERENCE_PROTOCOL):
        return response
    del response.headers["content-length"], response.headers["content-type"]
    return JSONResponse({"error": problem.detail, "code": problem.code}, problem.status, response.headers)


def _allowed_methods(request: Request) -> Iterator[str]:
    """For the Allow header. Starlette would list only the methods of the first route with this path."""
    for method in HTTPMethod:
        scope = {**request.scope, "method": method.value}
        if any(route.matches(scope)[0] is Match.FULL for route in request.app.routes):
            yield method


def _to_problem(request: Request, error: Exception) -> ProblemError:
    match error:
        case ProblemError():
            return error
        case SolverError():
            return ProblemError(error.code, str(error))
        case RequestValidationError():
            first = error.errors()[0]
            return invalid_field(first, *first["loc"][1:])
        case HTTPException(status_code=404):
            return ProblemError("not_found", f"There is no route {quote(request.url.path)}. See /docs.")
        case HTTPException(status_code=405):
            detail = f"{quote(request.url.path)} does not take {request.method}. See /docs."
            return ProblemError("method_not_allowed", detail)
        case HTTPException() | ClientDisconnect():
            return ProblemError("bad_request", "The request could not be read.")
        case _ if isinstance(error, DATABASE_FAILURES):
            logger.error("The database failed: %s", cause(error))
            return database_problem(error)
        case OSError() if error.errno in DISK_FULL_ERRNOS:
            logger.error("The temporary folder is full: %s", error.strerror)
            detail = "The server has no room for the upload. Free some, or point TMPDIR at a larger disk."
            return ProblemError("disk_full", detail)
        case OSError():
            logger.error("A request failed.", exc_info=error)
            return ProblemError("internal_error", INTERNAL_ERROR)
        case _:  # Starlette raises it again, and the server logs it
            return ProblemError("internal_error", INTERNAL_ERROR)
