"""Reads a workbook's sheets as rows of Python values, in a subprocess with limited memory and time."""

import io
import os
import pickle
import subprocess
import sys
from concurrent.futures import Future, ThreadPoolExecutor, wait
from datetime import date, time, timedelta
from pathlib import Path
from time import monotonic
from typing import Any, TypeAlias

from svmd.app import memory
from svmd.app.data.readers.messages import unreadable
from svmd.app.errors import ProblemError, quote
from svmd.app.settings import Settings

Cell: TypeAlias = str | float | bool | date | time | timedelta
NumberedRow: TypeAlias = tuple[int, list[Cell]]

SCRIPT = Path(__file__).with_name("workbook_process.py")
INTERPRETER_BYTES = 128 << 20  # allowed on top of the limit
MAX_SECONDS = 120  # for each sheet
OUT_OF_MEMORY_MESSAGES = ("Cell limit exceeded", "memory allocation", "MemoryError", "capacity overflow")


def list_sheets(path: Path, settings: Settings) -> list[tuple[str, bool]]:
    """Each sheet's name, and whether it is a visible worksheet."""
    return _run(path, settings, "The workbook")


def read_sheet(path: Path, index: int, name: str, settings: Settings) -> list[NumberedRow]:
    """The rows that are not empty, all of one length."""
    return _run(path, settings, f"Sheet {quote(name)}", str(index))


def _run(path: Path, settings: Settings, subject: str, *sheet: str) -> list[Any]:
    command = [sys.executable, "-P", str(SCRIPT), str(path), str(settings.max_expanded_bytes), *sheet]
    environment = os.environ | {"RUST_BACKTRACE": "0"}  # a backtrace needs memory, when none is left
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=environment) as process,
        ThreadPoolExecutor(1) as reader,
    ):
        try:
            reading = reader.submit(process.communicate)
            _watch(process.pid, reading, subject, settings)
        finally:
            process.kill()
    written, log = reading.result()
    if process.returncode:
        raise _failure(log.decode(errors="replace"), subject, settings)
    items, output = [], io.BytesIO(written)
    while output.tell() < len(written):
        items += pickle.load(output)
    return items


def _watch(pid: int, reading: Future[Any], subject: str, settings: Settings) -> None:
    """Returns when the process has ended, and raises as soon as it takes too much memory or time."""
    deadline = monotonic() + MAX_SECONDS
    while not wait([reading], memory.CHECK_SECONDS).done:
        if memory.is_over(pid, settings.max_expanded_bytes + INTERPRETER_BYTES):
            raise _too_large(subject, settings)
        if monotonic() > deadline:
            detail = f"{subject} could not be read in {MAX_SECONDS} seconds. Save the table as CSV."
            raise ProblemError("file_too_large", detail, field="file")


def _too_large(subject: str, settings: Settings) -> ProblemError:
    detail = (
        f"{subject} takes more than {settings.max_expanded_bytes:,} bytes once opened. Delete any stray "
        "cell far from the table (Ctrl+End finds it), save it as CSV, or raise SVMD_MAX_EXPANDED_BYTES."
    )
    return ProblemError("file_too_large", detail, field="file")


def _failure(log: str, subject: str, settings: Settings) -> Exception:
    if any(sign in log for sign in OUT_OF_MEMORY_MESSAGES):
        return _too_large(subject, settings)
    if "ModuleNotFoundError" in log:
        return RuntimeError(log)
    detail = f"{subject} is damaged, has a password, or is not an Excel file. Save it again as xlsx or CSV."
    return unreadable(detail)
