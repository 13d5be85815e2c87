"""The durable queue, as the API sees it: submit a job, wait for it, cancel it."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain

from sqlalchemy import Connection, Engine

from svmd.app.datasets import store as datasets
from svmd.app.db import blobs, staging
from svmd.app.db.bundles import Bundle
from svmd.app.db.failures import DATABASE_FAILURES, database_problem
from svmd.app.db.writes import write_transaction
from svmd.app.errors import ProblemError
from svmd.app.jobs import store
from svmd.app.jobs.entries import Entries
from svmd.app.jobs.schemas import UNFINISHED, Job, Subject

POLL_SECONDS = 0.25  # how soon other nodes' changes are seen; local ones are signalled at once

logger = logging.getLogger(__name__)


class JobQueue:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.entries = Entries(engine)
        self._waiters: dict[Callable[[], object], str] = {}
        self._closing = False
        self.on_submit: Callable[[], None] = lambda: None

    def submit(
        self,
        subject: Subject,
        payload: Bundle,
        admit: Callable[[Connection, str], None],
        dataset_ids: Sequence[str],
    ) -> str:
        """Stores the job and its queue entry, and calls `admit`, in the transaction that keeps its input.

        If the input comes with the table of these datasets, the job refers to them and copies nothing.
        """
        shared = dataset_ids if payload.table else ()
        own_table = blobs.name_table_parts(payload.table() if payload.table and not shared else ())
        parts = chain([(store.INPUT, payload.to_bytes())], own_table)
        with staging.storing(self._engine, parts) as (connection, job_id):
            store.add(connection, job_id, subject)
            for dataset_id in shared:
                datasets.hold(connection, dataset_id, job_id)
            self.entries.add(connection, job_id)
            admit(connection, job_id)
        logger.info("Job queued", extra={"job_id": job_id, "kind": subject.kind})
        self.on_submit()
        return job_id

    def requeue(self, job_id: str) -> None:
        """Replaces the job's entry. An entry whose job has ended does nothing."""
        self.entries.delete(job_id)
        with self._engine.begin() as connection:
            self.entries.add(connection, job_id)
        self.on_submit()

    def cancel(self, job_id: str) -> Job:
        """The node that runs the job sees this when it next reports progress, and kills the process."""
        with write_transaction(self._engine) as connection:
            store.cancel(connection, job_id)
            job = store.get(connection, job_id)
        if job.status != "cancelled":
            raise ProblemError(
                "job_finished", f"The job has already {job.status}, so it cannot be cancelled."
            )
        self.notify_finished(job_id)
        if job.started_at is None:  # a running job's entry may be what keeps its node from taking another
            with suppress(*DATABASE_FAILURES):  # a node would then take the entry and skip it, which is slow
                self.entries.cancel(job_id)
        return job

    async def wait(self, job_id: str, seconds: float) -> Job:
        """Returns the job when it ends, or its latest state after `seconds`."""
        deadline, changed = time.monotonic() + seconds, asyncio.Event()
        wake = partial(asyncio.get_running_loop().call_soon_threadsafe, changed.set)
        self._waiters[wake] = job_id
        job = None
        try:
            while True:
                changed.clear()
                job = await asyncio.to_thread(self._get, job_id, job)
                remaining = deadline - time.monotonic()
                if job.status not in UNFINISHED or remaining <= 0 or self._closing:
                    return job
                with suppress(TimeoutError):
                    await asyncio.wait_for(changed.wait(), min(remaining, POLL_SECONDS))
        finally:
            del self._waiters[wake]

    def notify_finished(self, job_id: str) -> None:
        """Wakes the requests that are waiting for this job. Thread-safe."""
        for wake, awaited in self._waiters.copy().items():
            if awaited == job_id:
                wake()

    def stop_waiting(self) -> None:
        """Lets every waiting request answer with its job, so that the server can stop."""
        self._closing = True

    def _get(self, job_id: str, last_seen: Job | None) -> Job:
        """In an outage, returns the last known state or an error with the job's id: the job still exists."""
        try:
            with self._engine.connect() as connection:
                return store.get(connection, job_id)
        except DATABASE_FAILURES as error:
            if last_seen:
                return last_seen
            failure = database_problem(error)
            failure.problem.job_id = job_id
            raise failure from error
