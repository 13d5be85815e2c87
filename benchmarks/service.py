"""A live `svmd serve` with an empty database, for benchmarks that go through HTTP."""

import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx

from benchmarks.processes import logged_process

START_SECONDS = 120
REPLY_SECONDS = 3600
PYTHON = Path(sys.executable)


@dataclass(frozen=True)
class Service:
    url: str
    pid: int  # of the API process
    http: httpx.Client

    def post(self, path: str, **request: Any) -> Any:
        """The reply's JSON. Anything but 200 is an error, so that no failure is timed as a success."""
        response = self.http.post(path, **request)
        if response.status_code != 200:
            raise RuntimeError(f"POST {path} answered {response.status_code}: {response.text}")
        return response.json()


@contextmanager
def live_service(workers: int = 1, python: Path = PYTHON, **settings: object) -> Iterator[Service]:
    """`settings` are named as in `Settings`. The caller's own SVMD_* variables are not passed on.

    It runs the svmd that is installed beside `python`.
    """
    with live_node(["serve", "--port", "0", "--workers", str(workers)], python, **settings) as (process, log):
        url = _address(process, log)
        with httpx.Client(base_url=url, timeout=REPLY_SECONDS, trust_env=False) as http:
            yield Service(url, process.pid, http)


@contextmanager
def live_node(
    arguments: list[str], python: Path = PYTHON, **settings: object
) -> Iterator[tuple[subprocess.Popen[bytes], Path]]:
    with TemporaryDirectory(prefix="svmd-benchmark-") as folder:
        settings = {"database_url": f"sqlite:///{folder}/svmd.db"} | settings
        variables = {f"SVMD_{name.upper()}": str(value) for name, value in settings.items()}
        if python != PYTHON:
            variables["PYTHONPATH"] = ""  # it could point at this checkout
        command = [str(python.with_name("svmd")), *arguments]
        with logged_process(command, Path(folder), variables) as started:
            yield started


def _address(process: subprocess.Popen[bytes], log: Path) -> str:
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        if found := re.search(r"running on (http://\S+) ", log.read_text()):
            return found[1]
        time.sleep(0.02)
    raise RuntimeError(f"The server did not start:\n{log.read_text()}")
