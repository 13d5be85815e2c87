"""Training."""

from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool

from app.http.problems import problems
from app.http.routing import StrictRoute
from app.http.state import CurrentSettings, Database
from app.jobs.routes import ACCEPTED, SUCCEEDED, Queue, Wait, await_job, reply_with
from app.jobs.schemas import Job
from app.models.routes import Cache
from app.training.intake import accept
from app.training.schemas import TrainFileRequest, TrainRequest
from app.training.task import KIND

router = APIRouter(tags=["training"], route_class=StrictRoute)


@router.post(
    "/train",
    operation_id="train",
    summary="Train a model",
    response_model=Job,
    response_description=SUCCEEDED,
    responses=ACCEPTED | problems(400, 404, 413, 415, 422),
)
async def train(
    body: TrainRequest,
    response: Response,
    queue: Queue,
    cache: Cache,
    engine: Database,
    settings: CurrentSettings,
    wait: Wait = 30,
) -> Job | Response:
    job_id = await run_in_threadpool(lambda: queue.submit(KIND, accept(body, engine, settings).to_bundle()))
    return reply_with(await await_job(queue, cache, job_id, wait), response)


@router.post(
    "/train/file",
    operation_id="train_file",
    summary="Train a model on a file",
    response_model=Job,
    response_description=SUCCEEDED,
    responses=ACCEPTED | problems(400, 413, 415, 422),
)
async def train_file(
    form: TrainFileRequest,
    response: Response,
    queue: Queue,
    cache: Cache,
    engine: Database,
    settings: CurrentSettings,
    wait: Wait = 30,
) -> Job | Response:
    job_id = await run_in_threadpool(lambda: queue.submit(KIND, accept(form, engine, settings).to_bundle()))
    return reply_with(await await_job(queue, cache, job_id, wait), response)
