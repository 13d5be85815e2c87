"""Makes this process a node that takes jobs from the queue, and takes over those of dead nodes."""

import asyncio
import logging
import secrets
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager

from dbos import DBOS
from sqlalchemy import Engine

from svmd.app.jobs.capacity import take_at_most
from svmd.app.jobs.child import Task
from svmd.app.jobs.entries import APPLICATION, APPLICATION_VERSION, QUEUE, SERIALIZER, WORKFLOW
from svmd.app.jobs.maintenance import Upkeep
from svmd.app.jobs.pool import Pool
from svmd.app.jobs.queue import POLL_SECONDS, JobQueue
from svmd.app.jobs.runner import Runner
from svmd.app.settings import Settings


@contextmanager
def working(
    settings: Settings, engine: Engine, queue: JobQueue, processes: int, tasks: Mapping[str, Task]
) -> Iterator[None]:
    """Enter outside any event loop, so that DBOS runs jobs on a loop of its own."""
    pool = Pool(settings, processes, tasks)
    runner = Runner(engine, pool, node_id=secrets.token_hex(16))
    upkeep = Upkeep(settings, engine, queue, pool, runner)
    with ExitStack() as stack:
        stack.callback(upkeep.leave)
        stack.callback(pool.close)
        pool.revive()
        upkeep.beat()
        queue.open().register(POLL_SECONDS)  # before the launch, or DBOS would find the queue a second late
        stack.callback(_stop_taking_jobs)
        _launch(engine, runner, queue, processes)
        queue.on_submit = _wake
        stack.enter_context(upkeep.running())
        yield


def _wake() -> None:
    DBOS.wake_queue(QUEUE)


def _stop_taking_jobs() -> None:
    DBOS.logger.setLevel(logging.ERROR)  # it warns of each job that it interrupts, which is the intent here
    DBOS.destroy()


def _launch(engine: Engine, runner: Runner, queue: JobQueue, processes: int) -> None:
    dbos = DBOS(
        config={
            "name": APPLICATION,
            "application_version": APPLICATION_VERSION,
            "executor_id": runner.node_id,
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
    take_at_most(dbos, processes)
    _wake()
