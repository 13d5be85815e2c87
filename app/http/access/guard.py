"""Admits or refuses each request by its headers alone, before it is routed or its body is read."""

from fastapi import Request
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from svmd.app.errors import ProblemError
from svmd.app.http.access.keys import Keyring
from svmd.app.http.access.levels import level_needed
from svmd.app.http.access.sites import SitePolicy
from svmd.app.http.problems import answer_error
from svmd.app.settings import Settings

SAFE_METHODS = frozenset({"GET", "HEAD", "OPTIONS"})


def guarded(app: ASGIApp, settings: Settings) -> ASGIApp:
    guard = _Guard(app, settings)
    if not settings.cors_origins:
        return guard
    # CORS wraps the guard, because a preflight carries no key and errors need CORS headers too.
    return CORSMiddleware(
        guard, settings.cors_origins, allow_methods=["*"], allow_headers=["*"], expose_headers=["*"]
    )


class _Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._sites = app, SitePolicy(settings)
        self._keyring = Keyring(settings) if settings.has_keys else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            if scope["type"] != "lifespan":
                self._check(scope)
        except ProblemError as error:
            response = await answer_error(Request(scope), error)
            if response.status_code == 401:
                response.headers["WWW-Authenticate"] = "Bearer"
            await response(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    def _check(self, scope: Scope) -> None:
        method, headers = scope["method"], dict(scope["headers"])
        host = headers.get(b"host", b"")
        self._sites.check_host(host)
        if b"origin" in headers and method not in SAFE_METHODS:
            self._sites.check_origin(headers[b"origin"], host)
        if self._keyring:
            self._keyring.check(headers.get(b"authorization", b""), level_needed(method, scope["path"]))
