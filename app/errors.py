"""Error codes with their HTTP statuses, the schemas of errors and warnings, and helpers for messages."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from http import HTTPStatus
from itertools import islice
from typing import Literal

from pydantic import BaseModel, Field

STATUS_OF_CODE = {
    "bad_request": 400,
    "invalid_json": 400,
    "missing_key": 401,
    "invalid_key": 401,
    "predict_only_key": 403,
    "foreign_host": 403,
    "foreign_origin": 403,
    "not_found": 404,
    "model_not_found": 404,
    "alias_not_found": 404,
    "job_not_found": 404,
    "dataset_not_found": 404,
    "method_not_allowed": 405,
    "body_timeout": 408,
    "job_finished": 409,
    "model_has_alias": 409,
    "incompatible_version": 409,
    "body_too_large": 413,
    "file_too_large": 413,
    "unsupported_media_type": 415,
    "unknown_field": 422,
    "missing_field": 422,
    "invalid_value": 422,
    "option_does_not_apply": 422,
    "ragged_rows": 422,
    "length_mismatch": 422,
    "unreadable_file": 422,
    "empty_file": 422,
    "ambiguous_file": 422,
    "too_many_columns": 422,
    "invalid_label": 422,
    "unknown_labels": 422,
    "unknown_column": 422,
    "conflicting_columns": 422,
    "continuous_target": 422,
    "constant_target": 422,
    "no_usable_column": 422,
    "one_class": 422,
    "too_many_classes": 422,
    "weightless_class": 422,
    "wrong_feature_count": 422,
    "ambiguous_value": 422,
    "missing_column": 422,
    "records_required": 422,
    "too_many_cells": 422,
    "grid_too_large": 422,
    "reply_too_large": 422,
    "version_required": 422,
    "unnamed_model": 422,
    "wrong_task": 422,
    "not_two_classes": 422,
    "not_linear": 422,
    "not_exportable": 422,
    "invalid_model_file": 422,
    "newer_model_file": 422,
    "no_training_rows": 422,
    "invalid_data": 422,
    "overflow": 422,
    "not_separable": 422,
    "infeasible_nu": 422,
    "unreachable_target": 422,
    "no_held_out_rows": 422,
    "no_labelled_rows": 422,
    "nested_too_deeply": 422,
    "idempotency_key_reused": 422,
    "queue_full": 429,
    "internal_error": 500,
    "worker_died": 500,
    "backend_unavailable": 503,
    "out_of_memory": 500,
    "unknown_model_format": 500,
    "missing_extra": 501,
    "database_unavailable": 503,
    "disk_full": 503,
    "server_busy": 503,
    "needs_restart": 503,
}


class Problem(BaseModel):
    """An error, as RFC 9457 describes it."""

    type: str = "about:blank"
    title: str
    status: int
    code: str = Field(description="Stable, for programs: " + ", ".join(STATUS_OF_CODE))
    detail: str = Field(description="What is wrong, where, and what to do.")
    field: str | None = None
    row: int | None = Field(default=None, description="Counted from 0.")
    column: int | None = Field(default=None, description="Counted from 0.")
    job_id: str | None = Field(default=None, description="The job that failed, or could not be read.")


class Notice(BaseModel):
    """A warning: something that the user should know, and that did not stop the work."""

    code: str
    message: str


Severity = Literal["alarm", "note"]


class Finding(BaseModel):
    """Something that training showed about the model or its data."""

    code: str
    severity: str = Field(description="alarm: deal with it before you rely on the model; or note")
    message: str = Field(description="What was found, in a short sentence.")
    evidence: str = Field(description="The figures that show it, in words.")
    advice: str = Field(description="What to try.")
    rows: list[int] | None = Field(default=None, description="Up to 100 rows that it concerns, as sent.")


class ProblemError(Exception):
    def __init__(
        self,
        code: str,
        detail: str,
        *,
        field: str | None = None,
        row: int | None = None,
        column: int | None = None,
    ) -> None:
        super().__init__(detail)
        status = HTTPStatus(STATUS_OF_CODE[code])
        self.problem = Problem(
            title=status.phrase, status=status, code=code, detail=detail, field=field, row=row, column=column
        )


@contextmanager
def errors_under(field: str, instead_of: str | None = None) -> Iterator[None]:
    """Makes the block's errors name `field`: all of them, or only those that name `instead_of`.

    A table's errors name `file`, whichever field its rows came from.
    """
    try:
        yield
    except ProblemError as error:
        problem = error.problem
        if instead_of not in (None, problem.field):
            raise
        # A new error, because requests that wait for one model's load share its failure.
        raise ProblemError(
            problem.code, problem.detail, field=field, row=problem.row, column=problem.column
        ) from error


def quote(text: str) -> str:
    """Quotes a user's text for a message, truncated so that a huge input cannot make a huge reply."""
    return repr(text if len(text) <= 80 else text[:80] + "…")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(items: Collection[object], most: int = 10, separator: str = ", ", count: int = 0) -> str:
    """Joins the first `most` items for a message, and says how many more there are, of `count` if given."""
    count = count or len(items)
    rest = [f"and {count - most:,} more"] if count > most else []
    return separator.join([*map(str, islice(items, most)), *rest])


def suggest(word: str, known: list[str]) -> str:
    """A sentence that suggests the closest known word, or lists the known words if none is close."""
    spellings = {name.lower(): name for name in known}
    if nearest := get_close_matches(word[:80].lower(), spellings, n=1):
        return f"Did you mean {quote(spellings[nearest[0]])}?"
    if not known:
        return "Leave it out."
    return f"Choose from {', '.join(map(quote, known[:30]))}{', …' if len(known) > 30 else '.'}"
