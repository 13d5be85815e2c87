"""The header Idempotency-Key: however often a request is sent, it creates one thing."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Literal, TypeAlias

from fastapi import Depends, Header, Request
from sqlalchemy import Column, Connection, Engine, ForeignKey, String, Table, select
from sqlalchemy.exc import IntegrityError

from svmd.app.db.database import metadata
from svmd.app.errors import ProblemError, quote
from svmd.app.http.schemas import RequestBody
from svmd.app.http.state import Database
from svmd.app.http.uploads import UploadForm

HEADER = "Idempotency-Key"
LONGEST_KEY = 255

# A key has a column for each kind of thing, so that the database deletes it with that thing.
Owner: TypeAlias = Literal["job_id", "dataset_id", "model_id"]
Remember: TypeAlias = Callable[[Connection, str], None]

keys = Table(
    "idempotency_keys",
    metadata,
    Column("key", String(LONGEST_KEY), primary_key=True),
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

    def once(self, body: RequestBody, owner: Owner, create: Callable[[Remember], str]) -> str:
        """The id of what `create` makes, or of what it made for this key before. It blocks.

        `create` calls its argument with the new id, in the transaction that has inserted the row.
        """
        if (key := self.key) is None:
            return create(lambda connection, new_id: None)
        fingerprint = _fingerprint(self.path, body)

        def remember(connection: Connection, new_id: str) -> None:
            connection.execute(keys.insert().values({"key": key, "fingerprint": fingerprint, owner: new_id}))

        try:
            return self._recall(key, fingerprint, owner) or create(remember)
        except (IntegrityError, ProblemError):
            # A twin may have committed meanwhile, taking the key or the queue's last place.
            if earlier := self._recall(key, fingerprint, owner):
                return earlier
            raise

    def _recall(self, key: str, fingerprint: str, owner: Owner) -> str | None:
        with self.engine.connect() as connection:
            row = connection.execute(select(keys).filter_by(key=key)).first()
        if row is not None and row.fingerprint != fingerprint:
            detail = (
                f"The {HEADER} {quote(key)} was first sent with another body, or to another route. "
                "Repeat that request unchanged, or give this one a new key."
            )
            raise ProblemError("idempotency_key_reused", detail, field=HEADER)
        return None if row is None else str(getattr(row, owner))


def _fingerprint(path: str, body: RequestBody) -> str:
    """Of the request as parsed, so a form's boundary, spacing and the order of fields do not count.

    Defaults are left out, so a retry still matches after an upgrade that adds an option.
    """
    digest = hashlib.sha256(path.encode())
    digest.update(body.model_dump_json(exclude={"file"}, exclude_defaults=True).encode())
    if isinstance(body, UploadForm):
        with body.file.path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
        digest.update((body.file.filename or "").encode())  # it may name a dataset, or settle the format
    return digest.hexdigest()


async def _idempotency(
    request: Request,
    engine: Database,
    key: Annotated[
        str | None,
        Header(
            alias=HEADER,
            min_length=1,
            max_length=LONGEST_KEY,
            pattern="^[ -~]*$",
            description="Makes a retry safe: the same key and body give what the first request created.",
        ),
    ] = None,
) -> Idempotency:
    return Idempotency(engine, request.url.path, key)


Retries = Annotated[Idempotency, Depends(_idempotency)]
