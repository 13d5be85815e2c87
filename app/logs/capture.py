"""Routes log records, warnings and uncaught exceptions to the log, with user data redacted."""

import logging
import sys
import threading
import warnings

from svmd.app.logs.lines import IS_TERMINAL, write_line
from svmd.app.logs.redaction import describe, safe_traceback

# These loggers see only ids and addresses. Any other library's message may quote user data.
TRUSTED_LOGGERS = ("svmd", "uvicorn", "dbos")
FIELDS = ("job_id", "kind", "attempt", "status", "code")  # what a record's `extra` may add to its line
# uvicorn logs these for each request that offers an upgrade, as Java clients do. The request is still served.
IGNORED = ("Unsupported upgrade request", "No supported WebSocket library")

logger = logging.getLogger(__name__)


def capture_logs(level: str) -> None:
    """`level` applies to svmd's loggers. Libraries stay at WARNING, below which they log SQL and bodies."""
    handler = _Handler()
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("svmd").setLevel(level.upper())
    # uvicorn logs its address at INFO. A terminal gets that from the start-up banner instead.
    logging.getLogger("uvicorn").setLevel(logging.WARNING if IS_TERMINAL else logging.INFO)
    logging.getLogger("uvicorn.error").addFilter(lambda line: not str(line.msg).startswith(IGNORED))
    queue_logger = logging.getLogger("dbos")  # DBOS adds its own handler if there is none
    queue_logger.handlers, queue_logger.propagate = [handler], False
    warnings.showwarning = _log_warning
    sys.excepthook = lambda _, error, __: _log_uncaught(error)
    threading.excepthook = lambda failure: _log_uncaught(failure.exc_value)
    sys.unraisablehook = lambda failure: _log_uncaught(failure.exc_value)


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        try:
            self._write(record)
        except Exception as error:  # logging's own report would print the arguments
            write_line(
                "error", record.name, "A line could not be written.", {"exception": safe_traceback(error)}
            )

    def _write(self, record: logging.LogRecord) -> None:
        fields = {name: getattr(record, name) for name in FIELDS if hasattr(record, name)}
        if record.exc_info and record.exc_info[1]:
            fields["exception"] = safe_traceback(record.exc_info[1])
        write_line(record.levelname.lower(), record.name, _message(record), fields)


def _message(record: logging.LogRecord) -> str:
    if record.name.partition(".")[0] not in TRUSTED_LOGGERS:
        return f"A message from {record.pathname}:{record.lineno} is withheld, as it may quote data."
    if isinstance(record.args, tuple):
        record.args = tuple(
            describe(each) if isinstance(each, BaseException) else each for each in record.args
        )
    return record.getMessage().strip()


def _log_warning(
    message: Warning | str,
    category: type[Warning],
    filename: str,
    lineno: int,
    file: object = None,
    line: str | None = None,
) -> None:
    logger.warning("%s at %s:%d.", category.__name__, filename, lineno)


def _log_uncaught(error: BaseException | None) -> None:
    if not isinstance(error, SystemExit):  # a normal way for a thread to end
        logger.error("An exception was not caught.", exc_info=error)
