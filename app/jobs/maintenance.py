"""What every node does beside its jobs: it says that it lives, rescues stranded jobs and prunes old ones."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from dbos import DBOS
from sqlalchemy import Engine

from svmd.app.db.failures import DATABASE_FAILURES, cause
from svmd.app.db.postgres import end_stalled_writers
from svmd.app.jobs import nodes, store
from svmd.app.jobs.entries import QUEUE
from svmd.app.jobs.pool import Pool
from svmd.app.jobs.queue import JobQueue
from svmd.app.jobs.runner import Runner
from svmd.app.settings import Settings

PRUNED_AT_ONCE = 500

logger = logging.getLogger(__name__)


class Upkeep:
    def __init__(
        self, settings: Settings, engine: Engine, queue: JobQueue, pool: Pool, runner: Runner
    ) -> None:
        self._engine, self._queue, self._pool, self._runner = engine, queue, pool, runner
        self._id, self._timeout = runner.node_id, settings.node_timeout_seconds
        self._retention = timedelta(seconds=settings.job_retention_seconds)
        self._last_beat, self._judge_from = time.monotonic(), 0.0
        self._suspects: set[str] = set()

    def beat(self) -> None:
        with self._engine.begin() as connection:
            nodes.beat(connection, self._id, self._timeout)
        moment = time.monotonic()
        if moment - self._last_beat > self._timeout / 2:
            self._judge_from = moment + self._timeout  # what silenced this node may have silenced them all
        self._last_beat = moment

    def leave(self) -> None:
        try:
            with self._engine.begin() as connection:
                store.hand_back(connection, self._id)
                nodes.leave(connection, self._id)
        except DATABASE_FAILURES as error:
            logger.error("This node's jobs must wait for its timeout. The database failed: %s", cause(error))

    @contextmanager
    def running(self) -> Iterator[None]:
        """Each duty has a thread, so that none can hold up the heartbeat by waiting for a lock."""
        stop, often = threading.Event(), min(self._timeout / 4, 1)
        duties: dict[Callable[[], object], float] = {
            self.beat: often,
            self._pool.revive: often,
            self._recover_from_dead_nodes: often,
            self._requeue_dropped_jobs: self._timeout,
            self._prune: self._timeout,
        }
        if self._engine.dialect.name == "postgresql":
            duties[self._free_locks_of_frozen_nodes] = often
        threads = [
            threading.Thread(target=_repeat, args=[*duty, stop], name="upkeep", daemon=True)
            for duty in duties.items()
        ]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            stop.set()
            deadline = time.monotonic() + self._timeout  # DBOS retries for as long as the database is away
            for thread in threads:
                thread.join(max(deadline - time.monotonic(), 0))

    def _free_locks_of_frozen_nodes(self) -> None:
        with self._engine.begin() as connection:
            end_stalled_writers(connection, self._timeout)

    def _recover_from_dead_nodes(self) -> None:
        owners = set(_entry_owners("PENDING").values())
        with self._engine.begin() as connection:
            owners.update(filter(None, store.unfinished_with_nodes(connection).values()))
            dead = sorted(owners - nodes.living(connection) - {self._id})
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
        return self._judge_from <= time.monotonic() <= self._last_beat + self._timeout / 2

    def _requeue_dropped_jobs(self) -> None:
        """DBOS drops an entry if the database fails between claiming and starting it, as on a full disk."""
        with self._engine.connect() as connection:
            unfinished = store.unfinished_with_nodes(connection)
        owners = [*unfinished.items(), *_entry_owners("PENDING").items()]
        elsewhere = {job_id for job_id, owner in owners if owner not in (None, self._id)}
        suspects = unfinished.keys() - _entry_owners("ENQUEUED") - elsewhere - self._runner.active_jobs()
        # A job on its way from one state to the next looks dropped too, but not twice in a row.
        dropped, self._suspects = suspects & self._suspects, suspects - self._suspects
        for job_id in dropped:
            logger.warning("The queue dropped job %s, which is queued again.", job_id)
            self._queue.requeue(job_id)

    def _prune(self) -> None:
        with self._engine.begin() as connection:
            nodes.forget_dead(connection)
        while True:
            with self._engine.connect() as connection:
                old = store.ended_before(connection, self._retention, PRUNED_AT_ONCE)
            if not old:
                return
            DBOS.delete_workflows(old)  # first, so that a crash in between leaves the rows to find again
            with self._engine.begin() as connection:
                store.delete(connection, old)


def _entry_owners(status: str, job_ids: list[str] | None = None) -> dict[str, str]:
    """Maps the id of each job whose queue entry has this status to the node that claimed it."""
    entries = DBOS.list_workflows(workflow_ids=job_ids, status=status, load_input=False, load_output=False)
    return {entry.workflow_id: entry.executor_id or "" for entry in entries}


def _repeat(duty: Callable[[], object], seconds: float, stop: threading.Event) -> None:
    failing = False
    while not stop.is_set():
        try:
            duty()
            failing = False
        except DATABASE_FAILURES as error:
            if not failing:
                logger.error("The database failed: %s", cause(error))
            failing = True
        except Exception:  # a heartbeat that ended would have this node declared dead
            logger.exception("The node's upkeep failed.")
        stop.wait(seconds)
