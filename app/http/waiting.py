"""The query parameter `wait`."""

from typing import Annotated, Any

from fastapi import Depends, Query

from svmd.app.errors import ProblemError
from svmd.app.http.state import CurrentSettings

HELP = "Seconds to wait for the job to end, up to SVMD_MAX_WAIT_SECONDS (3600 unless set)."


def _waiting(default: float) -> Any:
    async def seconds(
        settings: CurrentSettings,
        wait: Annotated[float, Query(ge=0, allow_inf_nan=False, description=HELP)] = default,
    ) -> float:
        limit = settings.max_wait_seconds
        if wait > limit and wait != default:  # generated clients send the default
            detail = (
                f"wait is {wait:g}, and the limit is {limit:g} seconds. Wait less and then ask "
                "GET /jobs/{job_id}, or raise SVMD_MAX_WAIT_SECONDS."
            )
            raise ProblemError("invalid_value", detail, field="wait")
        return min(wait, limit)

    return Depends(seconds)


Wait = Annotated[float, _waiting(default=0)]
WaitForNewJob = Annotated[float, _waiting(default=30)]
