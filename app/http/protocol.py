"""Spares uvicorn two copies of a request's body, and a second write for a reply's, which wakes the client."""

import asyncio
from typing import Any, cast

from app.http.upgrades import DecliningProtocol

HEAD_OF_SUCCESS = b"HTTP/1.1 200 "


class LeanProtocol(DecliningProtocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.transport = cast("asyncio.Transport", _HeadHolder(transport, self.loop))

    def on_body(self, body: bytes) -> None:
        """uvicorn adds each chunk to a bytearray and then makes bytes of it. Empty bytes make no copy."""
        if cycle := cast("Any", self.cycle):
            if not cycle.body:
                cycle.body = b""
            elif isinstance(cycle.body, bytes):
                cycle.body = bytearray(cycle.body)
        super().on_body(body)


class _HeadHolder:
    """A head waits for the next write, but no longer than one turn of the loop."""

    def __init__(self, transport: asyncio.Transport, loop: asyncio.AbstractEventLoop) -> None:
        self._transport, self._loop, self._head = transport, loop, b""
        self.is_closing = transport.is_closing

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        if self._head:
            head, self._head = self._head, b""
            self._transport.writelines((head, data))
        elif data[: len(HEAD_OF_SUCCESS)] == HEAD_OF_SUCCESS:
            self._head = bytes(data)
            self._loop.call_soon(self._release)
        else:
            self._transport.write(data)

    def close(self) -> None:
        self._release()
        self._transport.close()

    def _release(self) -> None:
        head, self._head = self._head, b""
        if head and not self.is_closing():
            self._transport.write(head)
