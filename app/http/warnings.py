"""Warnings in a header, for a reply whose body is a file."""

import json

from svmd.app.errors import Notice

WARNINGS_HEADER = "Svmd-Warnings"
WARNINGS_DOCUMENTED = {
    WARNINGS_HEADER: {"description": "A JSON list of warnings.", "schema": {"type": "string"}}
}
WARNINGS_BYTES = 3000  # proxies commonly allow 4 kB for all of a reply's headers


def warnings_header(warnings: list[Notice]) -> str:
    """The warnings as ASCII JSON. Those that do not fit are counted by code in a final warning."""
    shown: list[Notice] = []
    left_out: list[str] = []
    for warning in warnings:
        if len(_as_json([*shown, warning])) <= WARNINGS_BYTES:
            shown.append(warning)
        else:
            left_out.append(warning.code)
    if left_out:
        counts = ", ".join(f"{left_out.count(code)} {code}" for code in dict.fromkeys(left_out))
        shown.append(Notice(code="more_warnings", message=f"These did not fit in the header: {counts}."))
    return _as_json(shown)


def _as_json(warnings: list[Notice]) -> str:
    return json.dumps([warning.model_dump() for warning in warnings])
