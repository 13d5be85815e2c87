"""The routes that diagnose a stored model: its figures, explanations, evaluation, drift and report."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse

from svmd.app.diagnostics.drift.detector import DriftDetector
from svmd.app.diagnostics.drift.schemas import Drift, DriftFileRequest, DriftRequest
from svmd.app.diagnostics.evaluation.evaluator import Evaluator
from svmd.app.diagnostics.evaluation.loading import load_evaluator
from svmd.app.diagnostics.evaluation.schemas import (
    METRIC_HELP,
    EvaluateFileRequest,
    EvaluateRequest,
    Evaluation,
)
from svmd.app.diagnostics.explanation.explaining import explain_rows
from svmd.app.diagnostics.explanation.schemas import ExplainRequest, Explanations
from svmd.app.diagnostics.held_out import list_curve, list_held_out
from svmd.app.diagnostics.inputs import list_inputs
from svmd.app.diagnostics.inspection.loading import inspect_model
from svmd.app.diagnostics.inspection.model import DELTA, RHO, InspectedModel
from svmd.app.diagnostics.schemas import (
    CurvePage,
    Diagnostics,
    FeatureWeightPage,
    HeldOutPage,
    ModelInputPage,
    RowMarginPage,
    SupportVectorPage,
)
from svmd.app.errors import errors_under
from svmd.app.http.listing import Paging
from svmd.app.http.problems import problems
from svmd.app.http.routing import StrictRoute
from svmd.app.http.state import CurrentSettings, Database
from svmd.app.models.routes import Cache, Reference
from svmd.app.models.schemas import REFERENCE_HELP

router = APIRouter(prefix="/models/{model_id}", tags=["diagnostics"], route_class=StrictRoute)
get = partial(router.get, responses=problems(404, 422))
post = partial(router.post, responses=problems(400, 404, 413, 415, 422))

# matplotlib is not thread-safe, so reports queue for one thread, apart from those that serve predictions.
_report_thread = ThreadPoolExecutor(1, thread_name_prefix="report")


async def _inspect(model_id: Reference, cache: Cache) -> InspectedModel:
    return await cache.get(model_id, inspect_model)


async def _load(model_id: Reference, cache: Cache) -> Evaluator[Any]:
    return await cache.get(model_id, load_evaluator)


async def _load_detector(model_id: Reference, cache: Cache) -> DriftDetector:
    return await cache.get(model_id, DriftDetector)


AGAINST_HELP = f"Another model of the same task, to compare with on the same rows. {REFERENCE_HELP}"


async def _load_other(
    cache: Cache, against: Annotated[str | None, Query(description=AGAINST_HELP)] = None
) -> Evaluator[Any] | None:
    with errors_under("against"):
        return None if against is None else await cache.get(against, load_evaluator)


Detector = Annotated[DriftDetector, Depends(_load_detector)]
Inspected = Annotated[InspectedModel, Depends(_inspect)]
Loaded = Annotated[Evaluator[Any], Depends(_load)]
Other = Annotated[Evaluator[Any] | None, Depends(_load_other)]
MetricName = Annotated[str | None, Query(description=METRIC_HELP)]
MachineNumber = Annotated[
    int,
    Query(ge=0, description="Its place in the order (0,1), (0,2), …, (1,2), … With ovr, its class's place."),
]
RHO_HELP = "The y·f(x) below which the margin loss counts a row."
Rho = Annotated[float, Query(gt=0, allow_inf_nan=False, description=RHO_HELP)]
Delta = Annotated[float, Query(gt=0, lt=1, description="The chance that a guarantee is allowed to fail.")]


@get("/diagnostics", operation_id="get_diagnostics", summary="Get each machine's margins, losses and bounds")
def get_diagnostics(model: Inspected, window: Paging, rho: Rho = RHO, delta: Delta = DELTA) -> Diagnostics:
    return model.diagnostics(window.span, rho, delta)


@get("/support-vectors", operation_id="list_support_vectors", summary="List a machine's support vectors")
def list_support_vectors(model: Inspected, window: Paging, machine: MachineNumber = 0) -> SupportVectorPage:
    return model.support_vectors(machine, window.span)


@get("/margins", operation_id="list_margins", summary="List a machine's training rows, worst first")
def list_margins(model: Inspected, window: Paging, machine: MachineNumber = 0) -> RowMarginPage:
    return model.margins(machine, window.span)


@get("/weights", operation_id="list_weights", summary="List a linear machine's weights, largest first")
def list_weights(model: Inspected, window: Paging, machine: MachineNumber = 0) -> FeatureWeightPage:
    return model.weights(machine, window.span)


@get("/held-out", operation_id="list_held_out", summary="List what cross-validation predicted for each row")
def list_held_out_rows(model: Inspected, window: Paging) -> HeldOutPage:
    return list_held_out(model, window.span)


@get(
    "/curve", operation_id="list_curve", summary="List each threshold's recall and precision on held-out rows"
)
def list_curve_points(model: Inspected, window: Paging) -> CurvePage:
    return list_curve(model, window.span)


@get("/inputs", operation_id="list_inputs", summary="List a model's columns, with a typical value of each")
def list_model_inputs(model: Inspected, window: Paging) -> ModelInputPage:
    return list_inputs(model, window.span)


@post(
    "/explain",
    operation_id="explain",
    summary="Explain each row's prediction, and find the nearest change that flips it",
    response_model=Explanations,
)
async def explain(body: ExplainRequest, model: Inspected) -> Response:
    reply = await run_in_threadpool(lambda: explain_rows(model, body).model_dump_json())
    return Response(reply, media_type="application/json")


@post("/evaluate", operation_id="evaluate", summary="Score a model on labelled rows")
def evaluate(
    body: EvaluateRequest,
    model: Loaded,
    other: Other,
    engine: Database,
    settings: CurrentSettings,
    metric: MetricName = None,
) -> Evaluation:
    return model.evaluate(body, engine, settings, other, metric)


@post("/evaluate/file", operation_id="evaluate_file", summary="Score a model on a labelled file")
def evaluate_file(
    form: EvaluateFileRequest,
    model: Loaded,
    other: Other,
    engine: Database,
    settings: CurrentSettings,
    metric: MetricName = None,
) -> Evaluation:
    return model.evaluate(form, engine, settings, other, metric)


@post("/drift", operation_id="check_drift", summary="Compare new rows with the training rows")
def check_drift(body: DriftRequest, model: Detector, engine: Database, settings: CurrentSettings) -> Drift:
    return model.check(body, engine, settings)


@post("/drift/file", operation_id="check_drift_file", summary="Compare a file with the training rows")
def check_drift_file(form: DriftFileRequest, model: Detector, settings: CurrentSettings) -> Drift:
    return model.check(form, None, settings)


@get(
    "/report",
    operation_id="get_report",
    summary="Get the diagnostics as one self-contained HTML page",
    response_class=Response,
    responses={200: {"content": {"text/html": {"schema": {"type": "string"}}}}} | problems(404, 422),
)
async def get_report(model: Inspected) -> Response:
    return await asyncio.get_running_loop().run_in_executor(_report_thread, _render, model)


def _render(model: InspectedModel) -> Response:
    from svmd.app.diagnostics.report import page  # matplotlib is slow to load

    policy = f"{page.POLICY}; frame-ancestors 'self'"
    headers = {"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff"}
    return HTMLResponse(page.render(model), headers=headers)
