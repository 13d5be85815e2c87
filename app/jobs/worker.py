"""Makes this process a node that takes jobs from the queue, and takes over those of dead nodes."""

import asyncio
import logging
import secrets
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager

from dbos import DBOS
from dbos import error as dbos_errors
from sqlalchemy import Engine

from svmd.app.jobs.child import Handler
from svmd.app.jobs.entries import APPLICATION, APPLICATION_VERSION, QUEUE, SERIALIZER, WORKFLOW
from svmd.app.jobs.maintenance import Maintenance
from svmd.app.jobs.pool import Pool
from svmd.app.jobs.queue import POLL_SECONDS, JobQueue
from svmd.app.jobs.runner import Runner
from svmd.app.settings import Settings


@contextmanager
def run_worker(
    settings: Settings, engine: Engine, queue: JobQueue, processes: int, handlers: Mapping[str, Handler]
) -> Iterator[None]:
    """Must be entered outside any event loop, so that DBOS runs jobs on a loop of its own."""
    pool = Pool(settings, processes, handlers)
    runner = Runner(engine, pool, node_id=secrets.token_hex(16), on_finish=queue.notify_finished)
    maintenance = Maintenance(settings, engine, queue, pool, runner)
    with ExitStack() as stack:
        stack.callback(maintenance.deregister)
        stack.callback(pool.close)
        pool.ensure_running()
        maintenance.heartbeat()
        queue.entries.register(POLL_SECONDS)  # before the launch, or DBOS would find the queue a second late
        stack.callback(_stop_taking_jobs)
        _launch(engine, runner)
        queue.on_submit = _wake
        stack.enter_context(maintenance.running())
        yield


def _wake() -> None:
    DBOS.wake_queue(QUEUE)


def _stop_taking_jobs() -> None:
    DBOS.logger.setLevel(logging.ERROR)  # it would warn about each workflow that is interrupted
    DBOS.destroy()


def _is_no_cancellation(record: logging.LogRecord) -> bool:
    """A job can be cancelled just as a node takes its entry. That is normal, but DBOS logs it as an error."""
    error = record.exc_info and record.exc_info[1]
    return not isinstance(error, dbos_errors.DBOSAwaitedWorkflowCancelledError)


def _launch(engine: Engine, runner: Runner) -> None:
    DBOS(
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

    # The runner counts attempts itself, so that a job that runs out of them fails with a reason.
    @DBOS.workflow(name=WORKFLOW, max_recovery_attempts=None)
    async def run_job(job_id: str) -> None:
        """DBOS has one concurrency limit for all nodes, so each node runs one workflow at a time.

        The workflow starts its job and ends as soon as the node has room for another. That lets nodes of
        different sizes share the queue. Once a job has started, its row in `jobs` says which node has it.
        """
        runner.start(job_id)
        await runner.wait_for_capacity()
        if task := asyncio.current_task():  # DBOS dequeues the next job only after this task has ended
            task.add_done_callback(lambda _: _wake())

    DBOS.logger.addFilter(_is_no_cancellation)
    DBOS.launch()
    _wake()
