"""Prediction."""

from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool

from app.http.problems import problems
from app.http.routing import StrictRoute
from app.models.routes import Cache
from app.prediction.schemas import Prediction, PredictRequest
from app.prediction.serving import ServedModel

router = APIRouter(tags=["prediction"], route_class=StrictRoute)


@router.post(
    "/predict",
    operation_id="predict",
    summary="Predict the class of rows, with their margins",
    response_model=Prediction,
    responses=problems(400, 404, 413, 415, 422),
)
async def predict(body: PredictRequest, cache: Cache) -> Response:
    model = await cache.get(body.model_id, ServedModel)
    if model.is_quick(len(body.X)):
        reply = model.answer(body.X, body.include_pairs)
    else:
        reply = await run_in_threadpool(model.answer, body.X, body.include_pairs)
    return Response(reply, media_type="application/json")
