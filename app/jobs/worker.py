"""Makes this process a node that takes jobs from the queue, and takes over those of dead nodes."""

import asyncio
import logging
import secrets
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager

from dbos import DBOS
from sqlalchemy import Engine

from app.jobs import nodes, store
from app.jobs.child import Task
from app.jobs.pool import Pool
from app.jobs.queue import APPLICATION, APPLICATION_VERSION, QUEUE, SERIALIZER, WORKFLOW, JobQueue
from app.jobs.runner import Runner
from app.settings import Settings

logger = logging.getLogger(__name__)


@contextmanager
def working(
    settings: Settings, engine: Engine, queue: JobQueue, processes: int, tasks: Mapping[str, Task]
) -> Iterator[None]:
    """Enter outside any event loop, so that DBOS runs jobs on a loop of its own."""
    pool = Pool(settings.database_url, processes, tasks)
    node = _Node(engine, pool, settings.node_timeout_seconds)
    with ExitStack() as stack:
        stack.callback(node.leave)
        stack.callback(pool.close)
        pool.revive()
        node.beat()
        queue.register(processes)  # before the launch, or DBOS would find the queue a second late
        stack.callback(_stop_taking_jobs)
        _launch(engine, node.id, Runner(engine, pool, node.id), queue)
        queue.on_submit = _wake
        stack.enter_context(node.keeping_watch())
        yield


def _wake() -> None:
    DBOS.wake_queue(QUEUE)


def _stop_taking_jobs() -> None:
    DBOS.logger.setLevel(logging.ERROR)  # it warns of each job that it interrupts, which is the intent here
    DBOS.destroy()


def _launch(engine: Engine, node_id: str, runner: Runner, queue: JobQueue) -> None:
    DBOS(
        config={
            "name": APPLICATION,
            "application_version": APPLICATION_VERSION,
            "executor_id": node_id,
            "system_database_url": engine.url.render_as_string(hide_password=False),
            "system_database_engine": engine,
            "serializer": SERIALIZER,
            "run_migrations": False,
            "log_level": "WARNING",
        }
    )

    @DBOS.step(name="run", retries_allowed=True, max_attempts=10_000, max_interval_seconds=30)
    async def run(job_id: str) -> None:
        await runner.run(job_id)
        queue.announce(job_id)

    # The runner counts attempts itself, so that a job which runs out of them fails with a reason.
    @DBOS.workflow(name=WORKFLOW, max_recovery_attempts=None)
    async def run_job(job_id: str) -> None:
        await run(job_id)
        if task := asyncio.current_task():  # the slot is free only once DBOS has recorded the outcome
            task.add_done_callback(lambda _: _wake())

    DBOS.launch()


class _Node:
    def __init__(self, engine: Engine, pool: Pool, timeout_seconds: float) -> None:
        self.id = secrets.token_hex(16)
        self._engine, self._pool, self._timeout_seconds = engine, pool, timeout_seconds

    def beat(self) -> None:
        with self._engine.begin() as connection:
            nodes.beat(connection, self.id, self._timeout_seconds)

    def leave(self) -> None:
        with self._engine.begin() as connection:
            store.hand_back(connection, self.id)
            nodes.leave(connection, self.id)

    @contextmanager
    def keeping_watch(self) -> Iterator[None]:
        stop = threading.Event()
        thread = threading.Thread(target=self._watch, args=[stop], name="heartbeat", daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def _watch(self, stop: threading.Event) -> None:
        while not stop.is_set():
            try:
                self.beat()
                self._recover_abandoned_jobs()
                self._pool.revive()
            except Exception:  # a heartbeat that ended would have this node declared dead
                logger.exception("The heartbeat failed.")
            stop.wait(min(self._timeout_seconds / 4, 1))

    def _recover_abandoned_jobs(self) -> None:
        pending = DBOS.list_workflows(status="PENDING", load_input=False, load_output=False)
        holders = {workflow.executor_id for workflow in pending if workflow.executor_id}
        with self._engine.connect() as connection:
            dead = holders - nodes.living(connection) - {self.id}
        if dead:
            DBOS.recover_workflows(sorted(dead))
            _wake()
