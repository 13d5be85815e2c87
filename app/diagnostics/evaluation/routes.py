"""Evaluation."""

from typing import Annotated

from fastapi import APIRouter, Depends

from svmd.app.diagnostics.evaluation.evaluator import Evaluator
from svmd.app.diagnostics.evaluation.schemas import EvaluateFileRequest, EvaluateRequest, Evaluation
from svmd.app.http.problems import problems
from svmd.app.http.routing import StrictRoute
from svmd.app.http.state import CurrentSettings, Database
from svmd.app.models.routes import Cache, Reference

router = APIRouter(
    prefix="/models/{model_id}",
    tags=["diagnostics"],
    route_class=StrictRoute,
    responses=problems(400, 404, 413, 415, 422),
)


async def _load(model_id: Reference, cache: Cache) -> Evaluator:
    return await cache.get(model_id, Evaluator)


Loaded = Annotated[Evaluator, Depends(_load)]


@router.post("/evaluate", operation_id="evaluate", summary="Score a model on labelled rows")
def evaluate(body: EvaluateRequest, model: Loaded, engine: Database, settings: CurrentSettings) -> Evaluation:
    return model.evaluate(body, engine, settings)


@router.post("/evaluate/file", operation_id="evaluate_file", summary="Score a model on a labelled file")
def evaluate_file(
    form: EvaluateFileRequest, model: Loaded, engine: Database, settings: CurrentSettings
) -> Evaluation:
    return model.evaluate(form, engine, settings)
