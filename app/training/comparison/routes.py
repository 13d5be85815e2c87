"""Comparing classifiers."""

from fastapi import APIRouter, Response

from svmd.app.http.problems import problems
from svmd.app.http.routing import StrictRoute
from svmd.app.http.state import CurrentSettings, Database
from svmd.app.jobs.routes import ACCEPTED, SUCCEEDED
from svmd.app.jobs.schemas import Job
from svmd.app.jobs.submitting import Submission
from svmd.app.training.comparison.intake import accept
from svmd.app.training.comparison.job import KIND
from svmd.app.training.comparison.schemas import CompareFileRequest, CompareRequest

router = APIRouter(tags=["comparison"], route_class=StrictRoute)


@router.post(
    "/compare",
    operation_id="compare",
    summary="Rank ten families of classifiers",
    response_model=Job,
    response_description=SUCCEEDED,
    responses=ACCEPTED | problems(400, 404, 413, 415, 422, 429),
)
async def compare(
    body: CompareRequest, submission: Submission, engine: Database, settings: CurrentSettings
) -> Job | Response:
    return await submission.answer(KIND, body, lambda: accept(body, engine, settings).to_bundle())


@router.post(
    "/compare/file",
    operation_id="compare_file",
    summary="Rank ten families of classifiers on a file",
    response_model=Job,
    response_description=SUCCEEDED,
    responses=ACCEPTED | problems(400, 413, 415, 422, 429),
)
async def compare_file(
    form: CompareFileRequest, submission: Submission, engine: Database, settings: CurrentSettings
) -> Job | Response:
    return await submission.answer(KIND, form, lambda: accept(form, engine, settings).to_bundle())
