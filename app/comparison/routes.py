"""Comparing classifiers."""

from fastapi import APIRouter, Response

from app.comparison.intake import accept
from app.comparison.schemas import CompareFileRequest, CompareRequest
from app.comparison.task import KIND
from app.http.problems import problems
from app.http.routing import StrictRoute
from app.http.state import CurrentSettings, Database
from app.jobs.routes import ACCEPTED, SUCCEEDED
from app.jobs.schemas import Job, Subject
from app.jobs.submitting import Submission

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
    subject = Subject(KIND, dataset_id=body.dataset_id, target=body.target)
    return await submission.answer(subject, body, lambda: accept(body, engine, settings).to_bundle())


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
    subject = Subject(KIND, target=form.target)
    return await submission.answer(subject, form, lambda: accept(form, engine, settings).to_bundle())
