"""Pays before a user's first training for what happens once: imports, routes, threads and queries."""

from fastapi import FastAPI
from starlette.types import Message

# One class, so it is refused, but only once its rows have been read. Nothing is stored.
REFUSED = b'{"X": [[0], [1]], "y": [0, 0]}'


async def rehearse(app: FastAPI) -> None:
    """Called inside the guard, the log and the metrics, which see nothing of it."""

    async def receive() -> Message:
        return {"type": "http.request", "body": REFUSED}

    async def discard(_: Message) -> None:
        pass

    headers = [(b"content-type", b"application/json")]
    scope = {"type": "http", "method": "POST", "path": "/train", "query_string": b"", "headers": headers}
    await app(scope, receive, discard)
