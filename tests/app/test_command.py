import subprocess
import sys

import pytest

from tests.support.live import SVMD, environment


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
