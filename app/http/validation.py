"""Turns pydantic's errors into one Problem that says what is wrong, and where."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from svmd.app.errors import ProblemError, quote, suggest

# What each level of index means in a list field, so that an error can name the row and column.
AXES = {
    "X": ("row", "column"),
    "feature_names": ("column",),
    **dict.fromkeys(("y", "sample_weight", "records", "ids"), ("row",)),
}


def unknown_field(name: str, known: list[str], kind: str = "field") -> ProblemError:
    detail = f"There is no {kind} {quote(name)}. {suggest(name, known)}"
    return ProblemError("unknown_field", detail, field=name[:80])


def choose_one(request: BaseModel, fields: Sequence[str]) -> str:
    """Returns which of these fields the request sets. Raises unless it sets exactly one."""
    given = [name for name in fields if getattr(request, name) is not None]
    if len(given) == 1:
        return given[0]
    choices = f"{', '.join(map(repr, fields[:-1]))} or {fields[-1]!r}"
    if not given:
        raise ProblemError("missing_field", f"There are no rows. Give {choices}.", field=fields[0])
    detail = f"Both {given[0]!r} and {given[1]!r} give rows. Send only one of {choices}."
    raise ProblemError("option_does_not_apply", detail, field=given[1])


def refuse_given(request: BaseModel, fields: Iterable[str], reason: str) -> None:
    """Raises if one of the fields is set. Defaults and empty lists pass, as generated clients send them."""
    known = type(request).model_fields
    for name in fields:
        if name in known and getattr(request, name) not in (known[name].default, []):
            detail = f"{name} does not apply: {reason}. Leave it out."
            raise ProblemError("option_does_not_apply", detail, field=name)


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
    axes = AXES.get(field, ())
    cell = dict(zip(axes, (step for step in path if isinstance(step, int)), strict=False))
    place = ("An entry of " if path and not cell else "") + field
    place += " at " + ", ".join(f"{axis} {index}" for axis, index in cell.items()) if cell else ""
    detail = f"{place} is {_describe(error['input'])}. {error['msg']}."
    return ProblemError("invalid_value", detail, field=field, row=cell.get("row"), column=cell.get("column"))


def _describe(value: object) -> str:
    if isinstance(value, list):
        return "a list" if value else "empty"
    if isinstance(value, dict):
        return "an object"
    return quote(value) if isinstance(value, str) else json.dumps(value, default=str)[:80]
