"""Declares the key in the OpenAPI document, so that /docs and generated clients can send one."""

from typing import Any

from svmd.app.http.access.levels import Level, level_needed
from svmd.app.http.openapi import PROBLEM_CONTENT
from svmd.app.settings import Settings

SCHEME = "key"
REFUSALS = {"401": "The key is missing or wrong", "403": "The key, host name or origin is not allowed"}


def declare_key(settings: Settings, document: dict[str, Any]) -> None:
    description = "One of SVMD_API_KEYS or, to predict, of SVMD_PREDICT_KEYS. Not needed if neither is set."
    scheme = {"type": "http", "scheme": "bearer", "description": description}
    document["components"]["securitySchemes"] = {SCHEME: scheme}
    # Optional rather than absent, so that a client generated from a laptop works in production.
    security: list[dict[str, list[str]]] = [{SCHEME: []}] if settings.has_keys else [{SCHEME: []}, {}]
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            if level_needed(method.upper(), path) is Level.OPEN:
                continue
            operation["security"] = security
            for status, reason in REFUSALS.items():
                reply = {"description": reason, "content": dict(PROBLEM_CONTENT)}
                operation["responses"].setdefault(status, reply)
