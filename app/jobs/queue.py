"""The durable queue, as the API sees it: submit a job, wait for it, cancel it."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions
from sqlalchemy import Engine

from app.errors import ProblemError
from app.jobs import store
from app.jobs.schemas import UNFINISHED, Job
from app.storage.bundles import Bundle
from app.storage.database import new_id

APPLICATION = "svmd"
# DBOS runs only the work of its own version, so a version that followed the code would strand jobs.
APPLICATION_VERSION = "1"
QUEUE = "jobs"
WORKFLOW = "run_job"
SERIALIZER = DBOSPortableJSONSerializer()  # the default is pickle
POLL_SECONDS = 0.25  # for what other nodes do; this node's own work is announced at once


def migrate_queue(database_url: str) -> None:
    DBOS.migrate(database_url)


class JobQueue:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._client = DBOSClient(
            system_database_engine=engine, application_name=APPLICATION, serializer=SERIALIZER
        )
        self._waiters: dict[Callable[[], object], str] = {}
        self._closing = False
        self.on_submit: Callable[[], None] = lambda: None

    def register(self, concurrency: int) -> None:
        self._client.register_queue(QUEUE, worker_concurrency=concurrency, polling_interval_sec=POLL_SECONDS)

    def submit(self, kind: str, payload: Bundle) -> str:
        """The job, its input and its place in the queue are stored together or not at all."""
        data = payload.to_bytes()
        options: EnqueueOptions = {
            "queue_name": QUEUE,
            "workflow_name": WORKFLOW,
            "app_version": APPLICATION_VERSION,
        }
        with self._engine.begin() as connection:
            options["workflow_id"] = job_id = new_id(connection)
            store.add(connection, job_id, kind, data)
            self._client.enqueue_in_transaction(connection, options, job_id)
        self.on_submit()
        return job_id

    def cancel(self, job_id: str) -> Job:
        """The node that runs the job sees this when it next reports progress, and kills the process."""
        with self._engine.begin() as connection:
            store.cancel(connection, job_id)
            job = store.get(connection, job_id)
        if job.status != "cancelled":
            raise ProblemError(
                "job_finished", f"The job has already {job.status}, so it cannot be cancelled."
            )
        self.announce(job_id)
        return job

    async def wait(self, job_id: str, seconds: float) -> Job:
        """The job when it ends, or as it stands after `seconds`."""
        deadline, news = time.monotonic() + seconds, asyncio.Event()
        wake = partial(asyncio.get_running_loop().call_soon_threadsafe, news.set)
        self._waiters[wake] = job_id
        try:
            while True:
                news.clear()
                job = await asyncio.to_thread(self._get, job_id)
                remaining = deadline - time.monotonic()
                if job.status not in UNFINISHED or remaining <= 0 or self._closing:
                    return job
                with suppress(TimeoutError):
                    await asyncio.wait_for(news.wait(), min(remaining, POLL_SECONDS))
        finally:
            del self._waiters[wake]

    def announce(self, job_id: str) -> None:
        """Tells those who wait that the job has ended. Any thread may call it."""
        for wake, awaited in self._waiters.copy().items():
            if awaited == job_id:
                wake()

    def stop_waiting(self) -> None:
        """Lets every waiting request answer with its job, so that the server can stop."""
        self._closing = True

    def _get(self, job_id: str) -> Job:
        with self._engine.connect() as connection:
            return store.get(connection, job_id)
