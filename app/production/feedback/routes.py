"""The routes /feedback and /log/erase."""

from fastapi import APIRouter

from svmd.app.db.writes import run_writer
from svmd.app.http.problems import problems
from svmd.app.http.routing import StrictRoute
from svmd.app.http.state import Database
from svmd.app.models.log.buffer import Log
from svmd.app.production.feedback.changing import add_labels, erase_rows
from svmd.app.production.feedback.schemas import EraseRequest, Erasure, Feedback, FeedbackRequest

router = APIRouter(tags=["production"], route_class=StrictRoute, responses=problems(400, 404, 413, 415, 422))


@router.post("/feedback", operation_id="send_feedback", summary="Give logged rows their true answers")
async def send_feedback(body: FeedbackRequest, engine: Database, log: Log) -> Feedback:
    """It may go to any server, and a repeat is harmless.

    If an id is not in the log, the reply waits about a second for other servers to write theirs. A row that
    was predicted before this request, and is written after it, gets its label but counts as unmatched.
    """
    await log.catch_up()
    return await run_writer(add_labels, engine, body)


@router.post("/log/erase", operation_id="erase_logged_rows", summary="Erase logged rows by id")
async def erase_logged_rows(body: EraseRequest, engine: Database, log: Log) -> Erasure:
    """Erases their answers and labels too, and rows that a server has not written yet.

    For that, the ids alone are kept for an hour. Datasets that were made from the log do not change.
    """
    await log.catch_up()
    return await run_writer(erase_rows, engine, body)
