"""The Idempotency-Key header, which makes a repeated request create its job, dataset or model only once."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Annotated, Literal, TypeAlias

from fastapi import Depends, Header, Request
from pydantic_core import to_json
from sqlalchemy import Column, Connection, Engine, ForeignKey, String, Table, select
from sqlalchemy.exc import IntegrityError

from svmd.app.data.tables.batched_list import BatchedList
from svmd.app.db.database import metadata
from svmd.app.errors import ProblemError, quote
from svmd.app.http.schemas import RequestBody
from svmd.app.http.state import Database
from svmd.app.http.uploads import UploadForm

HEADER = "Idempotency-Key"
MAX_KEY_LENGTH = 255

# The table has a foreign key for each kind of resource, so deleting the resource deletes its key.
ResourceColumn: TypeAlias = Literal["job_id", "dataset_id", "model_id"]
SaveKey: TypeAlias = Callable[[Connection, str], None]

keys = Table(
    "idempotency_keys",
    metadata,
    Column("key", String(MAX_KEY_LENGTH), primary_key=True),
    Column("fingerprint", String(64), nullable=False),
    Column("job_id", String(32), ForeignKey("jobs.id", ondelete="CASCADE"), unique=True),
    Column("dataset_id", String(32), ForeignKey("datasets.id", ondelete="CASCADE"), unique=True),
    Column("model_id", String(32), ForeignKey("models.id", ondelete="CASCADE"), unique=True),
)


@dataclass(frozen=True)
class Idempotency:
    engine: Engine
    path: str
    key: str | None

    def once(self, body: RequestBody, column: ResourceColumn, create: Callable[[SaveKey], str]) -> str:
        """Returns the id of the resource that `create` makes, or made earlier for this key. Blocking.

        `create` must call its argument with the new id, inside the transaction that inserts the resource.
        """
        if (key := self.key) is None:
            return create(lambda connection, new_id: None)
        fingerprint = _fingerprint(self.path, body)

        def save_key(connection: Connection, new_id: str) -> None:
            connection.execute(keys.insert().values({"key": key, "fingerprint": fingerprint, column: new_id}))

        try:
            return self._find(key, fingerprint, column) or create(save_key)
        except (IntegrityError, ProblemError):
            # A concurrent duplicate may have committed first, and taken the key or filled the queue.
            if earlier := self._find(key, fingerprint, column):
                return earlier
            raise

    def _find(self, key: str, fingerprint: str, column: ResourceColumn) -> str | None:
        with self.engine.connect() as connection:
            row = connection.execute(select(keys).filter_by(key=key)).first()
        if row is not None and row.fingerprint != fingerprint:
            detail = (
                f"The {HEADER} {quote(key)} was first sent with another body, or to another route. "
                "Repeat that request unchanged, or give this one a new key."
            )
            raise ProblemError("idempotency_key_reused", detail, field=HEADER)
        return None if row is None else str(getattr(row, column))


def _fingerprint(path: str, body: RequestBody) -> str:
    """Hashes the parsed request, so the multipart boundary, white space and field order do not matter.

    Defaults are left out, so a retry still matches after an upgrade that adds an option.
    """
    digest = hashlib.sha256(path.encode())
    for part in _json_parts(body):
        digest.update(part)
    if isinstance(body, UploadForm):
        with body.file.path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
        digest.update((body.file.filename or "").encode())  # it can set a dataset's name or format
    return digest.hexdigest()


def _json_parts(body: RequestBody) -> Iterator[bytes]:
    """The bytes of `model_dump_json`, which cannot write a `BatchedList`."""
    separator = b""
    yield b"{"
    for name in type(body).model_fields:
        if isinstance(value := getattr(body, name), BatchedList):
            yield separator + to_json(name) + b":"
            yield from _list_parts(value)
        elif member := body.model_dump_json(include={name} - {"file"}, exclude_defaults=True)[1:-1]:
            yield separator + member.encode()
        else:
            continue
        separator = b","
    yield b"}"


def _list_parts(items: BatchedList) -> Iterator[bytes]:
    for number, batch in enumerate(items.batches()):
        yield b"," if number else b"["
        if isinstance(batch[0], BatchedList):  # a long row is a batch of its own
            yield from _list_parts(batch[0])
        else:
            yield to_json(batch)[1:-1]
    yield b"]"


async def _idempotency(
    request: Request,
    engine: Database,
    key: Annotated[
        str | None,
        Header(
            alias=HEADER,
            min_length=1,
            max_length=MAX_KEY_LENGTH,
            pattern="^[ -~]*$",
            description="Makes a retry safe: the same key and body give what the first request created.",
        ),
    ] = None,
) -> Idempotency:
    return Idempotency(engine, request.url.path, key)


RequestIdempotency = Annotated[Idempotency, Depends(_idempotency)]
