"""Takes one job to its end, trying again if its process dies."""

import asyncio
import logging
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from sqlalchemy import Engine
from sqlalchemy.exc import OperationalError

from app.errors import ProblemError
from app.jobs import store
from app.jobs.pool import Pool, ProcessDiedError

MOST_ATTEMPTS = 3

Result = TypeVar("Result")
logger = logging.getLogger(__name__)


class Runner:
    def __init__(self, engine: Engine, pool: Pool, node_id: str) -> None:
        self._engine, self._pool, self._node_id = engine, pool, node_id

    async def run(self, job_id: str) -> None:
        """Safe to repeat. Raises only when the database fails, and then the queue calls it again."""
        while started := await self._commit(store.start, job_id, self._node_id):
            kind, attempt = started
            try:
                await self._attempt(kind, job_id, attempt)
                break
            except ProcessDiedError:
                logger.warning("The process that ran job %s died in attempt %d.", job_id, attempt)
            except OperationalError:
                raise
            except Exception:
                logger.exception("Job %s failed.", job_id)
                await self._fail(
                    job_id, "internal_error", "The job failed. The service's log holds the cause."
                )

    async def _attempt(self, kind: str, job_id: str, attempt: int) -> None:
        if attempt <= MOST_ATTEMPTS:
            await self._pool.run(kind, job_id, partial(self._commit, store.report, job_id))
        else:
            detail = (
                f"The process that ran this job died {MOST_ATTEMPTS} times, most likely for want of memory. "
                "Use fewer rows or features, or give the service more memory."
            )
            await self._fail(job_id, "worker_died", detail)

    async def _fail(self, job_id: str, code: str, detail: str) -> None:
        await self._commit(store.fail, job_id, ProblemError(code, detail).problem)

    async def _commit(self, change: Callable[..., Result], *arguments: Any) -> Result:
        def run() -> Result:
            with self._engine.begin() as connection:
                return change(connection, *arguments)

        return await asyncio.to_thread(run)
