"""Spares uvicorn two copies of a request's body, and a second write for a reply's, which wakes the client."""

import asyncio
from typing import Any, cast

from svmd.app.http.upgrades import DecliningProtocol

HEAD_OF_SUCCESS = b"HTTP/1.1 200 "
SHORT_REPLY_BYTES = 1024


class LeanProtocol(DecliningProtocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.transport = cast("asyncio.Transport", _Holder(transport, self.loop))

    def on_body(self, body: bytes) -> None:
        """uvicorn adds each chunk to a bytearray and then makes bytes of it. Empty bytes make no copy."""
        if cycle := cast("Any", self.cycle):
            if not cycle.body:
                cycle.body = b""
            elif isinstance(cycle.body, bytes):
                cycle.body = bytearray(cycle.body)
        super().on_body(body)


class _Holder:
    """A head waits for its body, and a short reply for the others of its turn of the loop, but no longer."""

    def __init__(self, transport: asyncio.Transport, loop: asyncio.AbstractEventLoop) -> None:
        self._transport, self._loop, self._held = transport, loop, b""
        self.is_closing = transport.is_closing

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        if self._held and len(self._held) + len(data) <= SHORT_REPLY_BYTES:
            self._held += data
        elif self._held:
            held, self._held = self._held, b""
            self._transport.writelines((held, data))
        elif data[: len(HEAD_OF_SUCCESS)] == HEAD_OF_SUCCESS:
            self._held = bytes(data)
            self._loop.call_soon(self._release)
        else:
            self._transport.write(data)

    def close(self) -> None:
        self._release()
        self._transport.close()

    def _release(self) -> None:
        held, self._held = self._held, b""
        if held and not self.is_closing():
            self._transport.write(held)
