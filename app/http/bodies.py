"""Reads headers and bodies straight from ASGI. Starlette's wrappers would add 10% to a prediction."""

from fastapi import Request
from starlette.requests import ClientDisconnect

from svmd.app.errors import ProblemError


def headers_of(request: Request) -> dict[bytes, bytes]:
    """Maps each lower-case header name to its first value."""
    return dict(reversed(request.scope["headers"]))


async def read_chunks(request: Request, headers: dict[bytes, bytes]) -> list[bytes]:
    """Enforces the size limit here, because Starlette's limit replies in plain text, not with a Problem."""
    limit = request.app.state.settings.max_json_bytes
    check_size(int(headers.get(b"content-length", 0)), limit)
    chunks, size, more = [], 0, True
    while more:
        message = await request.receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        chunks.append(message.get("body", b""))
        size, more = size + len(chunks[-1]), message.get("more_body", False)
        check_size(size, limit)
    return chunks


def check_size(size: int, limit: int, verb: str = "is") -> None:
    if size > limit:
        detail = f"The body {verb} over {limit} bytes. Send fewer rows, or raise SVMD_MAX_JSON_BYTES."
        raise ProblemError("body_too_large", detail)
