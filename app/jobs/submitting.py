"""Submits a request's job: once for each Idempotency-Key, and only while the queue is not full."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated

from fastapi import Depends, Request, Response
from sqlalchemy import Connection, func, select

from svmd.app.datasets.sources.schemas import FileSource, JsonSource
from svmd.app.db.bundles import Bundle
from svmd.app.db.writes import run_writer
from svmd.app.errors import ProblemError
from svmd.app.http.helpers import defer
from svmd.app.http.idempotency import RequestIdempotency, SaveKey
from svmd.app.http.state import CurrentSettings, Database
from svmd.app.http.waiting import WaitForNewJob
from svmd.app.jobs import store
from svmd.app.jobs.routes import Queue, await_job, reply_with
from svmd.app.jobs.schemas import Job, Subject
from svmd.app.models.request import options_of
from svmd.app.models.routes import Cache

ADVISORY_LOCK = int.from_bytes(b"room")


@dataclass(frozen=True)
class _Submission:
    request: Request
    response: Response
    queue: Queue
    cache: Cache
    engine: Database
    settings: CurrentSettings
    idempotency: RequestIdempotency
    wait: WaitForNewJob

    async def answer(
        self, kind: str, body: JsonSource | FileSource, accept: Callable[[], Bundle]
    ) -> Job | Response:
        """`accept` validates the request and returns the job's input. A retry does not call it."""

        def create(save_key: SaveKey) -> str:
            def admit(connection: Connection, job_id: str) -> None:
                save_key(connection, job_id)
                if connection.dialect.name == "postgresql":  # SQLite has one writer at a time anyway
                    connection.execute(select(func.pg_advisory_xact_lock(ADVISORY_LOCK)))
                self._check_capacity(connection, new_jobs=0)

            with self.engine.connect() as connection:  # fail early, before reading the rows
                self._check_capacity(connection, new_jobs=1)
            payload = accept()
            return self.queue.submit(_subject(kind, body), payload, admit, _datasets(body))

        job_id = await run_writer(self.idempotency.once, body, "job_id", create)
        if defer(self.request, partial(_await_submitted, job_id, self.wait)):
            return Response()
        return reply_with(await await_job(self.queue, self.cache, job_id, self.wait), self.response)

    def _check_capacity(self, connection: Connection, new_jobs: int) -> None:
        _, queued = store.list_newest(connection, limit=0, offset=0, status="queued")
        if queued + new_jobs > (limit := self.settings.max_queued_jobs):
            detail = (
                f"The queue is full, with {limit:,} jobs waiting. Try again shortly, cancel some, "
                "add workers, or raise SVMD_MAX_QUEUED_JOBS."
            )
            raise ProblemError("queue_full", detail)


def _datasets(body: JsonSource | FileSource) -> list[str]:
    return body.datasets if isinstance(body, JsonSource) else []


def _subject(kind: str, body: JsonSource | FileSource) -> Subject:
    """Call it once the request is accepted, which may have filled in its name and target."""
    datasets = _datasets(body)
    first = next(iter(datasets), None)
    return Subject(kind, getattr(body, "name", None), first, body.target, options_of(body), datasets or None)


async def _await_submitted(job_id: str, seconds: float, request: Request) -> Response:
    """The reply to a large request, which must not keep its body or its helper process while it waits."""
    state, head = request.app.state, Response()
    state.queue.on_submit()  # a helper cannot wake this node's worker
    del head.headers["content-length"]
    reply = reply_with(await await_job(state.queue, state.models, job_id, seconds), head)
    if isinstance(reply, Response):
        return reply
    return Response(reply.model_dump_json(), head.status_code, head.headers, "application/json")


Submission = Annotated[_Submission, Depends()]
