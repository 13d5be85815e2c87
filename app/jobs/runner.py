"""Runs this node's jobs in the pool, and retries a job whose process dies."""

import asyncio
import logging
import math
import time
from collections.abc import Callable
from contextvars import Context
from functools import partial
from typing import Any, TypeVar

from sqlalchemy import Engine

from svmd.app.db.database import commit
from svmd.app.db.failures import DATABASE_FAILURES
from svmd.app.errors import Problem, ProblemError
from svmd.app.jobs import store
from svmd.app.jobs.child import INTERNAL_ERROR, RETRY_SECONDS
from svmd.app.jobs.memory import OverMemoryCapError
from svmd.app.jobs.pool import Pool, ProcessDiedError
from svmd.app.jobs.schemas import UNFINISHED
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
        """Returns when the job has ended or is no longer this node's."""
        current_job.set(job_id)
        try:
            await self._run_attempts(job_id)
            ending = await self._commit(store.final_status, job_id)
            if ending.get("status") in UNFINISHED:
                logger.warning("Job %s was taken from this node, which has stopped training it.", job_id)
            else:
                logger.info("Job ended", extra=ending)
            self._on_finish(job_id)
        except Exception:  # maintenance queues the job again if it is unfinished
            logger.exception("The outcome of job %s could not be recorded.", job_id)

    async def _run_attempts(self, job_id: str) -> None:
        while started := await self._commit(store.start, job_id, self.node_id):
            kind, attempt = started
            logger.info("Job started", extra={"kind": kind, "attempt": attempt})
            try:
                problem = await self._attempt(kind, job_id, attempt)
            except ProcessDiedError as died:
                message = "The process that ran job %s died in attempt %d, with exit code %s."
                logger.warning(message, job_id, attempt, *died.args)
                continue
            if problem:  # with a time limit, so that an error which cannot be stored frees its slot
                await self._commit(store.fail, job_id, problem, seconds=self._pool.retry_seconds)
            return

    async def _attempt(self, kind: str, job_id: str, attempt: int) -> Problem | None:
        if attempt > MAX_ATTEMPTS:
            detail = (
                f"The job was interrupted {MAX_ATTEMPTS} times, because its process or its node died. "
                "The service's log shows each death, and the system's log shows what killed the process."
            )
            return ProblemError("worker_died", detail).problem
        update = partial(commit, self._engine, store.update_progress, job_id, self.node_id, attempt)
        try:
            return await self._pool.run(kind, job_id, partial(asyncio.to_thread, update))
        except ProcessDiedError:
            raise
        except OverMemoryCapError as error:
            return ProblemError("out_of_memory", str(error)).problem
        except Exception:
            logger.exception("Job %s failed.", job_id)
            return ProblemError("internal_error", INTERNAL_ERROR).problem

    async def _commit(
        self, change: Callable[..., Result], *arguments: Any, seconds: float = math.inf
    ) -> Result:
        """Retries for up to `seconds` while the database fails."""
        deadline = time.monotonic() + seconds
        while True:
            try:
                return await asyncio.to_thread(commit, self._engine, change, *arguments)
            except DATABASE_FAILURES:
                if time.monotonic() > deadline:
                    raise
            await asyncio.sleep(RETRY_SECONDS)
