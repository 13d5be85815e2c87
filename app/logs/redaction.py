"""Describes an exception without its message, which may quote a cell, a label or an SQL parameter."""

import traceback

DRIVERS = ("sqlite3", "psycopg")


def describe(error: BaseException) -> str:
    """The exception's type, and its message only if that cannot hold user data."""
    kind = type(error)
    name = f"{kind.__module__}.{kind.__qualname__}".removeprefix("builtins.")
    reason = _safe_reason(error)
    return f"{name}: {reason}" if reason else name


def safe_traceback(error: BaseException) -> str:
    """The traceback in Python's format, causes first, with the messages redacted."""
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and link not in chain:
        chain.append(link)
        link = link.__cause__ or (None if link.__suppress_context__ else link.__context__)
    return "\n\nwhich led to:\n\n".join(map(_one_traceback, reversed(chain)))


def _one_traceback(error: BaseException) -> str:
    frames = "".join(traceback.format_tb(error.__traceback__))
    members = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
    held = "".join(f"\n\nwhich holds:\n\n{_one_traceback(member)}" for member in members)
    return f"Traceback (most recent call last):\n{frames}{describe(error)}{held}"


def _safe_reason(error: BaseException) -> str | None:
    if isinstance(error, OSError):
        return error.strerror
    if isinstance(error, ImportError):
        return error.name
    if isinstance(wrapped := getattr(error, "orig", None), BaseException):  # by SQLAlchemy
        return describe(wrapped)
    if any(
        kind.__name__ == "OperationalError" and kind.__module__ in DRIVERS for kind in type(error).__mro__
    ):
        # The first line is about the connection, a lock or the disk. Later lines may quote values.
        return str(error).partition("\n")[0]
    return None
