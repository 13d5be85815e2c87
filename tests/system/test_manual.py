"""Pastes the manual's blocks into a shell or Python, against a live server, as a reader would."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import closing

import openpyxl
import pytest

from tests.support.live import SVMD, Server
from tests.support.manual import README, WRITTEN_PAGES, blocks_of, prose_of

# Each block that is not run here: its page, how it starts, and what covers it instead.
NOT_RUN = {
    ("README.md", "scripts/serve"): "sets up .venv; test_command.py runs `svmd serve`",
    ("deploying.md", "export SVMD_API_KEYS"): "listens beyond loopback; test_access.py",
    ("architecture.md", ".venv/bin/python -m tests.releases.write"): "test_releases.py",
    ("architecture.md", ".venv/bin/svmd openapi"): "test_openapi.py and test_reference.py",
    ("clients.md", "pipx install --include-deps"): "test_clients.py has the generator installed",
    ("clients.md", "from svmd_client"): "test_clients.py",
    ("clients.md", "npm install"): "test_clients.py has the generator installed",
    ("clients.md", "import createClient"): "test_clients.py",
    ("deploying.md", "pip install"): "test_packaging.py",
    ("deploying.md", "export SVMD_DATABASE_URL"): "test_nodes.py",
    ("operating.md", "sqlite3"): "test_backup.py",
    ("operating.md", "rm -f"): "test_backup.py",
    ("operating.md", "pg_dump"): "test_backup.py",
    ("operating.md", "pg_restore"): "test_backup.py",
    ("deploying.md", "scripts/secrets"): "test_compose.py, without Docker",
    ("operating.md", "docker compose exec"): "nothing: CI has no Docker",
}
# Each reply gets a line of its own.
QUIET_CURL = "curl() { command curl --no-progress-meter --write-out '\\n' \"$@\"; }\n"


def assert_shows(shown, actual):
    """`shown` may leave fields out and round numbers."""
    if isinstance(shown, dict):
        for name, value in shown.items():
            assert_shows(value, actual[name])
    elif isinstance(shown, list):
        for pair in zip(shown, actual, strict=True):
            assert_shows(*pair)
    elif isinstance(shown, float):
        assert actual == pytest.approx(shown, abs=1e-3)
    else:
        assert actual == shown


def examples_of(page):
    """Each block to run, with the `json` or `text` block that shows what it prints, if there is one."""
    skipped = tuple(start for name, start in NOT_RUN if name == page.name)
    blocks = [block for block in blocks_of(page) if not block.text.startswith(skipped)]
    while blocks:
        block = blocks.pop(0)
        assert block.language in ("sh", "python"), f"{page.name}: run this, or list it in NOT_RUN: {block}"
        yield block, blocks.pop(0) if blocks and blocks[0].language in ("json", "text") else None


def paste(page, server):
    for block, shown in examples_of(page):
        if re.search("^svm-", block.text, re.MULTILINE) and not shutil.which("svm-train"):
            pytest.skip("needs LIBSVM's commands")
        if "| jq " in block.text and not shutil.which("jq"):
            pytest.skip("needs jq")
        code = block.text.replace("localhost:8000", server.url.removeprefix("http://"))
        shell = ["bash", "-euo", "pipefail", "-c", QUIET_CURL + code]
        command = shell if block.language == "sh" else [sys.executable, "-c", code]
        path = f"{SVMD.parent}{os.pathsep}{os.environ['PATH']}"
        env = os.environ | {"no_proxy": "*", "NO_PROXY": "*", "PATH": path}
        done = subprocess.run(
            command, cwd=server.folder, env=env, capture_output=True, text=True, timeout=300
        )
        reply = json.loads(shown.text) if shown and shown.language == "json" else {}
        assert bool(done.returncode) == ("code" in reply), f"{code}{done.stdout}{done.stderr}"
        if reply:
            assert_shows(reply, json.loads(done.stdout.splitlines()[-1]))
        elif shown:
            assert done.stdout == shown.text


def write_the_readers_own_files(folder):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("2024")
    for row in [("Amount", "Won"), *((amount + 0.5, "yes" if amount > 5 else "no") for amount in range(12))]:
        sheet.append(row)
    book.save(folder / "sales.xlsx")
    rows = "".join(f"{n},5;{'duży' if n > 5 else 'mały'}\n" for n in range(12))
    (folder / "klienci.csv").write_text(f"Obrót;Segment\n{rows}", encoding="cp1250")


@pytest.fixture(scope="module")
def after_the_readme(tmp_path_factory):
    """A server, and its folder, as the README's commands leave them."""
    with closing(Server(tmp_path_factory.mktemp("manual"))) as server:
        write_the_readers_own_files(server.folder)
        paste(README, server.ready())
        yield server
        assert "Traceback" not in server.log()


def test_the_readme_goes_from_a_file_to_its_scores_and_report(after_the_readme):
    scored = (after_the_readme.folder / "scored.csv").read_text().splitlines()
    assert (len(scored), "prediction" in scored[0]) == (179, True)
    assert "class_0" in (after_the_readme.folder / "report.html").read_text()


@pytest.mark.parametrize(
    "page", [page for page in WRITTEN_PAGES if page != README], ids=lambda page: page.stem
)
def test_a_page_works_as_pasted(page, after_the_readme):
    paste(page, after_the_readme)


def test_each_exemption_names_one_block():
    starts = [(page.name, block.text) for page in WRITTEN_PAGES for block in blocks_of(page)]
    for name, start in NOT_RUN:
        assert sum(page == name and text.startswith(start) for page, text in starts) == 1, (name, start)


def test_no_command_hides_in_an_indented_block():
    command = re.compile(r"^ {4,}(curl|svmd|python|pip|docker|scripts/)", re.MULTILINE)
    assert [page.name for page in WRITTEN_PAGES if command.search(prose_of(page))] == []
