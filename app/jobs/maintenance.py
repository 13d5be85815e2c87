"""A worker's periodic tasks: its heartbeat, recovering the jobs of dead nodes, and deleting old data."""

import logging
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from datetime import timedelta

from dbos import DBOS
from sqlalchemy import Engine

from svmd.app.background import repeating
from svmd.app.db import staging
from svmd.app.db.database import commit
from svmd.app.db.failures import DATABASE_FAILURES, cause
from svmd.app.db.postgres import end_stalled_writers
from svmd.app.jobs import nodes, store
from svmd.app.jobs.entries import QUEUE
from svmd.app.jobs.pool import Pool
from svmd.app.jobs.queue import JobQueue
from svmd.app.jobs.runner import Runner
from svmd.app.settings import Settings

PRUNE_BATCH_SIZE = 500

logger = logging.getLogger(__name__)


class Maintenance:
    def __init__(
        self, settings: Settings, engine: Engine, queue: JobQueue, pool: Pool, runner: Runner
    ) -> None:
        self._engine, self._queue, self._pool, self._runner = engine, queue, pool, runner
        self._id, self._timeout = runner.node_id, settings.node_timeout_seconds
        self._retention = timedelta(seconds=settings.job_retention_seconds)
        self._last_heartbeat, self._grace_until = time.monotonic(), 0.0
        self._suspects: set[str] = set()

    def heartbeat(self) -> None:
        commit(self._engine, nodes.heartbeat, self._id, self._timeout)
        moment = time.monotonic()
        if moment - self._last_heartbeat > self._timeout / 2:
            # Our own heartbeat was late, so the database may have been down. Wait one timeout before
            # declaring other nodes dead.
            self._grace_until = moment + self._timeout
        self._last_heartbeat = moment

    def deregister(self) -> None:
        try:
            with self._engine.begin() as connection:
                store.release(connection, self._id)
                nodes.deregister(connection, self._id)
        except DATABASE_FAILURES as error:
            logger.error("This node's jobs must wait for its timeout. The database failed: %s", cause(error))

    def running(self) -> AbstractContextManager[None]:
        interval = min(self._timeout / 4, 1)
        tasks: dict[Callable[[], object], float] = {
            self.heartbeat: interval,
            self._pool.ensure_running: interval,
            self._recover_from_dead_nodes: interval,
            self._requeue_dropped_jobs: self._timeout,
            self._prune: self._timeout,
            self._sweep: interval,
        }
        if self._engine.dialect.name == "postgresql":
            tasks[self._release_frozen_nodes_locks] = interval
        return repeating(tasks, self._timeout)  # DBOS retries for as long as the database is down

    def _release_frozen_nodes_locks(self) -> None:
        with self._engine.begin() as connection:
            end_stalled_writers(connection, self._timeout)

    def _recover_from_dead_nodes(self) -> None:
        owners = set(_entry_owners("PENDING").values())
        with self._engine.begin() as connection:
            owners.update(filter(None, store.unfinished_with_nodes(connection).values()))
            dead = sorted(owners - nodes.live_ids(connection) - {self._id})
            if not dead or not self._own_heartbeat_is_steady():
                return
            reclaimed = store.reclaim(connection, dead)
        logger.warning("Recovering the jobs of the nodes %s, which are gone.", ", ".join(dead))
        # A job's workflow may have ended before the job did. Both calls keep its place in the queue.
        for job_id in _entry_owners("SUCCESS", reclaimed) if reclaimed else ():
            DBOS.rewind_workflow(job_id, queue_name=QUEUE)
        DBOS.recover_workflows(dead)
        self._queue.on_submit()

    def _own_heartbeat_is_steady(self) -> bool:
        return self._grace_until <= time.monotonic() <= self._last_heartbeat + self._timeout / 2

    def _requeue_dropped_jobs(self) -> None:
        """DBOS drops an entry if the database fails between claiming and starting it, as on a full disk."""
        with self._engine.connect() as connection:
            unfinished = store.unfinished_with_nodes(connection)
        owners = [*unfinished.items(), *_entry_owners("PENDING").items()]
        elsewhere = {job_id for job_id, owner in owners if owner not in (None, self._id)}
        suspects = unfinished.keys() - _entry_owners("ENQUEUED") - elsewhere - self._runner.active_jobs()
        # A job that is changing state can look dropped once, so only requeue one that does twice in a row.
        dropped, self._suspects = suspects & self._suspects, suspects - self._suspects
        for job_id in dropped:
            logger.warning("The queue dropped job %s, which is queued again.", job_id)
            commit(self._engine, store.reclaim, [self._id], job_id)  # lets any node start it
            self._queue.requeue(job_id)

    def _sweep(self) -> None:
        staging.sweep(self._engine)

    def _prune(self) -> None:
        with self._engine.begin() as connection:
            nodes.delete_expired(connection)
        while True:
            with self._engine.connect() as connection:
                old = store.ended_before(connection, self._retention, PRUNE_BATCH_SIZE)
            if not old:
                return
            DBOS.delete_workflows(old)  # first, so that after a crash the next pass finds the jobs again
            with self._engine.begin() as connection:
                store.delete(connection, old)


def _entry_owners(status: str, job_ids: list[str] | None = None) -> dict[str, str]:
    """Maps the id of each job whose queue entry has this status to the node that claimed it."""
    entries = DBOS.list_workflows(workflow_ids=job_ids, status=status, load_input=False, load_output=False)
    return {entry.workflow_id: entry.executor_id or "" for entry in entries}
