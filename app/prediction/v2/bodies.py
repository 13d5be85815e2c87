"""The protocol's bodies: JSON followed by binary tensors, optionally compressed as a whole."""

import re
import zlib
from dataclasses import dataclass

from fastapi import Request, Response

from svmd.app.errors import ProblemError, quote
from svmd.app.http.bodies import check_size, headers_of, read_chunks

JSON_LENGTH = "Inference-Header-Content-Length"
WINDOW_BITS = {"gzip": 31, "deflate": 15}  # zlib's `wbits` selects the container format
ACCEPTED = re.compile(r"\b(gzip|deflate)\b(?!\s*;\s*q=0(\.0*)?\s*(,|$))")
ALIGNMENT = 8
MIN_COMPRESSED_BYTES = 1024


@dataclass(slots=True)
class Body:
    """A request's raw body, not yet decompressed."""

    chunks: list[bytes]
    size: int
    encoding: str | None
    json_length: int | None

    def split(self, limit: int) -> tuple[bytes, memoryview]:
        """Returns the JSON and the binary tensors, which are aligned so that NumPy need not copy them."""
        chunks = [_decompress(b"".join(self.chunks), self.encoding, limit)] if self.encoding else self.chunks
        self.chunks = []
        if self.json_length is None:
            return b"".join(chunks), memoryview(b"")
        start = -self.json_length % ALIGNMENT
        data, end = b"".join([bytes(start), *chunks]), start + self.json_length
        if end > len(data):
            detail = f"{JSON_LENGTH} is {self.json_length}, but the body has {len(data) - start} bytes."
            raise ProblemError("bad_request", detail)
        return data[start:end], memoryview(data)[end:]


async def receive(request: Request) -> Body:
    """Ignores Content-Type, because Triton's client sends none."""
    headers = headers_of(request)
    encoding = headers.get(b"content-encoding", b"identity").decode("latin-1").strip().lower()
    if encoding != "identity" and encoding not in WINDOW_BITS:
        detail = f"Content-Encoding is {quote(encoding)}. Use gzip or deflate, or no compression."
        raise ProblemError("unsupported_media_type", detail)
    length = request.headers.get(JSON_LENGTH)
    if length is not None and not re.fullmatch("[1-9][0-9]{0,17}", length):
        detail = f"{JSON_LENGTH} is {quote(length)}. Give the bytes of JSON that come before the tensors."
        raise ProblemError("bad_request", detail)
    chunks = await read_chunks(request, headers)
    size = sum(map(len, chunks))
    return Body(chunks, size, encoding if encoding in WINDOW_BITS else None, int(length) if length else None)


def accepted_encoding(request: Request) -> str | None:
    found = ACCEPTED.search(request.headers.get("accept-encoding", "").lower())
    return found[1] if found else None


def respond(text: bytes, tensors: list[bytes | memoryview], encoding: str | None) -> Response:
    body = b"".join([text, *tensors])
    headers = {JSON_LENGTH: str(len(text))} if tensors else {}
    if encoding and len(body) >= MIN_COMPRESSED_BYTES:
        body = zlib.compress(body, level=1, wbits=WINDOW_BITS[encoding])
        headers["Content-Encoding"] = encoding
    return Response(body, 200, headers, "application/octet-stream" if tensors else "application/json")


def _decompress(data: bytes, encoding: str, limit: int) -> bytes:
    stream = zlib.decompressobj(WINDOW_BITS[encoding])
    try:
        expanded = stream.decompress(data, limit + 1)
    except zlib.error as error:
        raise ProblemError("bad_request", f"The body is not valid {encoding}: {error}.") from None
    check_size(len(expanded), limit, "expands to")
    if not stream.eof or stream.unused_data:
        raise ProblemError("bad_request", f"The body is not one whole {encoding} stream. Send it again.")
    return expanded
