import os
import re
import signal
import subprocess
import sys

import httpx
import pytest

from tests.support.live import LINE, SVMD, environment
from tests.support.terminal import at_terminal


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
    slow = r"diagnostics\.report|exchange\.onnx|validation\.splitters"
    with_pyarrow = r"readers\.(parquet|arrow_types)|output\.(parquet|jsonl)"
    in_other_processes = r"baselines|workbook_process|helper$|exchange\.estimators|app\.cli|app\.local"
    allowed = rf"\.({slow}|{with_pyarrow}|{in_other_processes})\b"
    assert [name for name in lazy if not re.search(allowed, name)] == []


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
