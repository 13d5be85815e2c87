"""Starts a node's parts in order, and stops them in reverse."""

import logging
import os
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import uvicorn
from sqlalchemy import Engine

from app.access.listening import check_listening
from app.comparison import task as comparison
from app.jobs.child import Task
from app.jobs.queue import JobQueue, migrate_queue
from app.jobs.worker import working
from app.logs.capture import capture_logs
from app.main import create_service
from app.settings import Settings
from app.storage.database import connect
from app.storage.migrate import migrate
from app.storage.silence import bounding_silence
from app.training import task as training
from solver.control import available_cores

TASKS: dict[str, Task] = {training.KIND: training.train, comparison.KIND: comparison.compare}
GRACE_SECONDS = 10  # for requests in flight when the server is told to stop

logger = logging.getLogger(__name__)


def open_database(settings: Settings) -> Engine:
    engine = connect(settings.database_url)
    migrate(engine)
    migrate_queue(settings.database_url)
    return engine


@contextmanager
def _node(settings: Settings, workers: int) -> Iterator[tuple[Engine, JobQueue]]:
    # For the pool's BLAS and OpenMP, which would count the machine's cores and not a container's quota.
    os.environ.setdefault("OMP_NUM_THREADS", str(available_cores()))
    # uvicorn raises the signal again once it has stopped, and SIGTERM's default would skip our clean-up.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        engine = open_database(settings)
        stack.callback(engine.dispose)
        stack.enter_context(bounding_silence(engine, settings.database_timeout_seconds))
        queue = JobQueue(engine)
        if workers:
            stack.enter_context(working(settings, engine, queue, workers, TASKS))
        yield engine, queue


def work(settings: Settings, workers: int) -> None:
    capture_logs(settings.log_level)
    with _node(settings, workers):
        logger.setLevel(logging.INFO)
        logger.info("Taking jobs from %s, %d at a time.", settings.database_label, workers)
        threading.Event().wait()


def serve(settings: Settings, host: str, port: int, workers: int) -> None:
    capture_logs(settings.log_level)
    check_listening(settings, host)
    with _node(settings, workers) as (engine, queue):
        app = create_service(settings, engine, queue)
        config = uvicorn.Config(
            app,
            host,
            port,
            ws="none",
            log_config=None,
            access_log=False,
            timeout_graceful_shutdown=GRACE_SECONDS,
        )
        _Server(config, queue).run()


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, queue: JobQueue) -> None:
        super().__init__(config)
        self._queue = queue

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._queue.stop_waiting()
        await super().shutdown(sockets)
