"""What runs inside a pool process. It reads its input from the database and commits its own outcome."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from sqlalchemy import Engine

from app.errors import ProblemError
from app.jobs import store
from app.storage.bundles import Bundle
from app.storage.database import connect
from solver.control import Control, available_cores
from solver.errors import SolverError

Task: TypeAlias = Callable[[Bundle, Control], store.Outcome]


@dataclass(frozen=True)
class Gauges:
    """Memory shared with the parent. It has no lock, which a killed process could leave held."""

    progress: Any  # a double for each slot
    running: Any  # how many slots are busy


_engine: Engine
_gauges: Gauges


def prepare(database_url: str, gauges: Gauges) -> None:
    global _engine, _gauges
    _engine, _gauges = connect(database_url), gauges
    # pebble's handler is Python code, which would wait for a long BLAS call to return.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_die_with_parent, daemon=True).start()


def run(task: Task, job_id: str, slot: int) -> None:
    try:
        _run(task, job_id, slot)
    except ProblemError as error:
        _fail(job_id, error)
    except SolverError as error:
        _fail(job_id, ProblemError(error.code, str(error)))
    except MemoryError:
        _fail(job_id, ProblemError("out_of_memory", "The job ran out of memory. Use fewer rows or features."))


def _run(task: Task, job_id: str, slot: int) -> None:
    if (payload := _read_input(job_id)) is None:
        return
    cores = available_cores()

    def report(fraction: float) -> None:
        _gauges.progress[slot] = fraction

    def share_of_cores() -> int:
        return max(cores // max(int(_gauges.running.value), 1), 1)

    outcome = task(payload, Control(on_progress=report, threads=share_of_cores))
    with _engine.begin() as connection:
        store.succeed(connection, job_id, outcome)


def _read_input(job_id: str) -> Bundle | None:
    with _engine.connect() as connection:
        data = store.read_input(connection, job_id)
    return None if data is None else Bundle.from_bytes(data)


def _fail(job_id: str, error: ProblemError) -> None:
    with _engine.begin() as connection:
        store.fail(connection, job_id, error.problem)


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
