"""Training."""

from fastapi import APIRouter, Response

from svmd.app.http.problems import problems
from svmd.app.http.routing import StrictRoute
from svmd.app.http.state import CurrentSettings, Database
from svmd.app.jobs.routes import ACCEPTED, SUCCEEDED
from svmd.app.jobs.schemas import Job
from svmd.app.jobs.submitting import Submission
from svmd.app.training.intake import accept
from svmd.app.training.job import KIND
from svmd.app.training.schemas import TrainFileRequest, TrainRequest

router = APIRouter(tags=["training"], route_class=StrictRoute)


@router.post(
    "/train",
    operation_id="train",
    summary="Train a model",
    response_model=Job,
    response_description=SUCCEEDED,
    responses=ACCEPTED | problems(400, 404, 413, 415, 422, 429),
)
async def train(
    body: TrainRequest, submission: Submission, engine: Database, settings: CurrentSettings
) -> Job | Response:
    return await submission.answer(KIND, body, lambda: accept(body, engine, settings).to_bundle())


@router.post(
    "/train/file",
    operation_id="train_file",
    summary="Train a model on a file",
    response_model=Job,
    response_description=SUCCEEDED,
    responses=ACCEPTED | problems(400, 404, 413, 415, 422, 429),
)
async def train_file(
    form: TrainFileRequest, submission: Submission, engine: Database, settings: CurrentSettings
) -> Job | Response:
    return await submission.answer(KIND, form, lambda: accept(form, engine, settings).to_bundle())
