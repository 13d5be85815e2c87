"""The route that shows how a model does in use."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Query

from svmd.app.errors import ProblemError
from svmd.app.http.problems import problems
from svmd.app.http.routing import StrictRoute
from svmd.app.http.state import Database
from svmd.app.models.log.buffer import Log
from svmd.app.models.routes import Cache, Reference
from svmd.app.production.live.schemas import Live
from svmd.app.production.live.watcher import MAX_ROWS, OVERALL, LogWatcher
from svmd.app.production.live.windows import MAX_WINDOWS, WindowLength

router = APIRouter(tags=["production"], route_class=StrictRoute)

# Callers queue for one thread, so that a dashboard cannot take those that serve predictions.
_live_thread = ThreadPoolExecutor(1, thread_name_prefix="live")

Since = Annotated[
    datetime | None, Query(description="Only rows predicted from this time on. UTC unless it has an offset.")
]
Until = Annotated[datetime | None, Query(description="Only rows predicted before this time.")]
Length = Annotated[
    WindowLength | None,
    Query(
        description=f"The length of a window. By default the shortest of which {MAX_WINDOWS} cover the rows."
    ),
]


@router.get(
    "/models/{model_id}/live",
    operation_id="get_live",
    summary="Get a model's counts, drift and real scores from its log",
    description=f"It covers one version, and its newest {MAX_ROWS:,} rows in the time asked for. Beyond "
    f"{OVERALL.answers:,} labelled rows the scores are of a sample, as is the drift beyond "
    f"{OVERALL.drift_rows:,} rows. A window's samples are a tenth of that.",
    responses=problems(404, 422),
)
async def get_live(
    model_id: Reference,
    cache: Cache,
    log: Log,
    engine: Database,
    since: Since = None,
    until: Until = None,
    window: Length = None,
) -> Live:
    since, until = _in_utc(since, "since"), _in_utc(until, "until")
    if since and until and until <= since:
        raise ProblemError("invalid_value", "until must be later than since.", field="until")
    watcher = await cache.get(model_id, LogWatcher)
    await log.catch_up()
    loop = asyncio.get_running_loop()
    return await loop.run_in_executor(_live_thread, watcher.live, engine, since, until, window)


def _in_utc(moment: datetime | None, field: str) -> datetime | None:
    try:
        return moment and moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except OverflowError:
        raise ProblemError("invalid_value", f"{field} is not in the years 1 to 9999.", field=field) from None
