"""Files that the caller names or passes open."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TypeAlias

Destination: TypeAlias = str | os.PathLike[str] | IO[bytes]


@contextmanager
def writing(to: Destination) -> Iterator[IO[bytes]]:
    """A path gets the whole content or is left as it was. A stream or a pipe is written directly."""
    if not isinstance(to, str | os.PathLike):
        yield to
        return
    path = Path(to).expanduser()
    if path.exists() and not path.is_file():
        with path.open("wb") as file:
            yield file
        return
    path = path.resolve()
    partial = path.with_name(f".svmd-{secrets.token_hex(8)}.part")
    try:
        file = partial.open("xb")
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(to)) from None
    try:
        with file:
            if path.exists():
                shutil.copymode(path, partial)
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def path_of(to: Destination) -> Path | None:
    return Path(to).expanduser() if isinstance(to, str | os.PathLike) else None
