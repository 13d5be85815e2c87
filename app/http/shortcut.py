"""Takes a route's requests past FastAPI's router and dependencies, which cost more than a prediction."""

from collections.abc import Awaitable, Callable

from fastapi import Request, Response
from fastapi.routing import APIRoute
from starlette.types import ASGIApp, Receive, Scope, Send

from app.http.problems import EXPECTED


class Shortcut:
    """Middleware. `respond` must answer as the route does. A request with a query takes the long way."""

    def __init__(
        self, app: ASGIApp, route: APIRoute, respond: Callable[[Request], Awaitable[Response]]
    ) -> None:
        self._app, self._route, self._respond = app, route, respond
        self._path, self._methods = route.path, route.methods or set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("path") != self._path or scope["method"] not in self._methods or scope["query_string"]:
            await self._app(scope, receive, send)
            return
        scope["route"] = self._route  # for the log and the metrics
        request = Request(scope, receive)
        try:
            response = await self._respond(request)
        except EXPECTED as error:
            response = await request.app.exception_handlers[Exception](request, error)
        await response(scope, receive, send)
