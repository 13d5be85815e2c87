"""Starts and replaces multiprocessing's fork server, which listens on a socket in a temporary folder."""

import errno
import multiprocessing.forkserver
import os
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.util import get_temp_dir
from pathlib import Path
from typing import TypeVar

import psutil

MAX_TMPDIR_BYTES = 70  # a socket's path holds 103 bytes on macOS, and multiprocessing adds 32
SHORT_TMPDIR = "/tmp"
START_SECONDS = 2

Result = TypeVar("Result")


class ForkServer:
    def __init__(self, preload: list[str]) -> None:
        # The fork server runs as `python -c`, which would find an app.py in the user's folder before ours.
        os.environ["PYTHONSAFEPATH"] = "1"
        multiprocessing.set_forkserver_preload(preload)
        self._folder = _socket_folder()
        self._process: psutil.Process | None = None
        self._socket: Path | None = None

    def is_running(self) -> bool:
        with suppress(psutil.NoSuchProcess):
            return self._process is not None and self._process.status() != psutil.STATUS_ZOMBIE
        return False

    def is_reachable(self) -> bool:
        """False once a cleaner of temporary files has removed the socket."""
        return self.is_running() and self._socket is not None and self._socket.exists()

    def ensure_reachable(self) -> None:
        """Replaces the server if necessary. Stop its processes first, as only it can report their exit."""
        if self.is_reachable():
            return
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if self._folder.lstat().st_uid != os.geteuid():
            raise PermissionError(errno.EACCES, f"Another user has taken the folder {self._folder}")
        for stale in self._folder.iterdir():
            stale.unlink()
        self._socket = _poll(self._replace)
        self._process = _poll(_find_process)  # a new process's command line is empty for a moment

    def _replace(self) -> Path | None:
        """The new server's socket, or None until multiprocessing has seen the old server exit."""
        if old := _find_process():
            with suppress(psutil.NoSuchProcess):
                old.kill()
        multiprocessing.forkserver.ensure_running()
        return next(self._folder.iterdir(), None)


def _poll(attempt: Callable[[], Result | None]) -> Result:
    deadline = time.monotonic() + START_SECONDS
    while (result := attempt()) is None:
        if time.monotonic() > deadline:
            raise TimeoutError(errno.ETIMEDOUT, "The fork server did not start")
        time.sleep(0.01)
    return result


def _socket_folder() -> Path:
    """multiprocessing creates its folder on first use, and keeps that path for the life of the process."""
    usual = tempfile.gettempdir()
    if len(os.fsencode(usual)) > MAX_TMPDIR_BYTES:
        tempfile.tempdir = SHORT_TMPDIR
    try:
        return Path(get_temp_dir())
    finally:
        tempfile.tempdir = usual


def _find_process() -> psutil.Process | None:
    for child in psutil.Process().children():
        with suppress(psutil.NoSuchProcess):
            if any("multiprocessing.forkserver" in argument for argument in child.cmdline()):
                return child
    return None
