"""Reads a workbook's sheets as rows of Python values, in a subprocess with limited memory and time."""

import io
import os
import pickle
import subprocess
import sys
from datetime import date, time, timedelta
from pathlib import Path
from typing import Any, TypeAlias

from svmd.app.data.readers.messages import unreadable
from svmd.app.errors import ProblemError, quote
from svmd.app.settings import Settings

Cell: TypeAlias = str | float | bool | date | time | timedelta
NumberedRow: TypeAlias = tuple[int, list[Cell]]

SCRIPT = Path(__file__).with_name("workbook_process.py")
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
    try:
        process = subprocess.run(command, capture_output=True, timeout=MAX_SECONDS, env=environment)
    except subprocess.TimeoutExpired:
        detail = f"{subject} could not be read in {MAX_SECONDS} seconds. Save the table as CSV."
        raise ProblemError("file_too_large", detail, field="file") from None
    if process.returncode:
        raise _failure(process.stderr.decode(errors="replace"), subject, settings)
    items, output = [], io.BytesIO(process.stdout)
    while output.tell() < len(process.stdout):
        items += pickle.load(output)
    return items


def _failure(log: str, subject: str, settings: Settings) -> Exception:
    if any(sign in log for sign in OUT_OF_MEMORY_MESSAGES):
        detail = (
            f"{subject} takes more than {settings.max_expanded_bytes:,} bytes once opened. Delete any stray "
            "cell far from the table (Ctrl+End finds it), save it as CSV, or raise SVMD_MAX_EXPANDED_BYTES."
        )
        return ProblemError("file_too_large", detail, field="file")
    if "ModuleNotFoundError" in log:
        return RuntimeError(log)
    detail = f"{subject} is damaged, has a password, or is not an Excel file. Save it again as xlsx or CSV."
    return unreadable(detail)
