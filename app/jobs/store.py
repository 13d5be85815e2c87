"""The SQL of jobs. Only an unfinished job can change, so a job ends once. The caller commits."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import timedelta
from functools import partial
from typing import Any, TypeAlias

from sqlalchemy import Column, Connection, Double, Integer, Row, String, Table, Update, func, select

from svmd.app.db import blobs, staging
from svmd.app.db.briefs import brief_request
from svmd.app.db.database import UtcTime, metadata, new_id, now
from svmd.app.db.search import matching
from svmd.app.db.types import JsonText, Key
from svmd.app.errors import Notice, Problem, ProblemError, quote
from svmd.app.jobs import nodes, totals
from svmd.app.jobs.schemas import UNFINISHED, Forecast, Job, Subject
from svmd.app.learning.validation.comparison import Comparison
from svmd.app.models import store as model_store
from svmd.app.models.format import NewModel

INPUT = "input"
NO_LIVE_WORKER = Notice(
    code="no_live_worker",
    message="No worker is alive, so this job is waiting. Start `svmd worker` on the same database.",
)

Outcome: TypeAlias = NewModel | Comparison

jobs = Table(
    "jobs",
    metadata,
    Column("id", Key(32), primary_key=True),
    Column("kind", String(32), nullable=False),
    Column("name", String(64)),
    Column("dataset_id", String(32)),
    Column("target", JsonText),  # a column's name may hold NUL
    Column("status", String(16), nullable=False),
    Column("progress", Double, nullable=False, default=0),
    Column("attempts", Integer, nullable=False, default=0),
    Column("node_id", String(32)),
    Column("model_id", Key(32)),
    Column("comparison", JsonText),
    Column("error", JsonText),
    Column("created_at", UtcTime, nullable=False),
    Column("started_at", UtcTime),
    Column("finished_at", UtcTime),
    Column("expected_seconds", Double),
    Column("warnings", JsonText),
    Column("request", JsonText),
    Column("dataset_ids", JsonText),
)


def add(connection: Connection, job_id: str, subject: Subject) -> None:
    """Its input is stored under this id."""
    connection.execute(
        jobs.insert().values(id=job_id, status="queued", created_at=now(connection), **asdict(subject))
    )


def get(connection: Connection, job_id: str) -> Job:
    rows = connection.execute(select(jobs).filter_by(id=job_id)).all()
    if not rows:
        detail = f"There is no job {quote(job_id)}. GET /jobs lists those there are."
        raise ProblemError("job_not_found", detail, field="job_id")
    return _with_models(connection, rows)[0]


def list_newest(
    connection: Connection,
    limit: int,
    offset: int,
    brief: bool = False,
    search: str | None = None,
    **filters: str | None,
) -> tuple[list[Job], int]:
    chosen = [jobs.c[name] == value for name, value in filters.items() if value is not None]
    chosen += matching(connection, search, jobs.c.name, jobs.c.target)
    query = select(jobs).where(*chosen).order_by(jobs.c.id.desc()).limit(limit).offset(offset)
    total = connection.execute(select(func.count()).select_from(jobs).where(*chosen)).scalar_one()
    return _with_models(connection, connection.execute(query).all(), brief), total


def read_input(connection: Connection, job_id: str) -> bytes | None:
    """None once the job has ended."""
    return blobs.read(connection, job_id, INPUT)


def read_table_part(connection: Connection, job_id: str, dataset_id: str | None, part: str) -> bytes | None:
    """A part of the given dataset. Without one, of the job's only dataset, or else of its own table."""
    (owner_id,) = [dataset_id] if dataset_id else staging.held_by(connection, job_id) or [job_id]
    return blobs.read(connection, owner_id, part)


def start(connection: Connection, job_id: str, node_id: str) -> tuple[str, int] | None:
    """The job's kind and the number of this attempt, unless the job has ended or runs on another node."""
    available = (jobs.c.status == "queued") | (jobs.c.node_id == node_id)
    change = (
        _unfinished(job_id)
        .where(available)
        .values(
            status="running",
            node_id=node_id,
            attempts=jobs.c.attempts + 1,
            progress=0,
            started_at=now(connection),
        )
    )
    row = connection.execute(change.returning(jobs.c.kind, jobs.c.attempts)).first()
    return None if row is None else (row.kind, row.attempts)


def update_progress(connection: Connection, job_id: str, node_id: str, attempt: int, progress: float) -> bool:
    """False if this attempt should stop: the job has ended, or was reclaimed from a node that seemed dead."""
    current = jobs.update().filter_by(id=job_id, status="running", node_id=node_id, attempts=attempt)
    return bool(connection.execute(current.values(progress=progress)).rowcount)


def set_forecast(connection: Connection, job_id: str, forecast: Forecast) -> None:
    warnings = [warning.model_dump() for warning in forecast.warnings]
    connection.execute(_unfinished(job_id).values(expected_seconds=forecast.seconds, warnings=warnings))


def reclaim(connection: Connection, node_ids: Sequence[str], job_id: str | None = None) -> list[str]:
    """Marks these nodes' jobs, or just one of them, as queued, and returns their ids.

    The attempt still counts, since the job may be what killed the node.
    """
    chosen = _unfinished(job_id) if job_id else jobs.update().where(jobs.c.status.in_(UNFINISHED))
    held = chosen.where(jobs.c.node_id.in_(node_ids))
    queued = held.values(status="queued", node_id=None, progress=0, started_at=None)
    return list(connection.scalars(queued.returning(jobs.c.id)))


def release(connection: Connection, node_id: str) -> None:
    """Marks a stopping node's jobs as queued, without counting the attempt.

    `node_id` stays set, so that another node reclaims them and restores their queue entries.
    """
    held = jobs.update().filter_by(status="running", node_id=node_id)
    connection.execute(
        held.values(status="queued", progress=0, attempts=jobs.c.attempts - 1, started_at=None)
    )


def succeed(connection: Connection, job_id: str, outcome: Outcome, model_id: str | None = None) -> None:
    """Stores nothing if the job has already ended. A `model_id` is one whose parts are stored already."""
    finish = partial(_finish, connection, job_id, status="succeeded", progress=1)
    if isinstance(outcome, Comparison):
        finish(comparison=outcome.model_dump(mode="json"))
    elif finish(model_id=(chosen_id := model_id or new_id(connection))):
        model_store.add(connection, chosen_id, job_id, replace(outcome, parts={}) if model_id else outcome)
        if outcome.summary.fit_seconds is not None:
            totals.count_fit(connection, outcome.summary.algorithm, outcome.summary.fit_seconds)
    elif model_id:
        staging.discard(connection, model_id)


def fail(connection: Connection, job_id: str, problem: Problem) -> None:
    _finish(connection, job_id, status="failed", error=problem.model_dump() | {"job_id": job_id})


def cancel(connection: Connection, job_id: str) -> None:
    _finish(connection, job_id, status="cancelled")


def unfinished_with_nodes(connection: Connection) -> dict[str, str | None]:
    """Maps the id of each unfinished job to the node that started it, if any."""
    rows = connection.execute(select(jobs.c.id, jobs.c.node_id).where(jobs.c.status.in_(UNFINISHED)))
    return {row.id: row.node_id for row in rows}


def unfinished_by_status(connection: Connection) -> Sequence[Row[Any, int, Any]]:
    figures = select(jobs.c.status, func.count().label("jobs"), func.min(jobs.c.created_at).label("oldest"))
    return connection.execute(figures.where(jobs.c.status.in_(UNFINISHED)).group_by(jobs.c.status)).all()


def final_status(connection: Connection, job_id: str) -> dict[str, str]:
    """The job's status and error code, for the log. Empty if the job has been deleted."""
    if row := connection.execute(select(jobs.c.status, jobs.c.error).filter_by(id=job_id)).first():
        return {"status": row.status} | ({"code": row.error["code"]} if row.error else {})
    return {}


def ended_before(connection: Connection, age: timedelta, limit: int) -> list[str]:
    old = select(jobs.c.id).where(jobs.c.finished_at < now(connection) - age)
    return list(connection.scalars(old.limit(limit)))


def delete(connection: Connection, job_ids: Sequence[str]) -> None:
    connection.execute(jobs.delete().where(jobs.c.id.in_(job_ids)))


def _finish(connection: Connection, job_id: str, **values: Any) -> bool:
    """False if the job had already ended."""
    if not connection.execute(_unfinished(job_id).values(finished_at=now(connection), **values)).rowcount:
        return False
    staging.discard(connection, job_id)
    totals.count_finished(connection, values["status"])
    return True


def _unfinished(job_id: str) -> Update:
    return jobs.update().where(jobs.c.id == job_id, jobs.c.status.in_(UNFINISHED))


def _with_models(connection: Connection, rows: Sequence[Row[Any]], brief: bool = False) -> list[Job]:
    ids = [row.model_id for row in rows if row.model_id]
    models = model_store.get_many(connection, ids, brief) if ids else {}
    unfinished = {row.id for row in rows if row.status in UNFINISHED}
    stalled = unfinished if unfinished and not nodes.live_ids(connection) else set()
    return [
        Job.model_validate(
            row._asdict()
            | {"model": models.get(row.model_id)}
            | {"request": brief_request(row.request) if brief else row.request}
            | {"warnings": (row.warnings or []) + ([NO_LIVE_WORKER] if row.id in stalled else [])}
        )
        for row in rows
    ]
