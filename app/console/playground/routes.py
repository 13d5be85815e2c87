"""The playground's one route."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from fastapi import APIRouter, Response

from svmd.app.console.playground.fit import check_request, fit_plane
from svmd.app.console.playground.schemas import PlaygroundFit, PlaygroundRequest
from svmd.app.errors import ProblemError
from svmd.app.http.problems import problems
from svmd.app.http.routing import StrictRoute

MAX_PENDING = 8

router = APIRouter(tags=["playground"], route_class=StrictRoute)

# Fits share one thread of their own, so that they never occupy the threads that serve predictions.
_executor = ThreadPoolExecutor(1, thread_name_prefix="playground")
_slots = asyncio.Semaphore(MAX_PENDING)


@router.post(
    "/playground",
    operation_id="fit_playground",
    summary="Fit points in the plane and get f on a grid, storing nothing",
    response_model=PlaygroundFit,
    responses=problems(400, 413, 415, 422, 429),
)
async def fit_playground(body: PlaygroundRequest) -> Response:
    """A fit gets one core for one second. After that, the reply is the best so far."""
    check_request(body)
    if _slots.locked():
        raise ProblemError("queue_full", f"The playground has {MAX_PENDING} fits in hand. Try again shortly.")
    async with _slots:
        loop = asyncio.get_running_loop()
        reply = await loop.run_in_executor(_executor, lambda: fit_plane(body).model_dump_json())
    return Response(reply, media_type="application/json")
