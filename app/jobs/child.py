"""The code that runs in a pool process. It reads a job's input from the database and commits the result."""

import gc
import logging
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import psutil
from sqlalchemy import Engine

from svmd.app.db import blobs, staging
from svmd.app.db.bundles import Bundle
from svmd.app.db.database import commit, connect
from svmd.app.db.failures import DATABASE_FAILURES, cause, database_problem
from svmd.app.errors import Problem, ProblemError
from svmd.app.jobs import store
from svmd.app.jobs.schemas import Announce, Forecast
from svmd.app.logs.capture import capture_logs
from svmd.app.logs.lines import current_job
from svmd.app.models.format import NewModel
from svmd.app.subprocesses import die_with_parent
from svmd.solver.control import Control, available_cores
from svmd.solver.errors import SolverError
from svmd.solver.placement import Placement

RETRY_SECONDS = 0.5
MAX_REFUSALS = 5
INTERNAL_ERROR = "The job failed. The service's log holds the cause."

Handler: TypeAlias = Callable[[Bundle, Control, Announce], store.Outcome]  # runs one kind of job
Result = TypeVar("Result")
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class SharedState:
    """Memory shared with the parent. There is no lock, because a killed process could leave it held."""

    progress: Any  # a double for each slot
    reports: Any  # how many times the parent has stored each slot's progress in the database
    pids: Any  # the process of each slot, or 0 until its job starts
    memory_at_start: Any  # that process's resident bytes when the job started
    running: Any  # how many slots are busy


_engine: Engine
_shared: SharedState
_retry_seconds: float
_open_placement: Callable[[], Placement]


def initialize(
    database_url: str,
    shared: SharedState,
    retry_seconds: float,
    log_level: str,
    niceness: int,
    open_placement: Callable[[], Placement],
) -> None:
    global _engine, _shared, _retry_seconds, _open_placement
    _engine, _shared, _retry_seconds = connect(database_url), shared, retry_seconds
    _open_placement = open_placement
    capture_logs(log_level)
    with suppress(OSError):  # when Linux runs out of memory, it should kill a job and not the API
        Path("/proc/self/oom_score_adj").write_text("1000")
    os.nice(niceness)
    # pebble's handler is Python code, which would wait for a long BLAS call to return.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=die_with_parent, daemon=True).start()
    gc.freeze()  # a collection would copy every page that this process shares with the fork server


def run(handler: Handler, job_id: str, slot: int) -> Problem | None:
    """Stores the job's result, or returns its error for the parent to store."""
    _shared.progress[slot] = 0  # a cancelled job's process may have written here before it was killed
    _shared.memory_at_start[slot] = psutil.Process().memory_info().rss
    _shared.pids[slot] = os.getpid()
    current_job.set(job_id)
    try:
        _run(handler, job_id, slot)
    except ProblemError as error:
        return error.problem
    except blobs.MissingPartError:  # a cancelled job's table may go before its process does
        return ProblemError(
            "dataset_not_found", "The job's rows are no longer stored. Send it again."
        ).problem
    except SolverError as error:
        return ProblemError(error.code, str(error)).problem
    except MemoryError:
        return ProblemError("out_of_memory", "The job ran out of memory. Use fewer rows or features.").problem
    except Exception:  # logged here, where the traceback can still be redacted
        logger.exception("The job's process failed.")
        return ProblemError("internal_error", INTERNAL_ERROR).problem
    return None


def _run(handler: Handler, job_id: str, slot: int) -> None:
    if (payload := _read_input(job_id, slot)) is None:
        return
    cores = available_cores()

    def report(fraction: float) -> None:
        _shared.progress[slot] = fraction

    def share_of_cores() -> int:
        return max(cores // max(int(_shared.running.value), 1), 1)

    def announce(forecast: Forecast) -> None:
        with suppress(*DATABASE_FAILURES):  # the fit needs no database, so it goes on
            commit(_engine, store.set_forecast, job_id, forecast)

    with _open_placement() as placement:
        outcome = handler(payload, Control(None, report, share_of_cores, placement), announce)
    _persist(slot, partial(_store_outcome, job_id, outcome))


def _store_outcome(job_id: str, outcome: store.Outcome) -> None:
    if isinstance(outcome, NewModel) and staging.is_large(sum(map(len, outcome.parts.values()))):
        with staging.storing(_engine, outcome.parts.items()) as (connection, model_id):
            store.succeed(connection, job_id, outcome, model_id)
    else:
        commit(_engine, store.succeed, job_id, outcome)


def _read_input(job_id: str, slot: int) -> Bundle | None:
    if (data := _commit(slot, store.read_input, job_id)) is None:
        return None

    def table(dataset_id: str | None = None) -> Iterator[bytes]:
        return blobs.read_table_parts(partial(_commit, slot, store.read_table_part, job_id, dataset_id))

    return replace(Bundle.from_bytes(data), table=table)


def _commit(slot: int, change: Callable[..., Result], *arguments: Any) -> Result:
    return _persist(slot, partial(commit, _engine, change, *arguments))


def _persist(slot: int, attempt: Callable[[], Result]) -> Result:
    """Waits out an outage, so that it loses no work, but gives up on a change that the database refuses.

    Error codes cannot tell the two apart: SQLite reports a file-size limit as an I/O error. A failure counts
    as a refusal if the parent has stored the job's progress since the previous one.
    """
    deadline, refusals, reports = time.monotonic() + _retry_seconds, 0, _shared.reports[slot]
    while True:
        try:
            return attempt()
        except DATABASE_FAILURES as error:
            earlier, reports = reports, _shared.reports[slot]
            refusals += reports > earlier
            if refusals >= MAX_REFUSALS and time.monotonic() > deadline:
                logger.error("The database keeps refusing this job's data: %s", cause(error))
                detail = (
                    "The database kept refusing this job's data. Check its free space, quota and file-size "
                    "limit, then send the job again. The service's log holds the cause."
                )
                raise ProblemError(database_problem(error).problem.code, detail) from None
        time.sleep(RETRY_SECONDS)
