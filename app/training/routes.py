"""Training."""

from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool

from app.http.problems import problem_response, problems
from app.http.routing import StrictRoute
from app.http.state import CurrentSettings
from app.jobs.routes import Queue, Wait, await_job
from app.jobs.schemas import Job
from app.models.routes import Cache
from app.training.intake import accept
from app.training.schemas import TrainRequest
from app.training.task import KIND

router = APIRouter(tags=["training"], route_class=StrictRoute)


@router.post(
    "/train",
    operation_id="train",
    summary="Train a model",
    response_model=Job,
    response_description="The job succeeded within `wait`.",
    responses={
        202: {
            "model": Job,
            "description": "The job has not succeeded yet.",
            "headers": {
                "Location": {"description": "Where to ask for the job.", "schema": {"type": "string"}}
            },
        },
        **problems(400, 413, 415, 422),
    },
)
async def train(
    body: TrainRequest,
    response: Response,
    queue: Queue,
    cache: Cache,
    settings: CurrentSettings,
    wait: Wait = 30,
) -> Job | Response:
    def submit() -> str:
        payload = accept(body, settings.max_classes).to_bundle()
        body.X.clear()  # as Python floats the rows take four times the memory, and the wait may be long
        return queue.submit(KIND, payload)

    job = await await_job(queue, cache, await run_in_threadpool(submit), wait)
    if job.error:
        return problem_response(job.error)
    if job.status != "succeeded":
        response.status_code, response.headers["Location"] = 202, f"/jobs/{job.id}"
    return job
