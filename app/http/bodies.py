"""Reads headers and bodies straight from ASGI. Starlette's wrappers would add 10% to a prediction."""

from fastapi import Request
from starlette.requests import ClientDisconnect

from svmd.app.errors import ProblemError


def headers_of(request: Request) -> dict[bytes, bytes]:
    """Maps each lower-case header name to its first value."""
    return dict(reversed(request.scope["headers"]))


async def read_chunks(request: Request) -> list[bytes]:
    """Call it through `Admission.serve`, which has checked the size."""
    chunks, more = [], True
    while more:
        message = await request.receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        chunks.append(message.get("body", b""))
        more = message.get("more_body", False)
    return chunks


def json_too_large(limit: int, verb: str = "is") -> ProblemError:
    detail = f"The body {verb} over {limit} bytes. Send fewer rows, or raise SVMD_MAX_JSON_BYTES."
    return ProblemError("body_too_large", detail)
