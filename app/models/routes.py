"""Listing, reading and deleting models."""

from typing import Annotated

from fastapi import APIRouter, Path, Query
from fastapi.concurrency import run_in_threadpool

from app.http.problems import problems
from app.http.routing import StrictRoute
from app.http.schemas import Page, Paging
from app.http.state import Database, from_state
from app.models import store
from app.models.cache import ModelCache
from app.models.schemas import REFERENCE_HELP, Model

router = APIRouter(prefix="/models", tags=["models"], route_class=StrictRoute, responses=problems(422))

Cache = Annotated[ModelCache, from_state("models")]
Reference = Annotated[str, Path(description=REFERENCE_HELP, examples=["demo@1"])]


class ModelPage(Page[Model]):
    pass


@router.get("", operation_id="list_models", summary="List models, newest first")
def list_models(
    engine: Database,
    window: Paging,
    name: Annotated[str | None, Query(description="Only the versions of this name.")] = None,
) -> ModelPage:
    with engine.connect() as connection:
        items, total = store.newest(connection, name, window.limit, window.offset)
    return ModelPage(items=items, total=total)


@router.get("/{model_id}", operation_id="get_model", summary="Get a model", responses=problems(404))
def get_model(model_id: Reference, engine: Database) -> Model:
    with engine.connect() as connection:
        return store.get(connection, model_id)


@router.delete(
    "/{model_id}",
    operation_id="delete_model",
    summary="Delete a model, by id or as name@version",
    responses=problems(404),
)
async def delete_model(model_id: Reference, engine: Database, cache: Cache) -> Model:
    def delete() -> Model:
        with engine.begin() as connection:
            return store.delete(connection, model_id)

    model = await run_in_threadpool(delete)
    cache.forget_references(model)
    return model
