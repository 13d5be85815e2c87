"""Recognises database and disk failures, which may be transient, as opposed to bugs."""

import errno

from sqlalchemy import exc

from svmd.app.errors import ProblemError

# InternalError covers Postgres's idle-in-transaction timeout, and a write to a read-only standby.
DATABASE_FAILURES = (exc.OperationalError, exc.InterfaceError, exc.InternalError, exc.TimeoutError)
DISK_FULL_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
POSTGRES_DISK_FULL = "53100"


def cause(error: Exception) -> BaseException:
    """The driver's own error, which does not quote the statement."""
    return getattr(error, "orig", None) or error


def is_disk_full(error: Exception) -> bool:
    driver = cause(error)
    return (
        getattr(driver, "sqlite_errorname", None) == "SQLITE_FULL"
        or getattr(driver, "sqlstate", None) == POSTGRES_DISK_FULL
    )


def database_problem(error: Exception) -> ProblemError:
    if is_disk_full(error):
        return ProblemError("disk_full", "The database has no room left. Free some, then try again.")
    return ProblemError("database_unavailable", "The database is not available. Try again shortly.")
