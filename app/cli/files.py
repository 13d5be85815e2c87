"""The files that a command reads and writes. `-` is standard input or output."""

import errno
import io
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryFile
from typing import IO

from svmd.app.cli.terminal import TerminalSink
from svmd.app.errors import ProblemError
from svmd.app.http.uploads import Upload
from svmd.app.local.model import LocalModel
from svmd.app.settings import read_settings
from svmd.client.files import writing

STANDARD = "-"
STANDARD_OUTPUT = (STANDARD, "/dev/stdout")


def _path(name: str) -> Path:
    """The shell leaves the ~ in --output=~/model.svmd. Path.expanduser would refuse a name such as ~$book."""
    return Path(os.path.expanduser(name)).absolute()  # noqa: PTH111


class Source:
    """A file to read. It is checked at once, and not opened, because a named pipe can be opened only once."""

    def __init__(self, name: str, hint: str = "") -> None:
        self.name, self.path = name, None if name == STANDARD else _path(name)
        if self.path is None:
            if sys.stdin.isatty():
                raise ProblemError("empty_file", "Nothing is piped to -. Pipe a file in, or name one.")
        elif not os.access(self.path, os.F_OK):
            raise ProblemError("unreadable_file", f"There is no file {name!r}.{hint}")
        elif self.path.is_dir():
            raise ProblemError("unreadable_file", f"{name!r} is a folder. Name a file.")
        elif not os.access(self.path, os.R_OK):
            raise ProblemError("unreadable_file", f"You have no permission to read {name!r}.")
        self.status = self.path.stat() if self.path else os.fstat(sys.stdin.fileno())

    @property
    def upload(self) -> Upload:
        """Enough to validate a form. To be read, a pipe must first be `saved`."""
        return Upload(self.path or Path(), self.path.name if self.path else None, temporary=False)

    def saved(self) -> Upload:
        """The readers seek, so a pipe is copied to the run's temporary folder."""
        if self.path and self.path.is_file():
            return self.upload
        with self.path.open("rb") if self.path else sys.stdin.buffer as pipe:  # noqa: SIM117
            with NamedTemporaryFile(delete=False) as copy:
                shutil.copyfileobj(pipe, copy)
        return Upload(Path(copy.name), self.upload.filename)


class Archive(Source):
    """A model's file. `rows` is the command's other input, since only one can be standard input."""

    def __init__(self, name: str, rows: Source) -> None:
        if name == rows.name == STANDARD:
            raise ProblemError(
                "invalid_value", "Only one of MODEL and FILE can be standard input. Name a file."
            )
        super().__init__(name, " For a model on a server, give --url.")

    def load(self) -> LocalModel:
        try:
            return LocalModel.open(self.saved().path, read_settings())
        except ProblemError as error:
            if error.problem.code == "invalid_model_file":
                error.problem.detail += f" The model comes before the rows, and was read from {self.name!r}."
            raise


class Destination:
    """A file to write. It is checked at once, so that a long fit is not lost to a wrong path."""

    def __init__(self, name: str, flag: str, sources: list[Source], binary: bool = False) -> None:
        self.name, self._flag = name, flag
        self.is_standard = name in STANDARD_OUTPUT
        self.label = "standard output" if self.is_standard else repr(name)
        self.path = _path("/dev/stdout" if self.is_standard else name)
        if self.is_standard and binary and sys.stdout.isatty():
            raise self._refusal("it is a terminal, and this format is binary")
        with self._explaining():
            self._check(sources)

    def _check(self, sources: list[Source]) -> None:
        if self.path.is_dir() or self.name.endswith(os.sep):
            raise self._refusal("it is a folder")
        if self.path.is_file() and any(os.path.samestat(self.path.stat(), each.status) for each in sources):
            raise self._refusal("the command reads that file")
        if self._is_replaced:
            if self.path.exists() and not os.access(self.path, os.W_OK):
                raise self._refusal("it is read-only")
            TemporaryFile(dir=self.path.resolve().parent).close()

    @property
    def _is_replaced(self) -> bool:
        """A device or a pipe is written in place."""
        return not self.is_standard and (self.path.is_file() or not self.path.exists())

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The file takes its name only if the block succeeds. Until then, an existing one stays as it is."""
        with self._explaining():
            if self._is_replaced:
                with writing(self.path) as file:
                    yield file
                return
            # Not closed: after Ctrl-C, a blocked thread may hold its lock. Not sys.stdout.buffer either,
            # which under PYTHONUNBUFFERED may write only part of what it is given.
            target = sys.stdout.fileno() if self.is_standard else self.path
            file = open(target, "wb", closefd=not self.is_standard)  # noqa: SIM115
            sink = io.BufferedWriter(TerminalSink(file)) if file.isatty() else file
            yield sink
            sink.flush()
            file.flush()

    def write(self, data: bytes) -> None:
        with self.open() as file:
            file.write(data)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            raise
        except FileNotFoundError:
            raise self._refusal("its folder does not exist") from None
        except OSError as error:
            if error.errno == errno.ENOSPC:  # the work in the block may have filled a temporary file
                detail = f"No space is left for {self.label}, or else in TMPDIR. Free some, and try again."
                raise ProblemError("disk_full", detail) from None
            raise self._refusal((error.strerror or str(error)).lower()) from None

    def _refusal(self, reason: str) -> ProblemError:
        return ProblemError(
            "invalid_value", f"Cannot write to {self.label}: {reason}. Give {self._flag} another path."
        )
