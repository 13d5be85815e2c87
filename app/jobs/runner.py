"""Runs this node's jobs in the pool, and retries a job whose process dies."""

import asyncio
import logging
from collections.abc import Callable
from contextvars import Context
from functools import partial
from typing import Any, TypeVar

from sqlalchemy import Engine

from svmd.app.db.database import commit
from svmd.app.db.failures import DATABASE_FAILURES
from svmd.app.errors import ProblemError
from svmd.app.jobs import store
from svmd.app.jobs.child import RETRY_SECONDS
from svmd.app.jobs.memory import OverMemoryCapError
from svmd.app.jobs.pool import Pool, ProcessDiedError
from svmd.app.logs.lines import current_job

MAX_ATTEMPTS = 3

Result = TypeVar("Result")
logger = logging.getLogger(__name__)


class Runner:
    def __init__(self, engine: Engine, pool: Pool, node_id: str, on_finish: Callable[[str], None]) -> None:
        self._engine, self._pool, self.node_id, self._on_finish = engine, pool, node_id, on_finish
        self._tasks: dict[asyncio.Task[None], str] = {}

    def active_jobs(self) -> set[str]:
        """Thread-safe."""
        return set(self._tasks.copy().values())

    def start(self, job_id: str) -> None:
        """Runs the job in the background. A job that has already ended is skipped."""
        # An empty context keeps the task apart from the DBOS workflow that started it.
        task = asyncio.create_task(self._run(job_id), context=Context())
        self._tasks[task] = job_id
        task.add_done_callback(self._tasks.pop)

    async def wait_for_capacity(self) -> None:
        while len(self._tasks) >= self._pool.size:
            await asyncio.wait(self._tasks, return_when=asyncio.FIRST_COMPLETED)

    async def _run(self, job_id: str) -> None:
        """Returns only when the job has ended, however long the database is down."""
        current_job.set(job_id)
        try:
            await self._run_attempts(job_id)
            logger.info("Job ended", extra=await self._commit(store.final_status, job_id))
            self._on_finish(job_id)
        except Exception:  # maintenance queues the job again if it is unfinished
            logger.exception("The outcome of job %s could not be recorded.", job_id)

    async def _run_attempts(self, job_id: str) -> None:
        while started := await self._commit(store.start, job_id, self.node_id):
            kind, attempt = started
            logger.info("Job started", extra={"kind": kind, "attempt": attempt})
            try:
                await self._attempt(kind, job_id, attempt)
                break
            except ProcessDiedError:
                logger.warning("The process that ran job %s died in attempt %d.", job_id, attempt)
            except OverMemoryCapError as error:
                await self._fail(job_id, "out_of_memory", str(error))
            except Exception:
                logger.exception("Job %s failed.", job_id)
                await self._fail(
                    job_id, "internal_error", "The job failed. The service's log holds the cause."
                )

    async def _attempt(self, kind: str, job_id: str, attempt: int) -> None:
        if attempt <= MAX_ATTEMPTS:
            await self._pool.run(kind, job_id, partial(self._report, job_id))
        else:
            detail = (
                f"The process that ran this job died {MAX_ATTEMPTS} times, most likely for want of memory. "
                "Use fewer rows or features, or give the service more memory."
            )
            await self._fail(job_id, "worker_died", detail)

    async def _report(self, job_id: str, progress: float) -> bool:
        try:
            return await asyncio.to_thread(
                commit, self._engine, store.update_progress, job_id, self.node_id, progress
            )
        except DATABASE_FAILURES:  # the fit needs no database, so it goes on
            return True

    async def _fail(self, job_id: str, code: str, detail: str) -> None:
        await self._commit(store.fail, job_id, ProblemError(code, detail).problem)

    async def _commit(self, change: Callable[..., Result], *arguments: Any) -> Result:
        while True:
            try:
                return await asyncio.to_thread(commit, self._engine, change, *arguments)
            except DATABASE_FAILURES:
                await asyncio.sleep(RETRY_SECONDS)
