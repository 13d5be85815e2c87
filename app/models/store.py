"""The SQL of models. The caller commits."""

import re
from collections.abc import Collection
from contextlib import nullcontext
from typing import Any

from sqlalchemy import (
    BigInteger,
    Column,
    Connection,
    Integer,
    Row,
    String,
    Table,
    UniqueConstraint,
    func,
    select,
)

from app.errors import ProblemError, quote
from app.models.format import FORMAT, NewModel, Part
from app.models.schemas import NAME_PATTERN, Model
from app.storage import blobs
from app.storage.bundles import Bundle
from app.storage.database import UtcTime, metadata, now
from app.storage.types import JsonText, Key

NAMED = re.compile(f"(?P<name>{NAME_PATTERN})(@(?P<version>[1-9][0-9]{{0,8}}))?")

models = Table(
    "models",
    metadata,
    Column("id", Key(32), primary_key=True),
    Column("job_id", String(32), unique=True),  # a job that runs twice still makes one model
    Column("name", Key(64)),
    Column("version", Integer),
    Column("format", Integer, nullable=False),
    Column("summary", JsonText, nullable=False),
    Column("created_at", UtcTime, nullable=False),
    UniqueConstraint("name", "version"),
)
# Outlives the models, so that a deleted version's number is not given out again.
model_names = Table(
    "model_names",
    metadata,
    Column("name", String(64), primary_key=True),
    Column("last_version", Integer, nullable=False),
)
# One row, counting changes. Caches watch it, and writers take turns by updating it first.
catalogue = Table("catalogue", metadata, Column("revision", BigInteger, nullable=False))


def add(connection: Connection, model_id: str, job_id: str, model: NewModel) -> None:
    _count_change(connection)
    connection.execute(
        models.insert().values(
            id=model_id,
            job_id=job_id,
            name=model.name,
            version=_next_version(connection, model.name) if model.name else None,
            format=FORMAT,
            summary=model.summary.model_dump(mode="json"),
            created_at=now(connection),
        )
    )
    for part, data in model.parts.items():
        blobs.write(connection, model_id, part, data)


def get(connection: Connection, reference: str) -> Model:
    return _model(_find(connection, reference))


def get_readable(connection: Connection, reference: str) -> Model:
    """The model, if this release can read its bundles."""
    row = _find(connection, reference)
    if row.format > FORMAT:
        detail = (
            f"Model {row.id} is stored in format {row.format}, which is newer than this svmd. Upgrade it."
        )
        raise ProblemError("unknown_model_format", detail)
    return _model(row)


def get_many(connection: Connection, ids: Collection[str]) -> dict[str, Model]:
    return {row.id: _model(row) for row in connection.execute(select(models).where(models.c.id.in_(ids)))}


def references(connection: Connection, ids: Collection[str]) -> dict[str, str]:
    """Every reference that now means one of these models, with that model's id."""
    others = models.alias()
    latest = select(func.max(others.c.version)).where(others.c.name == models.c.name).scalar_subquery()
    query = select(models.c.id, models.c.name, models.c.version, latest).where(models.c.id.in_(ids))
    found = {}
    for model_id, name, version, latest_version in connection.execute(query):
        found[model_id] = model_id
        if name:
            found[f"{name}@{version}"] = model_id
            if version == latest_version:
                found[name] = model_id
    return found


def newest(connection: Connection, name: str | None, limit: int, offset: int) -> tuple[list[Model], int]:
    chosen = [] if name is None else [models.c.name == name]
    query = select(models).where(*chosen).order_by(models.c.id.desc()).limit(limit).offset(offset)
    total = connection.execute(select(func.count()).select_from(models).where(*chosen)).scalar_one()
    return [_model(row) for row in connection.execute(query)], total


def read_part(connection: Connection, model_id: str, part: Part) -> Bundle:
    data = blobs.read(connection, model_id, part)
    if data is None:
        raise _not_found(model_id)
    return Bundle.from_bytes(data)


def read_predictor(connection: Connection, model_id: str) -> Bundle:
    """Its support vectors are read when first used, which may be long after, and never on the event loop."""

    def read_vectors() -> Bundle:
        # While the caller holds its connection, waiting for a second could exhaust the pool.
        with connection.engine.connect() if connection.closed else nullcontext(connection) as live:
            return read_part(live, model_id, "vectors")

    return read_part(connection, model_id, "predictor").rejoined(read_vectors)


def delete(connection: Connection, reference: str) -> Model:
    if (named := NAMED.fullmatch(reference)) and not named["version"]:
        newest_version = get(connection, reference).version
        raise ProblemError(
            "version_required",
            f"A name alone could mean a newer model than you think. Delete by id, or as "
            f"{reference}@{newest_version}.",
            field="model_id",
        )
    _count_change(connection)
    model = get(connection, reference)
    connection.execute(models.delete().filter_by(id=model.id))
    blobs.delete(connection, model.id)
    return model


def revision(connection: Connection) -> int:
    return int(connection.execute(select(catalogue.c.revision)).scalar_one())


def _find(connection: Connection, reference: str) -> Row[Any]:
    if not (named := NAMED.fullmatch(reference)):
        query = select(models).filter_by(id=reference)
    elif named["version"]:
        query = select(models).filter_by(name=named["name"], version=int(named["version"]))
    else:
        query = select(models).filter_by(name=reference).order_by(models.c.version.desc()).limit(1)
    row = connection.execute(query).first()
    if row is None:
        raise _not_found(reference)
    return row


def _model(row: Row[Any]) -> Model:
    return Model(id=row.id, name=row.name, version=row.version, created_at=row.created_at, **row.summary)


def _not_found(reference: str) -> ProblemError:
    detail = f"There is no model {quote(reference)}. GET /models lists those there are."
    return ProblemError("model_not_found", detail, field="model_id")


def _count_change(connection: Connection) -> None:
    connection.execute(catalogue.update().values(revision=catalogue.c.revision + 1))


def _next_version(connection: Connection, name: str) -> int:
    last = model_names.c.last_version
    advance = model_names.update().filter_by(name=name).values(last_version=last + 1).returning(last)
    version: int | None = connection.scalar(advance)
    if version is None:
        connection.execute(model_names.insert().values(name=name, last_version=1))
    return version or 1
