"""Writes a line of the log, with the ids of the request and the job that it belongs to."""

import os
from contextlib import suppress
from contextvars import ContextVar
from datetime import UTC, datetime

import orjson

STANDARD_ERROR = 2

current_request: ContextVar[str | None] = ContextVar("request_id", default=None)
current_job: ContextVar[str | None] = ContextVar("job_id", default=None)


def write_line(level: str, logger: str, message: str, fields: dict[str, object]) -> None:
    write_lines(format_line(level, logger, message, fields))


def format_line(level: str, logger: str, message: str, fields: dict[str, object]) -> bytes:
    line: dict[str, object] = {
        "time": datetime.now(UTC),
        "level": level,
        "logger": logger,
        "message": message,
    }
    if request_id := current_request.get():
        line["request_id"] = request_id
    if job_id := current_job.get():
        line["job_id"] = job_id
    return orjson.dumps(line | fields, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_UTC_Z)


def write_lines(text: bytes) -> None:
    # One write keeps the lines of several processes apart. A full disk must not fail the request.
    with suppress(OSError):
        os.write(STANDARD_ERROR, text)
