"""Admits large bodies within a budget of bytes, and sends the largest to a helper process."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from tempfile import TemporaryFile
from typing import IO, TypeAlias

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive, Scope, Send

from svmd.app.errors import ProblemError
from svmd.app.http.bodies import json_too_large
from svmd.app.http.helpers import CHUNK_BYTES, FOLLOW_UPS, FollowUp, Helpers, Outcome
from svmd.app.settings import Settings

SMALL_BYTES = 64 << 10  # uvicorn buffers this much of each connection anyway
HELPER_BYTES = 1 << 20  # a longer body goes to a helper
MEMORY_PER_BYTE = 20  # what a body takes at most, once it is parsed

Handler: TypeAlias = Callable[[Request], Awaitable[Response]]


@dataclass(frozen=True)
class BodyKind:
    """The sizes that apply to a JSON body, or to a form."""

    max_bytes: int
    too_large: Callable[[], ProblemError]
    small_bytes: int = SMALL_BYTES  # up to this, the route reads the body itself


class Admission:
    """Use it only on the event loop."""

    def __init__(self, settings: Settings) -> None:
        self.helpers = Helpers(settings)
        self.json = BodyKind(settings.max_json_bytes, partial(json_too_large, settings.max_json_bytes))
        self._budget = _Budget(settings.max_pending_bytes)
        self._timeout = settings.transfer_timeout_seconds

    def serve(
        self, request: Request, headers: dict[bytes, bytes], kind: BodyKind, handle: Handler
    ) -> Awaitable[Response]:
        """Returns what `handle` replies, here or in a helper."""
        length = int(headers.get(b"content-length", 0))
        if length > kind.max_bytes:
            raise kind.too_large()
        is_small = length <= kind.small_bytes and b"transfer-encoding" not in headers
        if is_small or FOLLOW_UPS in request.scope:  # the latter has been admitted already
            return handle(request)
        return self._admit(request, length, kind, handle)

    async def delegate(self, request: Request, chunks: list[bytes]) -> Response:
        """Sends a helper a short body that expands to, or names, many rows. Not for use in a helper."""
        with _Share(self._budget) as share:
            share.resize(sum(map(len, chunks)))
            return await self._in_helper(request, share, chunks, None)

    async def _admit(self, request: Request, length: int, kind: BodyKind, handle: Handler) -> Response:
        self._budget.check(length)  # before the client sends a body for which there is no room
        with _Share(self._budget) as share:
            chunks, more = await self._receive(request, share, kind)
            if share.size > HELPER_BYTES:
                return await self._in_helper(request, share, chunks, kind if more else None)
            share.resize(MEMORY_PER_BYTE * share.size)
            scope = {**request.scope, FOLLOW_UPS: []}
            response = await handle(Request(scope, partial(_replay, chunks)))
        return await _follow_up(request, scope[FOLLOW_UPS]) or response

    async def _in_helper(
        self, request: Request, share: "_Share", chunks: list[bytes], rest: BodyKind | None
    ) -> Response:
        """`chunks` start the body, and `rest` is given if more of it is to come."""
        with TemporaryFile() as body, ExitStack() as unless_sent:
            await run_in_threadpool(_move, chunks, body)
            while rest:
                chunks, more = await self._receive(request, share, rest)
                await run_in_threadpool(_move, chunks, body)
                rest = rest if more else None
            reply = unless_sent.enter_context(TemporaryFile())
            outcome = await self.helpers.answer(request, body, reply)
            await run_in_threadpool(body.close)  # freeing a large file takes a while
            share.resize(0)
            if outcome.failure:
                raise outcome.failure
            if response := await _follow_up(request, outcome.follow_ups):
                return response
            unless_sent.pop_all()
        return _FileReply(outcome, reply, self._budget, self._timeout)

    async def _receive(self, request: Request, share: "_Share", kind: BodyKind) -> tuple[list[bytes], bool]:
        """Returns just over HELPER_BYTES of the body, or the rest of it; and whether more is to come."""
        chunks, end, more = [], share.size + HELPER_BYTES, True
        try:
            async with asyncio.timeout(self._timeout):
                while more and share.size <= end:
                    message = await request.receive()
                    if message["type"] == "http.disconnect":
                        raise ClientDisconnect
                    chunks.append(message.get("body", b""))
                    size, more = share.size + len(chunks[-1]), message.get("more_body", False)
                    if size > kind.max_bytes:
                        raise kind.too_large()
                    share.resize(size)
        except TimeoutError:
            detail = (
                f"Less than 1 MiB of the body arrived in {self._timeout:g} seconds. "
                "Send it again, or raise SVMD_TRANSFER_TIMEOUT_SECONDS."
            )
            raise ProblemError("body_timeout", detail) from None
        return chunks, more


@dataclass
class _Budget:
    limit: int
    used: int = 0

    def check(self, extra: int, held: int = 0) -> None:
        """A request that is alone is never refused, since a retry could not help it."""
        if extra > 0 and self.used + extra > self.limit and self.used > held:
            detail = (
                "The server is busy with other large requests. "
                "Try again shortly, or raise SVMD_MAX_PENDING_BYTES."
            )
            raise ProblemError("server_busy", detail)


class _Share(AbstractContextManager["_Share"]):
    """One request's part of the budget. It counts bytes that have arrived, not bytes that are promised."""

    def __init__(self, budget: _Budget, size: int = 0) -> None:
        self._budget, self.size = budget, size
        budget.used += size

    def resize(self, size: int) -> None:
        self._budget.check(size - self.size, self.size)
        self._budget.used += size - self.size
        self.size = size

    def __exit__(self, *_: object) -> None:
        self.resize(0)


class _FileReply(Response):
    """A helper's reply. It counts against the budget until the client has read it, or has stalled."""

    def __init__(self, outcome: Outcome, file: IO[bytes], budget: _Budget, timeout: float) -> None:
        self.status_code, self.raw_headers, self.background = outcome.status, outcome.headers, None
        self._file, self._budget, self._timeout = file, budget, timeout

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        size = self._file.seek(0, os.SEEK_END)
        self._file.seek(0)
        headers = [header for header in self.raw_headers if header[0] != b"content-length"]
        headers.append((b"content-length", b"%d" % size))
        try:
            with _Share(self._budget, size), suppress(TimeoutError):  # uvicorn then closes the connection
                await send({"type": "http.response.start", "status": self.status_code, "headers": headers})
                # No read past the end: the client would have its reply while this still held the budget.
                for _ in range(0, size, CHUNK_BYTES):
                    chunk = await run_in_threadpool(self._file.read, CHUNK_BYTES)
                    async with asyncio.timeout(self._timeout):
                        await send({"type": "http.response.body", "body": chunk, "more_body": True})
                async with asyncio.timeout(self._timeout):
                    await send({"type": "http.response.body"})
        finally:
            await run_in_threadpool(self._file.close)


def _move(chunks: list[bytes], file: IO[bytes]) -> None:
    file.writelines(chunks)
    file.flush()
    chunks.clear()


async def _replay(chunks: list[bytes]) -> Message:
    body = b"".join(chunks)
    chunks.clear()
    return {"type": "http.request", "body": body}


async def _follow_up(request: Request, follow_ups: list[FollowUp]) -> Response | None:
    response = None
    for follow_up in follow_ups:
        response = await follow_up(request) or response
    return response
