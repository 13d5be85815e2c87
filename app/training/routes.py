"""Training."""

from typing import Any

from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool

from app.http.problems import problem_response, problems
from app.http.routing import StrictRoute
from app.http.state import CurrentSettings, Database
from app.jobs.routes import Queue, Wait, await_job
from app.jobs.schemas import Job
from app.models.routes import Cache
from app.training.intake import accept
from app.training.schemas import TrainFileRequest, TrainRequest
from app.training.task import KIND

router = APIRouter(tags=["training"], route_class=StrictRoute)

SUCCEEDED = "The job succeeded within `wait`."
ACCEPTED: dict[int | str, dict[str, Any]] = {
    202: {
        "model": Job,
        "description": "The job has not succeeded yet.",
        "headers": {"Location": {"description": "Where to ask for the job.", "schema": {"type": "string"}}},
    }
}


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
    return _reply(await await_job(queue, cache, job_id, wait), response)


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
    return _reply(await await_job(queue, cache, job_id, wait), response)


def _reply(job: Job, response: Response) -> Job | Response:
    if job.error:
        return problem_response(job.error)
    if job.status != "succeeded":
        response.status_code, response.headers["Location"] = 202, f"/jobs/{job.id}"
    return job
