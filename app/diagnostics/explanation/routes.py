"""Explanations of predictions."""

from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool

from svmd.app.diagnostics.explanation.explaining import explain_rows
from svmd.app.diagnostics.explanation.schemas import ExplainRequest, Explanations
from svmd.app.diagnostics.routes import Inspected
from svmd.app.http.problems import problems
from svmd.app.http.routing import StrictRoute
from svmd.app.http.validation import choose_one

router = APIRouter(tags=["diagnostics"], route_class=StrictRoute)


@router.post(
    "/models/{model_id}/explain",
    operation_id="explain",
    summary="Explain each row's prediction, and find the nearest change that flips it",
    response_model=Explanations,
    responses=problems(400, 404, 413, 415, 422),
)
async def explain(body: ExplainRequest, model: Inspected) -> Response:
    choose_one(body, ("X", "records"))
    reply = await run_in_threadpool(lambda: explain_rows(model, body).model_dump_json())
    return Response(reply, media_type="application/json")
