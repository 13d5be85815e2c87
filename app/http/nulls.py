"""Lets null stand for an option's default, so that a model's parameters can be posted back as they are."""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel, field_validator
from pydantic_core import PydanticUseDefault


def null_as_default(*options: type[BaseModel]) -> Any:
    """A validator for a request that inherits these options.

    It names its fields, because pydantic would build Python lists of the rows for a validator of them all.
    """

    def default_if_null(value: Any) -> Any:
        if value is None:
            raise PydanticUseDefault
        return value

    return field_validator(*_with_defaults(options), mode="before")(default_if_null)


def documenting_nulls(*options: type[BaseModel], example: dict[str, Any]) -> Callable[[dict[str, Any]], None]:
    """The `json_schema_extra` of a JSON body that has `null_as_default`.

    For a choice that may be null, openapi-python-client takes a plain string as well as its own enum.
    """

    def document(schema: dict[str, Any]) -> None:
        schema["examples"] = [example]
        for name in _with_defaults(options):
            if "type" in (field := schema["properties"][name]):
                own = {key: field.pop(key) for key in list(field) if key not in ("description", "default")}
                field |= {"anyOf": [own, {"type": "null"}], "title": own["title"]}  # both name the enum

    return document


def _with_defaults(options: tuple[type[BaseModel], ...]) -> list[str]:
    fields = [field for schema in options for field in schema.model_fields.items()]
    return [name for name, field in fields if field.default is not None]
