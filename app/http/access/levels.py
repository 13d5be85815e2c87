"""The access level of each route. A route that is not listed here needs an API key."""

import re
from collections.abc import Iterable
from enum import IntEnum

OPEN_ROUTES = (
    "GET /health/live",
    "GET /health/ready",
    "GET /v2/health/live",
    "GET /v2/health/ready",
    "GET /",
    "GET /console/{file:path}",
    "GET /docs",
    "GET /openapi.json",
    "GET /static-offline-docs/{file:path}",
)
PREDICT_ROUTES = (
    "POST /predict",
    "POST /predict/file",
    "GET /v2",
    *(
        route.format(model)
        for model in ("/v2/models/{name}", "/v2/models/{name}/versions/{version}")
        for route in ("POST {}/infer", "GET {}", "GET {}/ready", "GET {}/config")
    ),
)


class Level(IntEnum):
    OPEN = 0
    PREDICT = 1
    FULL = 2


def _pattern(routes: Iterable[str]) -> re.Pattern[str]:
    """As in the router, `{name}` is one segment and `{name:path}` any number."""
    choices = "|".join(map(re.escape, routes))
    return re.compile(re.sub(r"\\{\w+(:path)?\\}", lambda field: ".*" if field[1] else "[^/]+", choices))


_OPEN, _PREDICT = _pattern(OPEN_ROUTES), _pattern(PREDICT_ROUTES)


def level_needed(method: str, path: str) -> Level:
    route = f"{'GET' if method == 'HEAD' else method} {path}"
    if _PREDICT.fullmatch(route):
        return Level.PREDICT
    return Level.OPEN if _OPEN.fullmatch(route) else Level.FULL
