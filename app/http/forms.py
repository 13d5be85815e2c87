"""Turns a form's fields, which are text, into a request. The command line's flags are read the same way."""

from functools import cache
from typing import Any, TypeVar

from pydantic import ValidationError

from svmd.app.http.uploads import UploadForm
from svmd.app.http.validation import invalid_body

Form = TypeVar("Form", bound=UploadForm)


@cache
def list_fields(schema: type[UploadForm]) -> dict[str, bool]:
    """For each list, whether its items are free text."""
    return {
        name: choice["items"].get("type") == "string" and "enum" not in choice["items"]
        for name, field in schema.model_json_schema()["properties"].items()
        for choice in field.get("anyOf", [field])
        if choice.get("type") == "array"
    }


def list_items(text: str, is_free_text: bool) -> list[str]:
    """A column's name may hold a comma, so names are split later, once the columns are known."""
    return [text] if is_free_text else [item.strip() for item in text.split(",") if item.strip()] or [text]


def validate_form(schema: type[Form], values: dict[str, Any]) -> Form:
    try:
        return schema.model_validate(values, strict=False)
    except ValidationError as error:
        raise invalid_body(error.errors(include_url=False), list(schema.model_fields)) from None
