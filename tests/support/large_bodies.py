"""JSON bodies that are long enough for a helper process."""

import json

MEBIBYTE = 1 << 20
JSON = {"Content-Type": "application/json"}


def padded(body, size=2 * MEBIBYTE):
    """The same JSON, with white space after its commas."""
    text = body if isinstance(body, str) else json.dumps(body)
    return text.replace(", ", "," + " " * (size // text.count(", ") + 1)).encode()


def post(server, path, content, **headers):
    return server.http.post(path, content=content, headers=JSON | headers)
