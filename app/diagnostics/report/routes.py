"""The report of a stored model."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse

from svmd.app.diagnostics.inspection import InspectedModel
from svmd.app.diagnostics.routes import Inspected
from svmd.app.http.problems import problems
from svmd.app.http.routing import StrictRoute

router = APIRouter(
    prefix="/models/{model_id}", tags=["diagnostics"], route_class=StrictRoute, responses=problems(404, 422)
)

# matplotlib is not thread-safe, so reports queue for one thread, apart from those that serve predictions.
_report_thread = ThreadPoolExecutor(1, thread_name_prefix="report")


@router.get(
    "/report",
    operation_id="get_report",
    summary="Get the diagnostics as one self-contained HTML page",
    response_class=Response,
    responses={200: {"content": {"text/html": {"schema": {"type": "string"}}}}},
)
async def get_report(model: Inspected) -> Response:
    return await asyncio.get_running_loop().run_in_executor(_report_thread, _render, model)


def _render(model: InspectedModel) -> Response:
    from svmd.app.diagnostics.report import page  # matplotlib is slow to load

    policy = f"{page.POLICY}; frame-ancestors 'self'"
    headers = {"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff"}
    return HTMLResponse(page.render(model), headers=headers)
