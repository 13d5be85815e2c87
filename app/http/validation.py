"""Turns pydantic's errors into one Problem that says what is wrong, and where."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from app.errors import ProblemError, quote, suggest


def unknown_field(name: str, known: list[str], kind: str = "field") -> ProblemError:
    detail = f"There is no {kind} {quote(name)}. {suggest(name, known)}"
    return ProblemError("unknown_field", detail, field=name[:80])


def invalid_body(errors: Sequence[Mapping[str, Any]], fields: list[str]) -> ProblemError:
    # A misspelt field is also a missing one, and the spelling is the better thing to report.
    error = next((error for error in errors if error["type"] == "extra_forbidden"), errors[0])
    if error["type"] == "json_invalid":
        return ProblemError("invalid_json", f"The body is not valid JSON: {error['ctx']['error']}.")
    if error["type"] == "extra_forbidden":
        return unknown_field(error["loc"][-1], fields)
    if not error["loc"]:
        return ProblemError("invalid_value", "The body must be a JSON object.")
    return invalid_field(error, *error["loc"])


def invalid_field(error: Mapping[str, Any], field: str, *path: str | int) -> ProblemError:
    if error["type"] == "missing":
        return ProblemError("missing_field", f"The field {field!r} is required.", field=field)
    axes = ("column",) if field == "feature_names" else ("row", "column")
    cell = dict(zip(axes, (step for step in path if isinstance(step, int)), strict=False))
    place = field + (" at " + ", ".join(f"{axis} {index}" for axis, index in cell.items()) if cell else "")
    detail = f"{place} is {_describe(error['input'])}. {error['msg']}."
    return ProblemError("invalid_value", detail, field=field, row=cell.get("row"), column=cell.get("column"))


def _describe(value: object) -> str:
    if isinstance(value, list):
        return "a list" if value else "empty"
    if isinstance(value, dict):
        return "an object"
    return quote(value) if isinstance(value, str) else json.dumps(value, default=str)[:80]
