"""Serves the console's static files. They hold no data, so they need no API key.

They are plain ES modules and CSS, with no build step and nothing from another host. Their URLs are relative,
so a proxy can serve them under a prefix that ends in `/`.
"""

from pathlib import Path

from fastapi import APIRouter, Request, Response
from starlette.staticfiles import StaticFiles

POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",  # the browser refuses innerHTML
    "trusted-types report",  # but model/report.js may parse the report
)
HEADERS = {
    "Content-Security-Policy": "; ".join(POLICY),
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",  # so that an upgrade never mixes old modules with new
}

router = APIRouter(include_in_schema=False)
_files = StaticFiles(directory=Path(__file__).with_name("static"))


@router.api_route("/", methods=["GET", "HEAD"])
async def get_console(request: Request) -> Response:
    return await get_console_file("index.html", request)


@router.api_route("/console/{file:path}", methods=["GET", "HEAD"])
async def get_console_file(file: str, request: Request) -> Response:
    response = await _files.get_response(file, request.scope)
    response.headers.update(HEADERS)
    return response
