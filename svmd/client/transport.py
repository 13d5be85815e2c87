"""Sends requests, retries those that are safe to repeat, and raises the failures."""

import json
import os
import random
import shutil
import time
import weakref
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any, TypeVar

import httpx
from pydantic import ValidationError

from svmd.client.errors import SvmdError
from svmd.client.packing import Payload
from svmd.client.replies import Notice
from svmd.client.reply import Reply
from svmd.client.values import form_fields, to_json
from svmd.version import __version__

DEFAULT_URL = "http://127.0.0.1:8000"
CONNECT_SECONDS = 10
FIRST_PAUSE_SECONDS, MAX_PAUSE_SECONDS = 0.25, 8
MAX_RETRY_AFTER_SECONDS = 300  # a longer one is an error, which is better than a call that seems to hang
MEMORY_BYTES = 8 << 20  # a longer download waits on disk
REFUSED = (429, 503)  # the request was not carried out
LOST = (502, 504)  # from a proxy, so the request may have been carried out
NOT_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)
KEY_ADVICE = " In Python, pass key= or set SVMD_API_KEY."

R = TypeVar("R", bound=Reply)


class Transport:
    def __init__(
        self, url: str | None, key: str | None, timeout: float | None, retries: int, options: dict[str, Any]
    ) -> None:
        address = _address(url or os.environ.get("SVMD_URL") or DEFAULT_URL)
        key = (os.environ.get("SVMD_API_KEY", "") if key is None else key).strip()
        if not (key.isascii() and key.isprintable()):  # httpx's own error would show the key
            raise ValueError("The API key holds a character that a header cannot. Copy it again.")
        if retries < 0:
            raise ValueError(f"retries is {retries}. Give 0 or more.")
        headers = {"User-Agent": f"svmd/{__version__}"} | ({"Authorization": f"Bearer {key}"} if key else {})
        self.url, self._retries = str(address.copy_with(userinfo=b"")).rstrip("/"), retries
        self._http = httpx.Client(
            base_url=address,
            headers=headers | dict(options.pop("headers", {})),
            timeout=httpx.Timeout(timeout, connect=min(timeout or CONNECT_SECONDS, CONNECT_SECONDS)),
            **options,
        )
        weakref.finalize(self, self._http.close)  # in a notebook nobody closes a client

    def close(self) -> None:
        self._http.close()

    def ask(self, reply: type[R], method: str, path: str, payload: Payload | None = None, **extra: Any) -> R:
        response = self.send(method, path, payload, **extra)
        try:
            return reply.model_validate(response.json())
        except ValueError as error:
            fault = "is not JSON"
            if isinstance(error, ValidationError):
                first = error.errors()[0]
                fault = f"is no {reply.__name__} ({'.'.join(map(str, first['loc']))}: {first['msg']})"
            raise _unexpected(f"The reply from {self.url}{path} {fault}.", response.status_code) from None

    def download(
        self, sink: IO[bytes], method: str, path: str, payload: Payload | None = None, **extra: Any
    ) -> list[Notice]:
        """Writes the reply only once it is whole, so a retry repeats nothing. Returns its warnings."""
        with SpooledTemporaryFile(MEMORY_BYTES) as spool:
            response = self.send(method, path, payload, spool=spool, **extra)
            if "Svmd-Warnings" not in response.headers:
                raise _unexpected(f"The reply from {self.url}{path} is not svmd's.", response.status_code)
            spool.seek(0)
            shutil.copyfileobj(spool, sink)
        return list(map(Notice.model_validate, json.loads(response.headers["Svmd-Warnings"])))

    def send(self, method: str, path: str, payload: Payload | None = None, **extra: Any) -> httpx.Response:
        """A POST that creates something must have an `idempotency_key`, because it may be sent again."""
        may_repeat = method != "DELETE"  # one that got through would be a 404 the second time
        retries_left, backoff = self._retries, FIRST_PAUSE_SECONDS
        while True:
            pause, is_last = backoff * random.uniform(0.75, 1), not retries_left
            try:
                response = self._send_once(method, path, payload, **extra)
            except httpx.TransportError as error:
                if is_last or not (may_repeat or isinstance(error, NOT_SENT)):
                    raise self._unreachable(error) from None
            else:
                if response.is_success:
                    return response
                status, pause = response.status_code, max(pause, _retry_after(response))
                is_temporary = status in REFUSED or (status in LOST and may_repeat)
                if is_last or not is_temporary or pause > MAX_RETRY_AFTER_SECONDS:
                    raise self._failure(response)
            time.sleep(pause)
            retries_left, backoff = retries_left - 1, min(2 * backoff, MAX_PAUSE_SECONDS)

    def _send_once(
        self,
        method: str,
        path: str,
        payload: Payload | None,
        query: Mapping[str, Any] | None = None,
        idempotency_key: str | None = None,
        other_files: Mapping[str, bytes] | None = None,
        spool: IO[bytes] | None = None,
        on_sent: Callable[[], None] = lambda: None,
    ) -> httpx.Response:
        headers = {"Idempotency-Key": idempotency_key} if idempotency_key else {}
        body: dict[str, Any] = {}

        def trace(event: str, facts: Any) -> None:
            if event.endswith(".send_request_body.complete"):
                on_sent()

        with ExitStack() as stack:
            if payload and (file := payload.file) is not None:
                opened = stack.enter_context(file.open("rb")) if isinstance(file, Path) else file
                files = {"file": (payload.filename, opened), **(other_files or {})}
                body = {"files": files, "data": form_fields(payload.fields)}
            elif payload:
                body, headers["Content-Type"] = {"content": to_json(payload.fields)}, "application/json"
            response = stack.enter_context(
                self._http.stream(
                    method, path, params=query, headers=headers, extensions={"trace": trace}, **body
                )
            )
            if spool is None or not response.is_success:
                response.read()
            else:
                spool.seek(0)
                spool.truncate()
                for block in response.iter_bytes():
                    spool.write(block)
        return response

    def _unreachable(self, error: httpx.TransportError) -> SvmdError:
        if isinstance(error, NOT_SENT):
            detail = (
                f"Cannot connect to {self.url} ({error}). Start it with `svmd serve`, or correct the URL."
            )
        elif isinstance(error, httpx.TimeoutException):
            detail = f"{self.url} was silent for {self._http.timeout.read:g} s. Raise the client's timeout."
        else:
            detail = (
                f"The connection to {self.url} was lost ({error}). Check the server's log, and try again."
            )
        return SvmdError("unreachable", detail)

    def _failure(self, response: httpx.Response) -> SvmdError:
        with suppress(ValueError, KeyError, AttributeError):
            error = SvmdError.of(response.json())
            error.detail += KEY_ADVICE if error.code == "missing_key" else ""
            return error
        said = f"{self.url} answered {response.status_code} {response.reason_phrase}"
        if location := response.headers.get("Location"):
            said += f", and points to {location[:200]!r}"
        return _unexpected(f"{said}.", response.status_code)


def _address(url: str) -> httpx.URL:
    with suppress(httpx.InvalidURL):
        address = httpx.URL(url if "://" in url else f"http://{url}")
        if address.scheme in ("http", "https") and address.host and not address.query:
            return address
    raise ValueError(f"The URL is not that of a server. Give one such as {DEFAULT_URL}.")


def _unexpected(detail: str, status: int) -> SvmdError:
    error = SvmdError("unexpected_reply", detail, status=status)
    error.detail += f" {error.remedy}"
    return error


def _retry_after(response: httpx.Response) -> float:
    """The header holds seconds or a date."""
    value = response.headers.get("Retry-After", "")
    if value.isdecimal():
        return float(value)
    with suppress(ValueError, TypeError):
        return (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds()
    return 0
