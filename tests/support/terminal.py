"""A real `svmd serve` whose output is a terminal."""

import os
import pty
import re
import select
import signal
import subprocess
from contextlib import contextmanager, suppress

from tests.support.live import SVMD, environment


@contextmanager
def at_terminal(folder, **settings):
    """Runs `svmd serve` on a pseudo-terminal. Yields a reader of its output, and the process."""
    reader, terminal = pty.openpty()
    command, env = [SVMD, "serve", "--port", "0", "--workers", "1"], environment(folder, **settings)
    process = subprocess.Popen(
        command, env=env, cwd=folder, stdout=terminal, stderr=terminal, start_new_session=True
    )
    os.close(terminal)

    def read_until(pattern):
        """With no pattern, reads until every process has closed the terminal."""
        text = ""
        while not (pattern and re.search(pattern, text)):
            assert select.select([reader], [], [], 120)[0], text
            try:
                chunk = os.read(reader, 4096)
            except OSError:  # how Linux reports the end of a terminal's output
                chunk = b""
            if not chunk:
                assert not pattern, text
                break
            text += chunk.decode().replace("\r", "")
        return text

    try:
        yield read_until, process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        os.close(reader)
