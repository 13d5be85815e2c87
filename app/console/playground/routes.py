"""The playground's one route."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from fastapi import APIRouter, Response

from svmd.app.console.playground.fit import check_request, fit_plane
from svmd.app.console.playground.schemas import PlaygroundFit, PlaygroundRequest
from svmd.app.errors import ProblemError
from svmd.app.http.problems import problems
from svmd.app.http.routing import StrictRoute

MOST_AT_ONCE = 8

router = APIRouter(tags=["playground"], route_class=StrictRoute)

# Fits take turns on one thread, so they hold none that predictions need.
_fitting = ThreadPoolExecutor(1, thread_name_prefix="playground")
_places = asyncio.Semaphore(MOST_AT_ONCE)


@router.post(
    "/playground",
    operation_id="fit_playground",
    summary="Fit points in the plane and get f on a grid, storing nothing",
    response_model=PlaygroundFit,
    responses=problems(400, 413, 415, 422, 429),
)
async def fit_playground(body: PlaygroundRequest) -> Response:
    check_request(body)
    if _places.locked():
        raise ProblemError(
            "queue_full", f"The playground has {MOST_AT_ONCE} fits in hand. Try again shortly."
        )
    async with _places:
        loop = asyncio.get_running_loop()
        reply = await loop.run_in_executor(_fitting, lambda: fit_plane(body).model_dump_json())
    return Response(reply, media_type="application/json")
