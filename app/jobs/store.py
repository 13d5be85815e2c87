"""The SQL of jobs. Only an unfinished job can change, so a job ends once. The caller commits."""

from collections.abc import Sequence
from functools import partial
from typing import Any, TypeAlias

from sqlalchemy import JSON, Column, Connection, Double, Integer, Row, String, Table, Update, func, select

from app.errors import Problem, ProblemError, quote
from app.jobs.schemas import UNFINISHED, Job
from app.models import store as model_store
from app.models.format import NewModel
from app.storage import blobs
from app.storage.database import UtcTime, metadata, new_id, now
from app.validation.comparison import Comparison

INPUT = "input"

Outcome: TypeAlias = NewModel | Comparison

jobs = Table(
    "jobs",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("kind", String(32), nullable=False),
    Column("status", String(16), nullable=False),
    Column("progress", Double, nullable=False, default=0),
    Column("attempts", Integer, nullable=False, default=0),
    Column("node_id", String(32)),
    Column("model_id", String(32)),
    Column("comparison", JSON),
    Column("error", JSON),
    Column("created_at", UtcTime, nullable=False),
    Column("started_at", UtcTime),
    Column("finished_at", UtcTime),
)


def add(connection: Connection, job_id: str, kind: str, payload: bytes) -> None:
    connection.execute(
        jobs.insert().values(id=job_id, kind=kind, status="queued", created_at=now(connection))
    )
    blobs.write(connection, job_id, INPUT, payload)


def get(connection: Connection, job_id: str) -> Job:
    rows = connection.execute(select(jobs).filter_by(id=job_id)).all()
    if not rows:
        detail = f"There is no job {quote(job_id)}. GET /jobs lists those there are."
        raise ProblemError("job_not_found", detail, field="job_id")
    return _with_models(connection, rows)[0]


def newest(connection: Connection, status: str | None, limit: int, offset: int) -> tuple[list[Job], int]:
    chosen = [] if status is None else [jobs.c.status == status]
    query = select(jobs).where(*chosen).order_by(jobs.c.id.desc()).limit(limit).offset(offset)
    total = connection.execute(select(func.count()).select_from(jobs).where(*chosen)).scalar_one()
    return _with_models(connection, connection.execute(query).all()), total


def read_input(connection: Connection, job_id: str) -> bytes | None:
    """None once the job has ended."""
    return blobs.read(connection, job_id, INPUT)


def start(connection: Connection, job_id: str, node_id: str) -> tuple[str, int] | None:
    """The job's kind and the number of this attempt, unless the job has ended."""
    change = _unfinished(job_id).values(
        status="running",
        node_id=node_id,
        attempts=jobs.c.attempts + 1,
        progress=0,
        started_at=now(connection),
    )
    row = connection.execute(change.returning(jobs.c.kind, jobs.c.attempts)).first()
    return None if row is None else (row.kind, row.attempts)


def report(connection: Connection, job_id: str, progress: float) -> bool:
    """Whether the job is still wanted."""
    return bool(connection.execute(_unfinished(job_id).values(progress=progress)).rowcount)


def hand_back(connection: Connection, node_id: str) -> None:
    """An orderly stop is no fault of the jobs, so it costs them no attempt."""
    held = jobs.update().filter_by(status="running", node_id=node_id)
    connection.execute(
        held.values(status="queued", progress=0, attempts=jobs.c.attempts - 1, started_at=None)
    )


def succeed(connection: Connection, job_id: str, outcome: Outcome) -> None:
    """Stores nothing if the job has already ended."""
    finish = partial(_finish, connection, job_id, status="succeeded", progress=1)
    if isinstance(outcome, Comparison):
        finish(comparison=outcome.model_dump(mode="json"))
    elif finish(model_id=(model_id := new_id(connection))):
        model_store.add(connection, model_id, job_id, outcome)


def fail(connection: Connection, job_id: str, problem: Problem) -> bool:
    return _finish(connection, job_id, status="failed", error=problem.model_dump() | {"job_id": job_id})


def cancel(connection: Connection, job_id: str) -> bool:
    return _finish(connection, job_id, status="cancelled")


def _finish(connection: Connection, job_id: str, **values: Any) -> bool:
    """False if the job had already ended."""
    if not connection.execute(_unfinished(job_id).values(finished_at=now(connection), **values)).rowcount:
        return False
    blobs.delete(connection, job_id)
    return True


def _unfinished(job_id: str) -> Update:
    return jobs.update().where(jobs.c.id == job_id, jobs.c.status.in_(UNFINISHED))


def _with_models(connection: Connection, rows: Sequence[Row[Any]]) -> list[Job]:
    ids = [row.model_id for row in rows if row.model_id]
    models = model_store.get_many(connection, ids) if ids else {}
    return [Job.model_validate(row._asdict() | {"model": models.get(row.model_id)}) for row in rows]
