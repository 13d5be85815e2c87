"""The SQL of models. The caller commits."""

import re
from collections.abc import Collection
from contextlib import nullcontext
from typing import Any

from sqlalchemy import (
    BigInteger,
    Column,
    Connection,
    ForeignKeyConstraint,
    Integer,
    Row,
    String,
    Table,
    UniqueConstraint,
    func,
    select,
)

from svmd.app.db import blobs, staging
from svmd.app.db.briefs import stored_summaries, with_summary
from svmd.app.db.database import UtcTime, metadata, now
from svmd.app.db.search import matching
from svmd.app.db.types import JsonText, Key
from svmd.app.errors import Notice, ProblemError, quote
from svmd.app.models.compatibility import differences
from svmd.app.models.format import FORMAT, NewModel, Part
from svmd.app.models.parts import ModelParts
from svmd.app.models.schemas import NAME_PATTERN, Alias, Model

NAMED = re.compile(f"(?P<name>{NAME_PATTERN})(@((?P<version>[1-9][0-9]{{0,8}})|(?P<alias>{NAME_PATTERN})))?")

models = Table(
    "models",
    metadata,
    Column("id", Key(32), primary_key=True),
    Column("job_id", String(32), unique=True),  # a job that runs twice still makes one model
    Column("name", Key(64)),
    Column("version", Integer),
    Column("format", Integer, nullable=False),
    Column("created_at", UtcTime, nullable=False),
    Column("brief", JsonText),
    Column("summary", JsonText, nullable=False),
    UniqueConstraint("name", "version"),
)
# Outlives the models, so that a deleted version's number is not given out again.
model_names = Table(
    "model_names",
    metadata,
    Column("name", String(64), primary_key=True),
    Column("last_version", Integer, nullable=False),
)
aliases = Table(
    "aliases",
    metadata,
    Column("name", Key(64), primary_key=True),
    Column("alias", Key(64), primary_key=True),
    Column("version", Integer, nullable=False),
    Column("previous_version", Integer),
    Column("updated_at", UtcTime, nullable=False),
    ForeignKeyConstraint(["name", "version"], ["models.name", "models.version"]),
)
# One row that counts changes. Caches poll it. Every writer updates it first, which serialises the writers.
catalogue = Table("catalogue", metadata, Column("revision", BigInteger, nullable=False))

_points_at_model = (aliases.c.name == models.c.name) & (aliases.c.version == models.c.version)
_alias_list = select(func.aggregate_strings(aliases.c.alias, ",")).where(_points_at_model).scalar_subquery()
_models = select(*with_summary(models, brief=False)).add_columns(_alias_list.label("aliases"))
_brief_models = select(*with_summary(models, brief=True)).add_columns(_alias_list.label("aliases"))
_aliases = select(aliases, models.c.id.label("model_id")).join(models, _points_at_model)


def add(connection: Connection, model_id: str, job_id: str | None, model: NewModel) -> None:
    _bump_revision(connection)
    connection.execute(
        models.insert().values(
            id=model_id,
            job_id=job_id,
            name=model.name,
            version=_next_version(connection, model.name) if model.name else None,
            format=model.format,
            created_at=now(connection),
            **stored_summaries(model.summary.model_dump(mode="json")),
        )
    )
    for part, data in model.parts.items():
        blobs.write(connection, model_id, part, data)


def is_alias(reference: str) -> bool:
    return bool((named := NAMED.fullmatch(reference)) and named["alias"])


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


def get_many(connection: Connection, ids: Collection[str], brief: bool = False) -> dict[str, Model]:
    query = (_brief_models if brief else _models).where(models.c.id.in_(ids))
    return {row.id: _model(row) for row in connection.execute(query)}


def references(connection: Connection, ids: Collection[str]) -> dict[str, str]:
    """Maps each id, name, name@version and name@alias of these models to the model's id."""
    others = models.alias()
    latest = select(func.max(others.c.version)).where(others.c.name == models.c.name).scalar_subquery()
    query = select(models.c.id, models.c.name, models.c.version, latest, _alias_list)
    found = {}
    rows = connection.execute(query.where(models.c.id.in_(ids)))
    for model_id, name, version, latest_version, joined in rows:
        found[model_id] = model_id
        if name:
            found |= {f"{name}@{suffix}": model_id for suffix in (version, *_split_aliases(joined))}
            if version == latest_version:
                found[name] = model_id
    return found


def newest(
    connection: Connection,
    name: str | None,
    limit: int,
    offset: int,
    brief: bool = False,
    search: str | None = None,
) -> tuple[list[Model], int]:
    chosen = [] if name is None else [models.c.name == name]
    chosen += matching(connection, search, models.c.name)
    query = (_brief_models if brief else _models).where(*chosen)
    query = query.order_by(models.c.id.desc()).limit(limit).offset(offset)
    total = connection.execute(select(func.count()).select_from(models).where(*chosen)).scalar_one()
    return [_model(row) for row in connection.execute(query)], total


def versions(connection: Connection, name: str) -> list[int]:
    return list(connection.scalars(select(models.c.version).filter_by(name=name).order_by(models.c.version)))


def parts(connection: Connection, model: Model) -> ModelParts:
    """A part may be read after the connection has closed."""

    def read(part: Part) -> bytes | None:
        # While the caller holds its connection, waiting for a second could exhaust the pool.
        with connection.engine.connect() if connection.closed else nullcontext(connection) as live:
            if (data := blobs.read(live, model.id, part)) is None:
                _find(live, model.id)  # fails if it was deleted meanwhile
            return data

    return ModelParts(model, read)


def delete(connection: Connection, reference: str) -> Model:
    if (named := NAMED.fullmatch(reference)) and not named["version"]:
        resolved = get(connection, reference)
        raise ProblemError(
            "version_required",
            f"A name or an alias could mean another version than you think. Delete by id, or as "
            f"{resolved.name}@{resolved.version}.",
            field="model_id",
        )
    _bump_revision(connection)
    model = get(connection, reference)
    if model.aliases:
        raise ProblemError(
            "model_has_alias",
            f"{model.name}@{model.version} is in use as {model.name}@{model.aliases[0]}. Move that alias to "
            f"another version, or remove it with DELETE /models/{model.name}/aliases/{model.aliases[0]}.",
            field="model_id",
        )
    connection.execute(models.delete().filter_by(id=model.id))
    staging.discard(connection, model.id)
    return model


def set_alias(connection: Connection, reference: str, alias: str, strict: bool = False) -> Model:
    """The model's warnings begin with one about this move, if it breaks the alias's callers."""
    _bump_revision(connection)  # first, so that neither the model nor the alias can change meanwhile
    model = get(connection, reference)
    if model.name is None:
        detail = f"An alias belongs to a name, and model {model.id} has none. Train or import it with `name`."
        raise ProblemError("unnamed_model", detail, field="model_id")
    if alias in model.aliases:
        return model
    key = {"name": model.name, "alias": alias}
    target = {"version": model.version, "updated_at": now(connection)}
    if (previous := connection.scalar(select(aliases.c.version).filter_by(**key))) is None:
        connection.execute(aliases.insert().values(**key, **target))
        return get(connection, model.id)
    warnings = _check_move(connection, get(connection, f"{model.name}@{previous}"), model, alias, strict)
    connection.execute(aliases.update().filter_by(**key).values(previous_version=previous, **target))
    return get(connection, model.id).model_copy(update={"warnings": warnings + model.warnings})


def _check_move(connection: Connection, old: Model, new: Model, alias: str, strict: bool) -> list[Notice]:
    if not (found := differences(parts(connection, old), parts(connection, new))):
        return []
    message = (
        f"Version {new.version} may break callers of {new.name}@{alias}, which expect version {old.version}: "
        f"{'; '.join(found)}."
    )
    if strict:
        detail = f"{message} The alias has not moved. To move it all the same, leave out strict."
        raise ProblemError("incompatible_version", detail, field="model_id")
    remedy = f"To move it back, PUT /models/{old.name}@{old.version}/aliases/{alias}."
    return [Notice(code="incompatible_version", message=f"{message} {remedy}")]


def list_aliases(connection: Connection, reference: str) -> list[Alias]:
    """The aliases of every version of the model's name."""
    rows = connection.execute(_aliases.where(aliases.c.name == get(connection, reference).name))
    return sorted((Alias(**row) for row in rows.mappings()), key=lambda each: each.alias)


def remove_alias(connection: Connection, reference: str, alias: str) -> Alias:
    """A bare name removes the alias wherever it points. Any other reference must name its target."""
    _bump_revision(connection)
    model = get(connection, reference)
    found = next((each for each in list_aliases(connection, model.id) if each.alias == alias), None)
    if found is None or (reference != model.name and found.model_id != model.id):
        detail = (
            f"{quote(reference)} has no alias {quote(alias)}. GET /models/{reference}/aliases lists them."
        )
        raise ProblemError("alias_not_found", detail, field="alias")
    connection.execute(aliases.delete().filter_by(name=found.name, alias=alias))
    return found


def revision(connection: Connection) -> int:
    return int(connection.execute(select(catalogue.c.revision)).scalar_one())


def _find(connection: Connection, reference: str) -> Row[Any]:
    if not (named := NAMED.fullmatch(reference)):
        query = _models.filter_by(id=reference)
    elif named["version"]:
        query = _models.filter_by(name=named["name"], version=int(named["version"]))
    elif named["alias"]:
        version = select(aliases.c.version).filter_by(name=named["name"], alias=named["alias"])
        query = _models.filter_by(name=named["name"], version=version.scalar_subquery())
    else:
        query = _models.filter_by(name=reference).order_by(models.c.version.desc()).limit(1)
    row = connection.execute(query).first()
    if row is None:
        raise _not_found(reference)
    return row


def _model(row: Row[Any]) -> Model:
    identity = {"id": row.id, "name": row.name, "version": row.version, "created_at": row.created_at}
    return Model(**identity, aliases=_split_aliases(row.aliases), **row.summary)


def _split_aliases(joined: str | None) -> list[str]:
    return sorted(joined.split(",")) if joined else []


def _not_found(reference: str) -> ProblemError:
    detail = f"There is no model {quote(reference)}. GET /models lists those there are."
    return ProblemError("model_not_found", detail, field="model_id")


def _bump_revision(connection: Connection) -> None:
    connection.execute(catalogue.update().values(revision=catalogue.c.revision + 1))


def _next_version(connection: Connection, name: str) -> int:
    last = model_names.c.last_version
    advance = model_names.update().filter_by(name=name).values(last_version=last + 1).returning(last)
    version: int | None = connection.scalar(advance)
    if version is None:
        connection.execute(model_names.insert().values(name=name, last_version=1))
    return version or 1
