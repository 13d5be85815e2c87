"""The program of a helper process, which answers the server's large requests. See `http/helpers.py`."""

import gc
import signal
from functools import partial

from fastapi import Request
from starlette.types import Receive, Scope, Send
from threadpoolctl import threadpool_limits

from svmd.app.background import watching_database
from svmd.app.data.columns import new_rows  # noqa: F401 (loaded before any thread exists, as in the server)
from svmd.app.db.database import connect
from svmd.app.http.helpers import ServerLink, defer
from svmd.app.jobs.queue import JobQueue
from svmd.app.logs.capture import capture_logs
from svmd.app.main import create_app, with_shortcuts
from svmd.app.prediction.counters import COUNTERS, merge_counts

GC_THRESHOLD = 100_000  # above the objects in one batch of rows, which are freed without a collection


def main() -> None:
    # These may go to the whole process group. The server stops its helpers once their requests have ended.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    link = ServerLink()
    settings = link.read_settings().model_copy(update={"model_cache_bytes": 1})  # holds the last model alone
    capture_logs(settings.effective_log_level)
    threadpool_limits(1, "blas")
    engine = connect(settings.database_url)
    with watching_database(engine, settings.database_timeout_seconds):
        app = create_app(settings, engine, JobQueue(engine))
        routed = with_shortcuts(app)

        async def answer(scope: Scope, receive: Receive, send: Send) -> None:
            app.state.models.forget_all()
            await routed(scope, receive, send)
            defer(Request(scope), partial(merge_counts, COUNTERS.drain()))

        gc.freeze()
        gc.set_threshold(GC_THRESHOLD)
        link.serve(answer)


if __name__ == "__main__":
    main()
