"""Listing, reading and deleting models, and moving their aliases."""

from typing import Annotated

from fastapi import APIRouter, Path, Query

from svmd.app.db import staging
from svmd.app.db.writes import write
from svmd.app.http.listing import Brief, Paging, Search
from svmd.app.http.problems import problems
from svmd.app.http.routing import StrictRoute
from svmd.app.http.schemas import Page
from svmd.app.http.state import Database, from_state
from svmd.app.models import store
from svmd.app.models.cache import ModelCache
from svmd.app.models.log.trimming import drop_log
from svmd.app.models.schemas import NAME_PATTERN, REFERENCE_HELP, Alias, Model

router = APIRouter(prefix="/models", tags=["models"], route_class=StrictRoute, responses=problems(422))

Cache = Annotated[ModelCache, from_state("models")]
Reference = Annotated[str, Path(description=REFERENCE_HELP, examples=["demo@1"])]
AliasWord = Annotated[
    str,
    Path(pattern=f"^{NAME_PATTERN}$", description="A movable name for one version.", examples=["production"]),
]
Strict = Annotated[
    bool, Query(description="Refuse a move that may break the alias's callers, where it would only warn.")
]


class ModelPage(Page[Model]):
    pass


class AliasPage(Page[Alias]):
    pass


@router.get("", operation_id="list_models", summary="List models, newest first")
def list_models(
    engine: Database,
    window: Paging,
    name: Annotated[str | None, Query(description="Only the versions of this name.")] = None,
    brief: Brief = False,
    search: Search = None,
) -> ModelPage:
    with engine.connect() as connection:
        items, total = store.newest(connection, name, window.limit, window.offset, brief, search)
    return ModelPage(items=items, total=total)


@router.get("/{model_id}", operation_id="get_model", summary="Get a model", responses=problems(404))
def get_model(model_id: Reference, engine: Database) -> Model:
    with engine.connect() as connection:
        return store.get(connection, model_id)


@router.delete(
    "/{model_id}",
    operation_id="delete_model",
    summary="Delete a model, by id or as name@version",
    responses=problems(404, 409),
)
async def delete_model(model_id: Reference, engine: Database, cache: Cache) -> Model:
    model = await write(engine, store.delete, model_id)
    cache.forget_references(model)
    await staging.sweep_now(engine, model.id)
    await drop_log(engine, model.id)
    return model


@router.get(
    "/{model_id}/aliases",
    operation_id="list_aliases",
    summary="List the aliases of all versions of a model's name",
    responses=problems(404),
)
def list_aliases(model_id: Reference, engine: Database, window: Paging) -> AliasPage:
    with engine.connect() as connection:
        found = store.list_aliases(connection, model_id)
    return AliasPage(items=found[window.span], total=len(found))


@router.put(
    "/{model_id}/aliases/{alias}",
    operation_id="set_alias",
    summary="Point an alias at this version",
    responses=problems(404, 409),
)
async def set_alias(
    model_id: Reference, alias: AliasWord, engine: Database, cache: Cache, strict: Strict = False
) -> Model:
    """This reply's `warnings` begin with `incompatible_version` if the move may break the alias's callers.

    That is so if, beside the version that the alias leaves, this one has another task or other classes,
    needs another column or another kind of one, takes another X, or lacks its probabilities, intervals or
    class scores.
    """
    model = await write(engine, store.set_alias, model_id, alias, strict)
    cache.forget(f"{model.name}@{alias}")
    return model


@router.delete(
    "/{model_id}/aliases/{alias}",
    operation_id="remove_alias",
    summary="Remove an alias",
    responses=problems(404),
)
async def remove_alias(model_id: Reference, alias: AliasWord, engine: Database, cache: Cache) -> Alias:
    """With a bare name, it is removed wherever it points. With a version, only if it points there."""
    removed = await write(engine, store.remove_alias, model_id, alias)
    cache.forget(f"{removed.name}@{alias}")
    return removed
