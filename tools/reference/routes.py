"""The routes: those of the OpenAPI document, then those under /v2, which it leaves out."""

import inspect
from collections import defaultdict
from collections.abc import Iterator

from fastapi.routing import APIRoute

from svmd.app.http.access.levels import Level, level_needed
from svmd.app.prediction.v2.routes import router as v2
from tools.reference.markdown import page, table
from tools.reference.schemas import Schema, option_row, type_of

KEYS = {Level.OPEN: "none", Level.PREDICT: "a predict key or an API key", Level.FULL: "an API key"}


def routes_page(paths: dict[str, dict[str, Schema]]) -> str:
    sections: dict[str, list[str]] = defaultdict(list)
    for path, operations in paths.items():
        for method, operation in operations.items():
            sections[operation["tags"][0]] += list(_operation(method.upper(), path, operation))
    blocks = [block for tag, section in sections.items() for block in (f"## {tag.capitalize()}", *section)]
    introduction = (
        "A server shows the same routes at `/docs`, where you can try them. Keys are needed only once the "
        "server has some. Any route can answer with an [error](codes.md#errors)."
    )
    protocol = table(["route", "key", "meaning"], _v2_rows())
    return page("Routes", introduction, *blocks, "## Open Inference Protocol", protocol)


def _operation(method: str, path: str, operation: Schema) -> Iterator[str]:
    yield f"### `{method} {path}`"
    yield f"{operation['summary']}. {operation.get('description', '')}".strip()
    facts = [f"Key: {KEYS[level_needed(method, path)]}"]
    if "requestBody" in operation:
        facts.append(f"Body: {_content(operation['requestBody'])}")
    for status, reply in operation["responses"].items():
        if status.startswith("2"):
            meaning = reply["description"].removeprefix("Successful Response")
            facts.append(f"Reply {status}: {_content(reply)}. {meaning}".strip(". "))
            headers = reply.get("headers", {})
            facts += [f"Header `{name}`: {header['description']}" for name, header in headers.items()]
    yield "\n".join(f"- {fact.replace('<', '&lt;')}" for fact in facts)
    rows = (
        [*option_row(each["name"], each["schema"], each["required"]), each["in"]]
        for each in operation.get("parameters", [])
    )
    yield table(["parameter", "values", "default", "meaning", "in"], rows)


def _content(message: Schema) -> str:
    return " or ".join(
        f"{type_of(each['schema'])} as `{media_type}`" if "$ref" in each["schema"] else f"`{media_type}`"
        for media_type, each in message["content"].items()
    )


def _v2_rows() -> Iterator[list[str]]:
    routes = [route for route in v2.routes if isinstance(route, APIRoute)]
    for route in sorted(routes, key=lambda route: route.path):
        for method in sorted(route.methods or ()):
            key = KEYS[level_needed(method, route.path)]
            yield [f"`{method} {route.path}`", key, inspect.getdoc(route.endpoint) or ""]
