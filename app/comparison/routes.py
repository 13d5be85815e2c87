"""Comparing classifiers."""

from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool

from app.comparison.intake import accept
from app.comparison.schemas import CompareFileRequest, CompareRequest
from app.comparison.task import KIND
from app.http.problems import problems
from app.http.routing import StrictRoute
from app.http.state import CurrentSettings, Database
from app.jobs.routes import ACCEPTED, SUCCEEDED, Queue, Wait, reply_with
from app.jobs.schemas import Job

router = APIRouter(tags=["comparison"], route_class=StrictRoute)


@router.post(
    "/compare",
    operation_id="compare",
    summary="Rank ten families of classifiers",
    response_model=Job,
    response_description=SUCCEEDED,
    responses=ACCEPTED | problems(400, 404, 413, 415, 422),
)
async def compare(
    body: CompareRequest,
    response: Response,
    queue: Queue,
    engine: Database,
    settings: CurrentSettings,
    wait: Wait = 30,
) -> Job | Response:
    job_id = await run_in_threadpool(lambda: queue.submit(KIND, accept(body, engine, settings).to_bundle()))
    return reply_with(await queue.wait(job_id, wait), response)


@router.post(
    "/compare/file",
    operation_id="compare_file",
    summary="Rank ten families of classifiers on a file",
    response_model=Job,
    response_description=SUCCEEDED,
    responses=ACCEPTED | problems(400, 413, 415, 422),
)
async def compare_file(
    form: CompareFileRequest,
    response: Response,
    queue: Queue,
    engine: Database,
    settings: CurrentSettings,
    wait: Wait = 30,
) -> Job | Response:
    job_id = await run_in_threadpool(lambda: queue.submit(KIND, accept(form, engine, settings).to_bundle()))
    return reply_with(await queue.wait(job_id, wait), response)
