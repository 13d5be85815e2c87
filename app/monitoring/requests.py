"""Gives each request an id, logs it and records its metrics."""

import asyncio
import logging
import re
from collections.abc import Awaitable
from functools import cache
from http import HTTPMethod
from random import Random
from time import perf_counter

from prometheus_client import Counter, Histogram, disable_created_metrics
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from svmd.app.logs.lines import current_request, format_line, write_lines

ID_HEADER = b"x-request-id"
VALID_ID = re.compile(rb"[\w.:=-]{1,128}")
PROBLEM_CODE = re.compile(rb'"code":"(\w+)"')
METHODS = frozenset(method.value for method in HTTPMethod)
MAX_BATCHED_LINES = 8  # fits in PIPE_BUF (4 KiB), so the write is atomic
BUCKETS = (0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30, 120)

disable_created_metrics()  # type: ignore[no-untyped-call]
REQUESTS = Counter("svmd_http_requests", "Requests answered.", ["method", "route", "status"])
DURATIONS = Histogram(
    "svmd_http_request_duration_seconds",
    "From a request's headers to the end of its reply.",
    ["method", "route"],
    buckets=BUCKETS,
)

logger = logging.getLogger(__name__)
_random = Random()  # request ids need not be secret, and this avoids a system call


class RequestMonitor:
    """Wraps the whole application, so that refusals and crashes are seen too."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._lines: list[bytes] = []

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, request_id, status, problem = perf_counter(), _request_id(scope), 500, b""
        current_request.set(request_id.decode())  # never reset: the server logs a crash after this returns

        def send_with_id(message: Message) -> Awaitable[None]:
            nonlocal status, problem
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), (ID_HEADER, request_id)]
                # zttp would keep the connection open without saying so, and `ab -k` would wait for its end.
                if scope["http_version"] == "1.0":
                    message["headers"].append((b"connection", b"close"))
            elif status >= 400:
                problem = problem or message.get("body", b"")
            return send(message)

        try:
            await self._app(scope, receive, send_with_id)
        finally:
            if line := _record(scope, status, problem, perf_counter() - started):
                self._log(line)

    def _log(self, line: bytes) -> None:
        """Batches the lines of one event loop iteration into one write."""
        self._lines.append(line)
        if len(self._lines) == 1:
            asyncio.get_running_loop().call_soon(self._flush)
        elif len(self._lines) == MAX_BATCHED_LINES:
            self._flush()

    def _flush(self) -> None:
        if self._lines:
            write_lines(b"".join(self._lines))
            self._lines.clear()


def _request_id(scope: Scope) -> bytes:
    """The request's X-Request-Id, so that the caller's logs can be joined with ours, or else a new id."""
    for name, value in scope["headers"]:
        if name == ID_HEADER and VALID_ID.fullmatch(value):
            return bytes(value)
    return b"%024x" % _random.getrandbits(96)


@cache  # `labels` validates its arguments and takes a lock on every call
def _series(method: str, route: str, status: int) -> tuple[Counter, Histogram]:
    return REQUESTS.labels(method, route, status), DURATIONS.labels(method, route)


def _record(scope: Scope, status: int, problem: bytes, seconds: float) -> bytes | None:
    """Updates the metrics and returns the log line.

    Both use the route's template, because actual paths are unbounded in number and hold model names.
    """
    method = scope["method"] if scope["method"] in METHODS else "other"
    route = scope["route"].path if "route" in scope else "none"
    requests, durations = _series(method, route, status)
    requests.inc()
    durations.observe(seconds)
    failed = status >= 500
    if not logger.isEnabledFor(logging.ERROR if failed else logging.INFO):
        return None
    fields = {"method": method, "route": route, "status": status, "microseconds": int(seconds * 1e6)}
    if problem and (code := PROBLEM_CODE.search(problem)):  # its detail may quote the data
        fields["code"] = code[1].decode()
    # Bypasses `logging`, since building a LogRecord would cost more than the rest of this module.
    return format_line("error" if failed else "info", logger.name, "Request", fields)
