"""Listing, awaiting and cancelling jobs."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Path, Query, Response

from svmd.app.db.writes import run_writer
from svmd.app.http.listing import Brief, Paging, Search
from svmd.app.http.problems import problem_response, problems
from svmd.app.http.routing import StrictRoute
from svmd.app.http.schemas import Page
from svmd.app.http.state import Database, from_state
from svmd.app.http.waiting import Wait
from svmd.app.jobs import store
from svmd.app.jobs.queue import JobQueue
from svmd.app.jobs.schemas import Job
from svmd.app.models.cache import ModelCache
from svmd.app.models.routes import Cache

router = APIRouter(prefix="/jobs", tags=["jobs"], route_class=StrictRoute, responses=problems(422))

Queue = Annotated[JobQueue, from_state("queue")]
JobId = Annotated[
    str,
    Path(description="The id that /train or /compare gave.", examples=["0006655e0b7a3c41d2f09b6e4a81c573"]),
]

SUCCEEDED = "The job succeeded within `wait`."
ACCEPTED: dict[int | str, dict[str, Any]] = {
    202: {
        "model": Job,
        "description": "The job has not succeeded yet.",
        "headers": {"Location": {"description": "Where to ask for the job.", "schema": {"type": "string"}}},
    }
}


class JobPage(Page[Job]):
    pass


async def await_job(queue: JobQueue, cache: ModelCache, job_id: str, seconds: float) -> Job:
    job = await queue.wait(job_id, seconds)
    if job.model:  # the user's next request may ask for it by name
        cache.forget_references(job.model)
    return job


def reply_with(job: Job, response: Response) -> Job | Response:
    """The reply to a submission: the job's error, 202 while it has not succeeded, or else 200."""
    if job.error:
        return problem_response(job.error)
    if job.status != "succeeded":
        response.status_code, response.headers["Location"] = 202, f"/jobs/{job.id}"
    return job


@router.get("", operation_id="list_jobs", summary="List jobs, newest first")
def list_jobs(
    engine: Database,
    window: Paging,
    status: Annotated[
        Literal["queued", "running", "succeeded", "failed", "cancelled"] | None,
        Query(description="Only jobs with this status."),
    ] = None,
    model_id: Annotated[
        str | None, Query(description="Only the job that made the model with this id.")
    ] = None,
    brief: Brief = False,
    search: Search = None,
) -> JobPage:
    with engine.connect() as connection:
        items, total = store.list_newest(
            connection, window.limit, window.offset, brief, search, status=status, model_id=model_id
        )
    return JobPage(items=items, total=total)


@router.get("/{job_id}", operation_id="get_job", summary="Get a job, or wait for it", responses=problems(404))
async def get_job(job_id: JobId, queue: Queue, cache: Cache, wait: Wait) -> Job:
    """The status is 200 even if the job has failed."""
    return await await_job(queue, cache, job_id, wait)


@router.post(
    "/{job_id}/cancel", operation_id="cancel_job", summary="Cancel a job", responses=problems(404, 409)
)
async def cancel_job(job_id: JobId, queue: Queue) -> Job:
    """Its fit is killed. Cancelling twice is harmless."""
    return await run_writer(queue.cancel, job_id)
