"""Starts the database, the job worker and the HTTP server in that order, and stops them in reverse.

Importing this module imports the whole service, on the main thread and before any other thread exists.
Two threads that import overlapping modules can see them half initialised.
"""

import gc
import logging
import os
import signal
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import uvicorn
from sqlalchemy import Engine, make_url
from threadpoolctl import threadpool_limits
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from svmd.app import background
from svmd.app.data.columns import new_rows  # noqa: F401 (app.data.features imports it lazily, for the pool)
from svmd.app.db.database import connect
from svmd.app.db.migrate import migrate
from svmd.app.http.access.listening import check_listening
from svmd.app.jobs import entries
from svmd.app.jobs.child import Handler
from svmd.app.jobs.queue import JobQueue
from svmd.app.jobs.worker import run_worker
from svmd.app.logs.capture import capture_logs
from svmd.app.logs.lines import IS_TERMINAL, write_lines
from svmd.app.main import create_app, create_service
from svmd.app.settings import Settings
from svmd.app.training import job as training
from svmd.app.training.comparison import job as comparison
from svmd.solver.control import available_cores
from svmd.solver.open_placement import open_placement
from svmd.version import __version__

HANDLERS: dict[str, Handler] = {training.KIND: training.train, comparison.KIND: comparison.compare}
GRACE_SECONDS = 10  # how long requests in flight may take to finish at shutdown
GC_THRESHOLD = 20_000  # at Python's default, parsing one batch of rows triggers several collections

logger = logging.getLogger(__name__)


def migrate_all(settings: Settings) -> None:
    engine = connect(settings.database_url)
    migrate(engine)
    entries.migrate(engine)
    engine.dispose()


def work(settings: Settings, workers: int | None) -> None:
    capture_logs(settings.effective_log_level)
    with _node(settings, workers):
        background.broken.wait()
        raise SystemExit(1)  # a worker has no health check that could ask for a restart


def serve(settings: Settings, host: str, port: int, workers: int | None) -> None:
    capture_logs(settings.effective_log_level)
    check_listening(settings, host)
    # BLAS threads busy-wait after each product. Large batches use the solver's own threads instead.
    threadpool_limits(1, "blas")
    with _node(settings, workers) as (engine, queue):
        app = create_app(settings, engine, queue)
        config = uvicorn.Config(
            create_service(app, settings),
            host,
            port,
            # Java's HttpClient and `curl --http2` offer an upgrade to h2c. uvicorn's default parser,
            # httptools, drops the body of such a request, and h11 is slow.
            http="zttp",
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            timeout_keep_alive=settings.keep_alive_seconds,
            timeout_graceful_shutdown=GRACE_SECONDS,
        )
        # Only FastAPI's redirects read the X-Forwarded headers, so the prediction shortcuts can skip this.
        app.add_middleware(ProxyHeadersMiddleware, trusted_hosts=config.forwarded_allow_ips)
        _Server(config, settings, queue).run()


@contextmanager
def _node(settings: Settings, workers: int | None) -> Iterator[tuple[Engine, JobQueue]]:
    """What `serve` and `worker` share: the database, the queue and the training processes."""
    with open_placement(settings.device, settings.dask_scheduler) as placement:
        placement.check()
    # uvicorn re-raises the signal once it has stopped, and SIGTERM's default handler would skip clean-up.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    background.watch_threads()
    workers = available_cores() if workers is None else workers
    # The pool's BLAS and OpenMP would otherwise count the host's cores and ignore a container's quota.
    os.environ.setdefault("OMP_NUM_THREADS", str(available_cores()))
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        migrate_all(settings)
        engine = connect(settings.database_url)
        stack.callback(engine.dispose)
        stack.enter_context(background.watching_database(engine, settings.database_timeout_seconds))
        queue = JobQueue(engine)
        logger.setLevel(logging.INFO)  # the next line says that the node is ready, so it is always shown
        if workers:
            stack.enter_context(run_worker(settings, engine, queue, workers, HANDLERS))
            logger.info("Taking jobs from %s, %d at a time.", settings.database_label, workers)
        else:
            logger.info("Queueing jobs in %s, for workers to take.", settings.database_label)
        gc.freeze()  # the objects created so far are permanent, and scanning them would delay requests
        gc.set_threshold(GC_THRESHOLD)
        gc.enable()
        yield engine, queue


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, settings: Settings, queue: JobQueue) -> None:
        super().__init__(config)
        self._settings, self._queue = settings, queue

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if IS_TERMINAL and self.started:
            port = self.servers[0].sockets[0].getsockname()[1]  # with --port 0, the system chose it
            write_lines(_banner(self._settings, self.config.host, port).encode())

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._queue.stop_waiting()
        await super().shutdown(sockets)


def _banner(settings: Settings, host: str, port: int) -> str:
    host = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)  # a browser can open these
    address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    url = make_url(settings.database_url)
    data = Path(str(url.database)).absolute() if url.drivername == "sqlite" else settings.database_label
    return (
        f"svmd {__version__} is running. Press Ctrl+C to stop it.\n"
        f"  Console   {address}/\n"
        f"  API docs  {address}/docs\n"
        f"  Data      {data}\n"
    )
