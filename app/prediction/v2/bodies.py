"""The protocol's bodies: JSON followed by binary tensors, optionally compressed as a whole."""

import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

from fastapi import Request, Response
from fastapi.responses import StreamingResponse

from svmd.app.errors import ProblemError, quote
from svmd.app.http.bodies import json_too_large
from svmd.app.http.writing import in_chunks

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

    def expands_beyond(self, size: int) -> bool:
        if self.encoding:
            with suppress(zlib.error):  # `split` reports it
                stream = zlib.decompressobj(WINDOW_BITS[self.encoding])
                return len(stream.decompress(b"".join(self.chunks), size + 1)) > size
        return False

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


def read_headers(request: Request, headers: dict[bytes, bytes]) -> tuple[str | None, int | None]:
    """The body's compression and the length of its JSON. Triton's client sends no Content-Type."""
    encoding = headers.get(b"content-encoding", b"identity").decode("latin-1").strip().lower()
    if encoding != "identity" and encoding not in WINDOW_BITS:
        detail = f"Content-Encoding is {quote(encoding)}. Use gzip or deflate, or no compression."
        raise ProblemError("unsupported_media_type", detail)
    length = request.headers.get(JSON_LENGTH)
    if length is not None and not re.fullmatch("[1-9][0-9]{0,17}", length):
        detail = f"{JSON_LENGTH} is {quote(length)}. Give the bytes of JSON that come before the tensors."
        raise ProblemError("bad_request", detail)
    return encoding if encoding in WINDOW_BITS else None, int(length) if length else None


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


def respond_in_parts(
    text: Callable[[], Iterator[bytes]], tensors: list[bytes | memoryview], encoding: str | None
) -> Response:
    """As `respond`, for a long reply. Before tensors, the JSON is written twice: first for its length."""
    headers = {JSON_LENGTH: str(sum(map(len, text())))} if tensors else {}
    chunks = in_chunks(chain(text(), tensors))
    if encoding:
        chunks, headers["Content-Encoding"] = _compress(chunks, encoding), encoding
    return StreamingResponse(
        chunks, 200, headers, "application/octet-stream" if tensors else "application/json"
    )


def _compress(chunks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    stream = zlib.compressobj(level=1, wbits=WINDOW_BITS[encoding])
    yield from map(stream.compress, chunks)
    yield stream.flush()


def _decompress(data: bytes, encoding: str, limit: int) -> bytes:
    stream = zlib.decompressobj(WINDOW_BITS[encoding])
    try:
        expanded = stream.decompress(data, limit + 1)
    except zlib.error as error:
        raise ProblemError("bad_request", f"The body is not valid {encoding}: {error}.") from None
    if len(expanded) > limit:
        raise json_too_large(limit, "expands to")
    if not stream.eof or stream.unused_data:
        raise ProblemError("bad_request", f"The body is not one whole {encoding} stream. Send it again.")
    return expanded
