"""The brief form of a model's or a dataset's summary, stored so that a list need not read megabytes."""

from typing import Any

from sqlalchemy import ColumnElement, Table

BRIEF_WARNINGS = 20  # a wide table may have a warning for each column
BRIEF_ITEMS = 100  # in a list of a request, which may name every column
PER_COLUMN = ("features", "columns")


def stored_summaries(summary: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The values of the columns `summary` and `brief`."""
    emptied: dict[str, Any] = {key: [] for key in PER_COLUMN if summary.get(key)}
    if request := summary.get("request"):
        emptied["request"] = brief_request(request)
    return {
        "summary": summary,
        "brief": summary | emptied | {"warnings": summary["warnings"][:BRIEF_WARNINGS]},
    }


def brief_request(request: dict[str, Any] | None) -> dict[str, Any] | None:
    """All of it or none, since a shortened request would train another model."""
    is_long = any(isinstance(value, list) and len(value) > BRIEF_ITEMS for value in (request or {}).values())
    return None if is_long else request


def with_summary(table: Table, brief: bool) -> list[ColumnElement[Any]]:
    """The table's columns, with one form of the summary under the name `summary`."""
    others = [column for column in table.c if column.name not in ("summary", "brief")]
    return [*others, table.c["brief" if brief else "summary"].label("summary")]
