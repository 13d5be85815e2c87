"""The service's Problems as exceptions, and its notices as Python warnings."""

import inspect
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, Protocol, TypeVar

from svmd.client.catalog import REMEDIES

OWN_REMEDIES = {
    "unreachable": "Start the server with `svmd serve`, or correct the URL.",
    "unexpected_reply": "Check that the URL is that of an svmd server, and that any proxy can reach it.",
    "job_cancelled": "Send the request again.",
}


class SvmdError(Exception):
    """A failed request. Branch on `code`; `detail` says what is wrong and where."""

    def __init__(
        self,
        code: str,
        detail: str,
        *,
        status: int | None = None,
        field: str | None = None,
        row: int | None = None,
        column: int | None = None,
        job_id: str | None = None,
    ) -> None:
        super().__init__(code, detail)
        self.code, self.detail, self.status = code, detail, status
        self.field, self.row, self.column, self.job_id = field, row, column, job_id

    @classmethod
    def of(cls, problem: Mapping[str, Any]) -> "SvmdError":
        facts = {name: problem.get(name) for name in ("status", "field", "row", "column", "job_id")}
        return cls(problem["code"], problem["detail"], **facts)

    @property
    def remedy(self) -> str:
        """What to do about any error with this code. For a code newer than the client, it is `detail`."""
        return OWN_REMEDIES.get(self.code) or REMEDIES.get(self.code) or self.detail

    def __str__(self) -> str:
        return f"{self.code}: {self.detail}"


class SvmdWarning(UserWarning):
    """Something that did not stop the work. Its text starts with `code`, so a filter can match on that."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code, self.message = code, message

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


class AnyNotice(Protocol):
    @property
    def code(self) -> str: ...

    @property
    def message(self) -> str: ...


class HasWarnings(Protocol):
    @property
    def warnings(self) -> Iterable[AnyNotice]: ...


R = TypeVar("R", bound=HasWarnings)


def warned(reply: R) -> R:
    """Issues the reply's warnings, and returns it."""
    warn(reply.warnings)
    return reply


def warn(notices: Iterable[AnyNotice]) -> None:
    """Each warning points at the nearest line outside svmd, however deep the call is."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "svmd":
        frame, level = frame.f_back, level + 1
    for notice in notices:
        warnings.warn(SvmdWarning(notice.code, notice.message), stacklevel=level)
