import os
import pty
import re
import select
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

import httpx
import pytest
from sqlalchemy import make_url

from tests.support.live import LINE, SVMD, environment, on_postgres


def run(folder, *arguments, **settings):
    env = environment(folder, **settings)
    return subprocess.run([SVMD, *arguments], env=env, cwd=folder, capture_output=True, text=True, timeout=60)


def test_migrate_creates_the_database(tmp_path):
    assert run(tmp_path, "migrate").returncode == 0
    assert (tmp_path / "svmd.db").exists()


@pytest.mark.parametrize(
    ("settings", "text"),
    [
        ({"max_json_bytes": "lots"}, "SVMD_MAX_JSON_BYTES is not valid"),
        ({"database_url": "sqlite:///:memory:"}, "must name a SQLite file"),
        ({"database_url": "sqlite:///notes.txt"}, "file is not a database"),
    ],
)
def test_a_bad_setting_gets_one_line(tmp_path, settings, text):
    (tmp_path / "notes.txt").write_text("These are somebody's notes. " * 100)
    result = run(tmp_path, "serve", "--port", "0", **settings)
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    assert text in line


def test_the_service_starts_without_scikit_learn(tmp_path):
    check = "import sys, svmd.app.cli, svmd.app.server; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], cwd=tmp_path).returncode == 0


def test_no_request_thread_is_left_to_import_the_service(tmp_path):
    """Threads that import overlapping modules race. The exceptions each have a single entry point."""
    script = (
        "import pkgutil, sys, svmd.app.cli, svmd.app.server; loaded = set(sys.modules);"
        "print(*{each.name for each in pkgutil.walk_packages(svmd.app.__path__, 'svmd.app.')} - loaded)"
    )
    lazy = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).split()
    assert any(".onnx." in name for name in lazy)
    # The report needs matplotlib, the exporter needs onnx, and only pool processes run the baselines.
    allowed = r"\.diagnostics\.report\.|\.exchange\.onnx\b|\.comparison\.baselines$"
    assert [name for name in lazy if not re.search(allowed, name)] == []


@contextmanager
def at_terminal(folder, **settings):
    """Runs `svmd serve` on a pseudo-terminal. Yields a function that reads up to a pattern, and the process."""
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


def test_a_terminal_gets_the_addresses_and_then_only_warnings(tmp_path):
    settings = {"database_url": "sqlite:///svmd.db", "api_keys": "hunter2"}
    with at_terminal(tmp_path, **settings) as (read_until, process):
        text = read_until(r"Data .*\n")
        assert len(text.splitlines()) <= 6
        assert re.match(r"\d\d:\d\d:\d\d WARNING A key has under 16 characters", text)
        assert "hunter2" not in text
        shown = dict(re.findall(r"^  (Console|API docs|Data) +(\S+)$", text, re.MULTILINE))
        assert shown["Data"] == str(tmp_path / "svmd.db")
        with httpx.Client(timeout=120, trust_env=False, headers={"Authorization": "Bearer hunter2"}) as http:
            assert "<html" in http.get(shown["Console"]).text
            assert "swagger" in http.get(shown["API docs"]).text
            assert http.post(f"{shown['Console']}train?wait=100", json=LINE).status_code == 200
        os.killpg(process.pid, signal.SIGINT)  # Ctrl+C
        assert read_until(None) == ""
        assert process.wait(60) == 0


@on_postgres
def test_a_terminal_shows_no_password_and_shows_requests_when_asked(tmp_path, database_url):
    url = make_url(database_url)
    url = url.set(password=url.password or "hunter2")
    settings = {"database_url": url.render_as_string(hide_password=False), "log_level": "info"}
    with at_terminal(tmp_path, **settings) as (read_until, _):
        text = read_until(r"Data .*\n")
        assert f":{url.password}@" not in text
        assert re.search(rf"Data +postgresql\S+/{url.database}\n", text)
        httpx.get(re.search(r"Console +(\S+)", text)[1] + "health/live", timeout=120, trust_env=False)
        assert re.match(r"\S+ INFO Request request_id=\w+ method=GET route=/health/live ", read_until("\n"))
