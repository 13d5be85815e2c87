"""Writes a line of the log, with the ids of the request and the job that it belongs to."""

import os
import time
from contextlib import suppress
from contextvars import ContextVar
from datetime import UTC, datetime

import orjson

STANDARD_ERROR = 2
IS_TERMINAL = os.isatty(STANDARD_ERROR)

current_request: ContextVar[str | None] = ContextVar("request_id", default=None)
current_job: ContextVar[str | None] = ContextVar("job_id", default=None)


def write_line(level: str, logger: str, message: str, fields: dict[str, object]) -> None:
    write_lines(format_line(level, logger, message, fields))


def format_line(level: str, logger: str, message: str, fields: dict[str, object]) -> bytes:
    """One JSON object, or plain text at a terminal."""
    ids: dict[str, object] = {}
    if request_id := current_request.get():
        ids["request_id"] = request_id
    if job_id := current_job.get():
        ids["job_id"] = job_id
    if IS_TERMINAL:
        return _plain_text(level, message, ids | fields).encode(errors="replace")
    line = {"time": datetime.now(UTC), "level": level, "logger": logger, "message": message, **ids, **fields}
    return orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_UTC_Z)


def _plain_text(level: str, message: str, fields: dict[str, object]) -> str:
    details = "".join(f" {name}={value}" for name, value in fields.items() if name != "exception")
    traceback = f"{fields['exception']}\n" if "exception" in fields else ""
    return f"{time.strftime('%H:%M:%S')} {level.upper()} {message}{details}\n{traceback}"


def write_lines(text: bytes) -> None:
    # A single write keeps processes from interleaving. A full disk must not fail the request.
    with suppress(OSError):
        os.write(STANDARD_ERROR, text)
