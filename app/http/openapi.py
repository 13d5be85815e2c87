"""Post-processes FastAPI's OpenAPI document so that client generators produce correct code from it."""

from collections.abc import Callable
from functools import cache
from typing import Any

from fastapi import FastAPI

from svmd.app.http import multipart
from svmd.app.http.problems import MEDIA_TYPE

# Without a format, a generated Go client uses float32 and int32.
NUMBER_FORMATS = {"number": "double", "integer": "int64"}
TYPE_KEYWORDS = {"type", "anyOf", "$ref"}
BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
# Any object. Given `type: object`, openapi-python-client would make a class for it, and refuse a dict.
RECORD = {"additionalProperties": True, "not": {"not": {"type": "object"}}}
PROBLEM_CONTENT = {"application/json": {"schema": {"$ref": "#/components/schemas/Problem"}}}


def refine_document(app: FastAPI, declare_access: Callable[[dict[str, Any]], None]) -> None:
    generate = app.openapi

    @cache
    def refined() -> dict[str, Any]:
        document = generate()
        _declare_forms(document)
        _declare_plain_records(document)
        del document["components"]["schemas"]["Upload"]  # pydantic describes the class behind `file`
        declare_access(document)
        _refine(document)
        return document

    app.openapi = refined  # type: ignore[method-assign]


def _declare_forms(document: dict[str, Any]) -> None:
    """Declares a body with a `file` as multipart. Forms cannot send null, so fields lose that type.

    Swagger UI invents a value for a field with no default or example, so such a field's example is a blank.
    """
    operations = [operation for path in document["paths"].values() for operation in path.values()]
    for content in (each["requestBody"]["content"] for each in operations if "requestBody" in each):
        name = content["application/json"]["schema"]["$ref"].rpartition("/")[2]
        fields = document["components"]["schemas"][name]["properties"]
        if fields.get("file", {}).get("format") == "binary":
            content[multipart.MEDIA_TYPE] = content.pop("application/json")
            for field in fields.values():
                (only,) = (choice for choice in field.pop("anyOf", [{}]) if choice != {"type": "null"})
                field.update(only)
                if not {"default", "examples"} & field.keys():
                    field["example"] = [] if field["type"] == "array" else ""


def _declare_plain_records(document: dict[str, Any]) -> None:
    for schema in document["components"]["schemas"].values():
        if records := schema.get("properties", {}).get("records"):
            records.get("anyOf", [records])[0]["items"] = RECORD


def _refine(node: object) -> None:
    if isinstance(node, list):
        for child in node:
            _refine(child)
    elif isinstance(node, dict):
        if isinstance(kind := node.get("type"), str) and kind in NUMBER_FORMATS:
            node.setdefault("format", NUMBER_FORMATS[kind])
        if kind == "integer":  # FastAPI writes every bound as a float, and 2⁶³ then loses digits
            node |= {bound: int(node[bound]) for bound in BOUNDS if bound in node}
        if "description" in node and not TYPE_KEYWORDS & node.keys() and isinstance(node.get("default"), str):
            del node["default"]  # openapi-generator would write it into Java without quotes
        if node == PROBLEM_CONTENT:
            node[MEDIA_TYPE] = node.pop("application/json")
        _refine(list(node.values()))
