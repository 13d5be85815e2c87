import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from tools.reference.client import write_client_modules
from tools.reference.pages import reference_pages

FOLDER = Path(__file__).parents[2] / "docs" / "reference"


@contextmanager
def scratch_server() -> Iterator[httpx.Client]:
    """A server with the default settings, on a free port and a database that is thrown away."""
    command = [sys.executable, "-m", "svmd", "serve", "--port", "0", "--workers", "1"]
    env = {name: value for name, value in os.environ.items() if not name.startswith("SVMD_")}
    with TemporaryDirectory() as folder:
        env["SVMD_DATABASE_URL"] = f"sqlite:///{folder}/svmd.db"
        with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as server:
            try:
                with httpx.Client(base_url=_address_of(server), timeout=120, trust_env=False) as client:
                    yield client
            finally:
                server.terminate()


def _address_of(server: "subprocess.Popen[str]") -> str:
    log = ""
    for line in server.stderr or ():
        if address := re.search(r"http://127\.0\.0\.1:\d+", line):
            return address[0]
        log += line
    sys.exit(f"The server did not start:\n{log}")


if __name__ == "__main__":
    write_client_modules()
    with scratch_server() as client:
        for name, text in reference_pages(client).items():
            (FOLDER / name).write_text(text, encoding="utf-8")
