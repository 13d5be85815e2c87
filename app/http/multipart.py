"""Streams a multipart form: the file goes to disk, and the other fields into a validated pydantic model."""

from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from svmd.app.errors import ProblemError, quote
from svmd.app.http.admission import Admission, BodyKind, Handler
from svmd.app.http.bodies import headers_of
from svmd.app.http.forms import list_fields, list_items, validate_form
from svmd.app.http.uploads import Upload, UploadForm
from svmd.app.http.validation import unknown_field

MEDIA_TYPE = "multipart/form-data"
MAX_FIELD_BYTES = 4 << 20  # the limit on the body, not counting the file
BATCH_BYTES = 1 << 20  # how much is buffered before it is parsed in a worker thread
SMALL_FORM_BYTES = 8 << 20  # the readers work in short steps, so a form this long needs no helper
MAX_PATH_BYTES = 1024


def serve_form(request: Request, handle: Handler) -> Awaitable[Response]:
    media_type, parameters = parse_options_header(request.headers.get("content-type"))
    if media_type.lower() != MEDIA_TYPE.encode():
        detail = f"Send the file as {MEDIA_TYPE}, as curl -F file=@data.csv does."
        raise ProblemError("unsupported_media_type", detail)
    if not parameters.get(b"boundary"):
        detail = "Content-Type names no boundary. Let the HTTP client set that header itself."
        raise ProblemError("bad_request", detail)
    limit = request.app.state.settings.max_upload_bytes
    kind = BodyKind(limit + MAX_FIELD_BYTES, partial(_too_large, limit), SMALL_FORM_BYTES)
    admission: Admission = request.app.state.admission
    return admission.serve(request, headers_of(request), kind, handle)


@asynccontextmanager
async def receive_form(
    request: Request, schema: type[UploadForm], copy: IO[bytes] | None
) -> AsyncIterator[UploadForm]:
    """Replaces Starlette's parser, which does not limit a file's size or give it a path on disk.

    The body is also written to `copy`.
    """
    parameters = parse_options_header(request.headers["content-type"])[1]
    limit = request.app.state.settings.max_upload_bytes
    with TemporaryDirectory(prefix="svmd-upload-") as folder:
        try:
            reader = _FormReader(schema, parameters[b"boundary"], Path(folder, "file"), limit, copy)
            batch = bytearray()
            async for chunk in request.stream():
                batch += chunk
                if len(batch) > min(BATCH_BYTES, limit):
                    await run_in_threadpool(reader.feed, bytes(batch))
                    batch.clear()
            form = await run_in_threadpool(reader.finish, bytes(batch))
        except FormParserError as error:
            raise ProblemError("bad_request", f"The body is not valid {MEDIA_TYPE}: {error}.") from None
        yield form


def _too_large(limit: int) -> ProblemError:
    detail = f"The file is over {limit} bytes. Gzip it, send fewer rows, or raise SVMD_MAX_UPLOAD_BYTES."
    return ProblemError("body_too_large", detail, field="file")


class _FormReader:
    def __init__(
        self, schema: type[UploadForm], boundary: bytes, path: Path, limit: int, copy: IO[bytes] | None
    ) -> None:
        self._schema, self._path, self._limit, self._copy = schema, path, limit, copy
        self._values: dict[str, Any] = {}
        self._body_bytes = self._file_bytes = 0
        self._file_pieces: list[bytes] = []
        self._header_name, self._header_value, self._text = bytearray(), bytearray(), bytearray()
        self._disposition: dict[bytes, bytes] = {}
        self._name = ""
        self._ended = False
        self._parser = MultipartParser(
            boundary,
            {
                "on_part_begin": lambda: self._disposition.clear(),
                "on_header_field": lambda data, start, end: self._header_name.extend(data[start:end]),
                "on_header_value": lambda data, start, end: self._header_value.extend(data[start:end]),
                "on_header_end": self._end_header,
                "on_headers_finished": self._begin_field,
                "on_part_data": lambda data, start, end: self._append_data(data[start:end]),
                "on_part_end": self._end_field,
                "on_end": self._end,
            },
        )

    def feed(self, data: bytes) -> None:
        self._parser.write(data)
        self._body_bytes += len(data)
        if self._file_bytes > self._limit:
            raise _too_large(self._limit)
        if self._body_bytes - self._file_bytes > MAX_FIELD_BYTES:
            detail = (
                f"The fields other than the file are over {MAX_FIELD_BYTES} bytes. Send rows in 'file' alone."
            )
            raise ProblemError("body_too_large", detail)
        with self._path.open("ab") as file:
            file.writelines(self._file_pieces)
        self._file_pieces.clear()
        if self._copy:
            self._copy.write(data)

    def finish(self, data: bytes) -> UploadForm:
        self.feed(data)
        if not self._ended:  # a truncated upload must not be accepted as complete
            raise ProblemError("bad_request", "The body ends before its closing boundary. Send it again.")
        if self._file_is_just_a_path():
            detail = (
                "'file' holds a line of text, not a file. With curl, write -F file=@data.csv, with the @."
            )
            raise ProblemError("invalid_value", detail, field="file")
        return validate_form(self._schema, self._values)

    def _file_is_just_a_path(self) -> bool:
        if "file" not in self._values or self._values["file"].filename or self._file_bytes > MAX_PATH_BYTES:
            return False
        return len(self._path.read_bytes().splitlines()) == 1

    def _end_header(self) -> None:
        if self._header_name.lower() == b"content-disposition":
            self._disposition = parse_options_header(bytes(self._header_value))[1]
        self._header_name.clear()
        self._header_value.clear()

    def _begin_field(self) -> None:
        self._name = name = self._disposition.get(b"name", b"").decode(errors="replace")
        if name not in self._schema.model_fields:
            raise unknown_field(name, list(self._schema.model_fields))
        if name in self._values and name not in list_fields(self._schema):
            raise ProblemError("invalid_value", f"The field {name!r} is repeated. Send it once.", field=name)
        if name == "file":
            filename = self._disposition.get(b"filename", b"").decode(errors="replace")
            self._values[name] = Upload(self._path, filename or None)

    def _append_data(self, data: bytes) -> None:
        if self._name == "file":
            self._file_pieces.append(data)
            self._file_bytes += len(data)
        else:
            self._text += data

    def _end_field(self) -> None:
        if not self._text:  # a browser sends the fields that were left blank
            return
        try:
            text = self._text.decode()
        except UnicodeDecodeError:
            detail = f"{self._name} is {quote(self._text.decode(errors='replace'))}. Send fields as UTF-8."
            raise ProblemError("invalid_value", detail, field=self._name) from None
        self._text.clear()
        if self._name in (lists := list_fields(self._schema)):
            self._values.setdefault(self._name, []).extend(list_items(text, lists[self._name]))
        else:
            self._values[self._name] = text

    def _end(self) -> None:
        self._ended = True
