"""The server that --url names."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from svmd.app.cli.running import CommandError
from svmd.app.errors import Notice, Problem, ProblemError
from svmd.client.errors import SvmdError, SvmdWarning

if TYPE_CHECKING:
    from svmd.client.client import Client


@contextmanager
def connect(url: str, model: str = "") -> Iterator[tuple["Client", list[Notice]]]:
    """Yields a client, and a list that receives its warnings when the block ends."""
    from svmd.client.client import Client  # a command without --url does not wait for httpx

    if not url:  # as from an unset variable. The client would go to its default server
        raise ProblemError("invalid_value", "--url is empty. Give one, such as http://localhost:8000.")
    try:
        client = Client(url)
    except ValueError as error:
        raise ProblemError("invalid_value", str(error)) from None
    notices: list[Notice] = []
    try:
        with client, warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", SvmdWarning)
            yield client, notices
    except SvmdError as error:
        problem = {name: getattr(error, name, None) for name in Problem.model_fields}
        raise CommandError(problem | {"detail": _detail(error, model)}) from None
    issued = [each.message for each in caught if isinstance(each.message, SvmdWarning)]
    notices += [Notice(code=each.code, message=each.message) for each in issued]


def _detail(error: SvmdError, model: str) -> str:
    if error.code == "missing_key":
        return "The server needs an API key. Set SVMD_API_KEY."
    if error.code == "invalid_key":
        return "The server does not accept this API key. Correct SVMD_API_KEY."
    if error.code == "unreachable" and error.job_id:
        return f"{error.detail} The job {error.job_id} may still be running."
    if error.status == 404 and os.access(model, os.F_OK):
        return f"{error.detail} To use the file of that name, leave out --url."
    return error.detail
