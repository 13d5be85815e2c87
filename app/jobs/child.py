"""The code that runs in a pool process. It reads a job's input from the database and commits the result."""

import gc
import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import psutil
from sqlalchemy import Engine

from svmd.app.db.bundles import Bundle
from svmd.app.db.database import commit, connect
from svmd.app.db.failures import DATABASE_FAILURES, database_problem, is_disk_full
from svmd.app.errors import ProblemError
from svmd.app.jobs import store
from svmd.app.logs.capture import capture_logs
from svmd.app.logs.lines import current_job
from svmd.solver.control import Control, available_cores
from svmd.solver.errors import SolverError

RETRY_SECONDS = 0.5
NICENESS = 19  # the lowest priority, so that a prediction never waits for a core

Task: TypeAlias = Callable[[Bundle, Control], store.Outcome]
Result = TypeVar("Result")
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class SharedState:
    """Memory shared with the parent. There is no lock, because a killed process could leave it held."""

    progress: Any  # a double for each slot
    pids: Any  # the process of each slot, or 0 until its job starts
    memory_at_start: Any  # that process's resident bytes when the job started
    running: Any  # how many slots are busy


_engine: Engine
_shared: SharedState
_disk_full_seconds: float


def initialize(database_url: str, shared: SharedState, disk_full_seconds: float, log_level: str) -> None:
    global _engine, _shared, _disk_full_seconds
    _engine, _shared, _disk_full_seconds = connect(database_url), shared, disk_full_seconds
    capture_logs(log_level)
    with suppress(OSError):  # when Linux runs out of memory, it should kill a job and not the API
        Path("/proc/self/oom_score_adj").write_text("1000")
    os.nice(NICENESS)
    # pebble's handler is Python code, which would wait for a long BLAS call to return.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=die_with_parent, daemon=True).start()
    gc.freeze()  # a collection would copy every page that this process shares with the fork server


def run(task: Task, job_id: str, slot: int) -> None:
    _shared.memory_at_start[slot] = psutil.Process().memory_info().rss
    _shared.pids[slot] = os.getpid()
    current_job.set(job_id)
    try:
        _run(task, job_id, slot)
    except ProblemError as error:
        _fail(job_id, error)
    except SolverError as error:
        _fail(job_id, ProblemError(error.code, str(error)))
    except MemoryError:
        _fail(job_id, ProblemError("out_of_memory", "The job ran out of memory. Use fewer rows or features."))
    except Exception:  # logged here, where the traceback can still be redacted
        logger.exception("The job's process failed.")
        raise


def _run(task: Task, job_id: str, slot: int) -> None:
    if (payload := _read_input(job_id)) is None:
        return
    cores = available_cores()

    def report(fraction: float) -> None:
        _shared.progress[slot] = fraction

    def share_of_cores() -> int:
        return max(cores // max(int(_shared.running.value), 1), 1)

    outcome = task(payload, Control(on_progress=report, threads=share_of_cores))
    _commit(store.succeed, job_id, outcome)


def _read_input(job_id: str) -> Bundle | None:
    data = _commit(store.read_input, job_id)
    return None if data is None else Bundle.from_bytes(data)


def _fail(job_id: str, error: ProblemError) -> None:
    _commit(store.fail, job_id, error.problem)


def _commit(change: Callable[..., Result], *arguments: Any) -> Result:
    """Retries until the database is back, so an outage loses no work. Gives up only on a full disk."""
    deadline = time.monotonic() + _disk_full_seconds
    while True:
        try:
            return commit(_engine, change, *arguments)
        except DATABASE_FAILURES as error:
            if change is store.succeed and is_disk_full(error) and time.monotonic() > deadline:
                raise database_problem(error) from None
        time.sleep(RETRY_SECONDS)


def die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
