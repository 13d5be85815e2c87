"""Listing, awaiting and cancelling jobs."""

from typing import Annotated, Literal

from fastapi import APIRouter, Path, Query

from app.http.problems import problems
from app.http.routing import StrictRoute
from app.http.schemas import Page, Paging
from app.http.state import Database, from_state
from app.jobs import store
from app.jobs.queue import JobQueue
from app.jobs.schemas import Job
from app.models.cache import ModelCache
from app.models.routes import Cache

router = APIRouter(prefix="/jobs", tags=["jobs"], route_class=StrictRoute, responses=problems(422))

Queue = Annotated[JobQueue, from_state("queue")]
JobId = Annotated[
    str, Path(description="The id that /train gave.", examples=["0006655e0b7a3c41d2f09b6e4a81c573"])
]
Wait = Annotated[float, Query(ge=0, le=3600, description="Seconds to wait for the job to end.")]


class JobPage(Page[Job]):
    pass


async def await_job(queue: JobQueue, cache: ModelCache, job_id: str, seconds: float) -> Job:
    job = await queue.wait(job_id, seconds)
    if job.model:  # the user's next request may ask for it by name
        cache.forget_references(job.model)
    return job


@router.get("", operation_id="list_jobs", summary="List jobs, newest first")
def list_jobs(
    engine: Database,
    window: Paging,
    status: Literal["queued", "running", "succeeded", "failed", "cancelled"] | None = None,
) -> JobPage:
    with engine.connect() as connection:
        items, total = store.newest(connection, status, window.limit, window.offset)
    return JobPage(items=items, total=total)


@router.get("/{job_id}", operation_id="get_job", summary="Get a job, or wait for it", responses=problems(404))
async def get_job(job_id: JobId, queue: Queue, cache: Cache, wait: Wait = 0) -> Job:
    return await await_job(queue, cache, job_id, wait)


@router.post(
    "/{job_id}/cancel", operation_id="cancel_job", summary="Cancel a job", responses=problems(404, 409)
)
def cancel_job(job_id: JobId, queue: Queue) -> Job:
    return queue.cancel(job_id)
