"""The helper processes that answer large requests, since one long C call in a thread would hold the GIL.

A helper runs the same application as the server, on one request at a time. The body and the reply are
unnamed temporary files. Their descriptors go over a socket, and so do the pickled scope and `Outcome`.
"""

import asyncio
import gc
import logging
import os
import pickle
import socket
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import IO, Any, TypeAlias

from fastapi import Request, Response
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Scope

from svmd.app import memory
from svmd.app.errors import ProblemError
from svmd.app.logs.lines import current_request
from svmd.app.settings import Settings

MODULE = "svmd.app.helper"
IDLE_SECONDS = 600  # an idle helper is then stopped, which returns its memory
MAX_GROWTH = 768 << 20  # so is one that has grown by this much, since its allocators keep part of that
CHUNK_BYTES = 1 << 20
FOLLOW_UPS, IN_HELPER = "svmd.follow_ups", "svmd.in_helper"  # keys of the scope
SCOPE_KEYS = ("type", "asgi", "http_version", "method", "scheme", "path", "query_string", "headers")

FollowUp: TypeAlias = Callable[[Request], Awaitable[Response | None]]

logger = logging.getLogger(__name__)


def defer(request: Request, follow_up: FollowUp) -> bool:
    """Has the server call `follow_up` once the request's body is released. It may replace the reply.

    This is for long waits, and for changes to the server's own state. `follow_up` must be picklable.
    Returns False for a small request, whose route does that work itself.
    """
    if FOLLOW_UPS in request.scope:
        request.scope[FOLLOW_UPS].append(follow_up)
    return FOLLOW_UPS in request.scope


@dataclass
class Outcome:
    """A helper's reply, without the body."""

    status: int = 500
    headers: list[tuple[bytes, bytes]] = field(default_factory=list)
    follow_ups: list[FollowUp] = field(default_factory=list)
    failure: OSError | None = None  # why the reply is incomplete
    growth: int = 0  # of the helper's peak memory since it started, in bytes


class Helpers:
    """Use it only on the event loop. Requests wait their turn, and a helper starts when it is needed."""

    def __init__(self, settings: Settings) -> None:
        self._all = [_Helper(settings) for _ in range(settings.helper_processes)]
        self._threads = ThreadPoolExecutor(len(self._all), "helper")
        self._idle: asyncio.LifoQueue[_Helper] = asyncio.LifoQueue()  # the last one used is running
        for helper in self._all:
            self._idle.put_nowait(helper)

    async def answer(self, request: Request, body: IO[bytes], reply: IO[bytes]) -> Outcome:
        scope = {key: request.scope[key] for key in SCOPE_KEYS} | {"id": current_request.get()}
        loop, helper = asyncio.get_running_loop(), await self._idle.get()
        try:
            if await request.is_disconnected():  # the client gave up while it waited
                raise ClientDisconnect
            return await loop.run_in_executor(self._threads, helper.answer, scope, body, reply)
        except (ConnectionError, EOFError, pickle.UnpicklingError):
            logger.error("A helper process ended with status %s.", helper.stop())
            detail = (
                "The process that handled this request ended, probably for want of memory. "
                "Send fewer rows, or give the server more memory."
            )
            raise ProblemError("out_of_memory", detail) from None
        except asyncio.CancelledError:
            helper.stop()
            raise
        finally:
            self._idle.put_nowait(helper)

    async def stop_idle(self) -> None:
        idle = [self._idle.get_nowait() for _ in range(self._idle.qsize())]
        for helper in reversed(idle):
            self._idle.put_nowait(helper)
        for helper in idle:
            if time.monotonic() - helper.last_used > IDLE_SECONDS:
                helper.stop()

    def close(self) -> None:
        for helper in self._all:
            helper.stop()


class _Helper:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._process: subprocess.Popen[bytes] | None = None
        self._socket: socket.socket | None = None
        self.last_used = 0.0

    def answer(self, scope: Scope, body: IO[bytes], reply: IO[bytes]) -> Outcome:
        if self._socket is None or self._process is None or self._process.poll() is not None:
            self.stop()
            self._socket = self._start()
        connection = self._socket
        socket.send_fds(connection, [b"."], [body.fileno(), reply.fileno()])
        outcome: Outcome = _exchange(connection, scope)
        self.last_used = time.monotonic()
        if outcome.growth > MAX_GROWTH:
            self.stop()
        return outcome

    def stop(self) -> int | None:
        """Returns the exit status."""
        process, connection, self._process, self._socket = self._process, self._socket, None, None
        if process:
            process.kill()
        if connection:
            connection.close()
        return process.wait() if process else None

    def _start(self) -> socket.socket:
        ours, theirs = socket.socketpair()
        with theirs:  # -P keeps the user's folder off the path
            self._process = subprocess.Popen([sys.executable, "-P", "-m", MODULE], stdin=theirs.fileno())
        self._socket = ours
        _exchange(ours, self._settings)
        return ours


def _exchange(connection: socket.socket, message: object) -> Any:
    connection.sendall(pickle.dumps(message))
    return _load(connection)


def _load(connection: socket.socket) -> Any:
    with connection.makefile("rb") as file:
        return pickle.load(file)


class ServerLink:
    """A helper's end of the socket. The server sends a message only when its last one has been answered."""

    def __init__(self) -> None:
        self._socket = socket.socket(fileno=sys.stdin.fileno())

    def read_settings(self) -> Settings:
        settings: Settings = _load(self._socket)
        self._socket.sendall(pickle.dumps(None))
        return settings

    def serve(self, app: ASGIApp) -> None:
        """Returns when the server has gone."""
        peak_at_start = memory.own_peak()
        with suppress(ConnectionError, EOFError), asyncio.Runner() as runner:
            while True:
                descriptors = socket.recv_fds(self._socket, 1, 2)[1]
                scope = _load(self._socket)
                with os.fdopen(descriptors[0], "rb") as body, os.fdopen(descriptors[1], "wb", 0) as reply:
                    outcome = runner.run(_call(app, scope, body, reply))
                outcome.growth = memory.own_peak() - peak_at_start
                self._socket.sendall(pickle.dumps(outcome))
                gc.collect()  # an error's traceback is a cycle, which holds the body


async def _call(app: ASGIApp, scope: Scope, body: IO[bytes], reply: IO[bytes]) -> Outcome:
    outcome, is_read, is_answered = Outcome(), False, False
    current_request.set(scope.pop("id"))
    body.seek(0)

    async def receive() -> Message:
        nonlocal is_read
        if is_read:  # a streamed reply waits for a disconnection
            await asyncio.Future()
        chunk = body.read(CHUNK_BYTES)
        is_read = not chunk
        return {"type": "http.request", "body": chunk, "more_body": bool(chunk)}

    async def send(message: Message) -> None:
        nonlocal is_answered
        if message["type"] == "http.response.start":
            outcome.status, outcome.headers = message["status"], list(message["headers"])
            reply.seek(0)
            reply.truncate()
        rest = memoryview(message.get("body", b""))
        while rest:
            rest = rest[reply.write(rest) :]
        is_answered = message["type"] == "http.response.body" and not message.get("more_body")

    try:
        await app({**scope, FOLLOW_UPS: outcome.follow_ups, IN_HELPER: True}, receive, send)
    except Exception as error:
        logger.exception("A request failed.")
        if not is_answered:
            outcome.failure = OSError(error.errno if isinstance(error, OSError) else 0, "No whole reply")
    return outcome
