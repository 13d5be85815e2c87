"""Starts a node's parts in order, and stops them in reverse."""

import asyncio
import gc
import logging
import os
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

import uvicorn
from fastapi import FastAPI
from sqlalchemy import Engine
from threadpoolctl import threadpool_limits
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from svmd.app.db.database import connect
from svmd.app.db.migrate import migrate
from svmd.app.db.watchdog import bounding_silence
from svmd.app.http.access.listening import check_listening
from svmd.app.http.protocol import LeanProtocol
from svmd.app.jobs.queue import JobQueue
from svmd.app.logs.capture import capture_logs
from svmd.app.main import create_app, create_service
from svmd.app.rehearsal import rehearse
from svmd.app.settings import Settings
from svmd.solver.control import available_cores

GRACE_SECONDS = 10  # for requests in flight when the server is told to stop
YOUNG_OBJECTS = 20_000  # between collections; at the default 700, each batch of rows sets off several

logger = logging.getLogger(__name__)


def migrate_all(settings: Settings) -> None:
    engine = connect(settings.database_url)
    migrate(engine)
    JobQueue(engine).open()
    engine.dispose()


def work(settings: Settings, workers: int | None) -> None:
    capture_logs(settings.log_level)
    with _database(settings) as engine, _jobs(settings, engine, JobQueue(engine), workers):
        threading.Event().wait()


def serve(settings: Settings, host: str, port: int, workers: int | None) -> None:
    """Predictions are answered while the queue and the pool start. A job that comes early waits for them."""
    capture_logs(settings.log_level)
    check_listening(settings, host)
    threadpool_limits(1, "blas")  # its threads spin after each product; a large batch uses the solver's own
    with _database(settings) as engine, ExitStack() as stack, ThreadPoolExecutor(1) as starter:
        queue = JobQueue(engine)
        app = create_app(settings, engine, queue)
        config = uvicorn.Config(
            create_service(app, settings),
            host,
            port,
            http=LeanProtocol,
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            timeout_graceful_shutdown=GRACE_SECONDS,
        )
        # Only FastAPI's redirects read what a proxy adds, so the shortcuts need not pass through this.
        app.add_middleware(ProxyHeadersMiddleware, trusted_hosts=config.forwarded_allow_ips)
        jobs = _jobs(settings, engine, queue, workers)
        _Server(config, app, partial(starter.submit, stack.enter_context, jobs)).run()


@contextmanager
def _database(settings: Settings) -> Iterator[Engine]:
    # uvicorn raises the signal again once it has stopped, and SIGTERM's default would skip our clean-up.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        engine = connect(settings.database_url)
        migrate(engine)
        stack.callback(engine.dispose)
        stack.enter_context(bounding_silence(engine, settings.database_timeout_seconds))
        yield engine


@contextmanager
def _jobs(settings: Settings, engine: Engine, queue: JobQueue, workers: int | None) -> Iterator[None]:
    workers = available_cores() if workers is None else workers
    # For the pool's BLAS and OpenMP, which would count the machine's cores and not a container's quota.
    os.environ.setdefault("OMP_NUM_THREADS", str(available_cores()))
    queue.open()
    with ExitStack() as stack:
        if workers:
            from svmd.app.jobs.child import Task
            from svmd.app.jobs.worker import working
            from svmd.app.training import task as training
            from svmd.app.training.comparison import task as comparison

            tasks: dict[str, Task] = {training.KIND: training.train, comparison.KIND: comparison.compare}
            stack.enter_context(working(settings, engine, queue, workers, tasks))
        _collect_new_objects_only()
        logger.setLevel(logging.INFO)
        if workers:
            logger.info("Taking jobs from %s, %d at a time.", settings.database_label, workers)
        else:
            logger.info("Queueing jobs in %s, for workers to take.", settings.database_label)
        yield


def _collect_new_objects_only() -> None:
    """What starting has made is here to stay, and each pass over it would hold up the requests."""
    gc.freeze()
    gc.set_threshold(YOUNG_OBJECTS)
    gc.enable()


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, app: FastAPI, start_jobs: Callable[[], Future[None]]) -> None:
        super().__init__(config)
        self._app, self._start_jobs = app, start_jobs
        self._failure: BaseException | None = None

    def run(self, sockets: list[socket.socket] | None = None) -> None:
        super().run(sockets)
        if self._failure:
            raise self._failure

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        _collect_new_objects_only()
        self._starting = asyncio.create_task(self._start_the_rest())

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._app.state.queue.stop_waiting()
        await super().shutdown(sockets)

    async def _start_the_rest(self) -> None:
        try:
            await asyncio.wrap_future(self._start_jobs())
        except Exception as error:
            self._failure, self.should_exit = error, True
            return
        if not self.should_exit:
            await rehearse(self._app)
            _collect_new_objects_only()
