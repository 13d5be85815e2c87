"""A fast path for predictions. FastAPI's middleware, router and dependencies cost more than a prediction."""

from collections.abc import Sequence

from fastapi import FastAPI, Request
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from svmd.app.http.problems import EXPECTED, answer_error


class Shortcuts:
    """Serves a POST with no query string directly. Each route must reply exactly as the app would."""

    def __init__(self, app: FastAPI, routes: Sequence[Route]) -> None:
        self._app, self._routes = app, routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if (route := self._match(scope)) is None:
            await self._app(scope, receive, send)
            return
        request = Request(scope, receive)
        try:
            response = await route.endpoint(request)
        except Exception as error:
            await (await answer_error(request, error))(scope, receive, send)
            if not isinstance(error, EXPECTED):
                raise  # for the server to log
        else:
            await response(scope, receive, send)

    def _match(self, scope: Scope) -> Route | None:
        """On a match, sets the same scope keys as FastAPI's router."""
        if scope.get("method") != "POST" or scope["query_string"]:
            return None
        for route in self._routes:
            if found := route.path_regex.match(scope["path"]):
                scope.update(app=self._app, route=route, path_params=found.groupdict())
                return route
        return None
