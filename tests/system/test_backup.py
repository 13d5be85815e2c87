"""Backs up and restores a working service with the commands that the manual gives."""

import os
import re
import shutil
import subprocess

import pytest

from tests.support.live import LINE, ROOT
from tests.support.postgres import on_both_databases


def run_documented(heading, folder, **variables):
    manual = (ROOT / "docs" / "guides" / "operating.md").read_text()
    commands = re.search(f"^### {heading}\n.*?```sh\n(.*?)```", manual, re.DOTALL | re.MULTILINE)[1]
    subprocess.run(["sh", "-euc", commands], cwd=folder, env=os.environ | variables, check=True)


def copy_sqlite(url, folder):
    if not shutil.which("sqlite3"):
        pytest.skip("needs the sqlite3 command")
    restored = folder / "restored.db"
    run_documented("Back up SQLite", folder, DATABASE=url.removeprefix("sqlite:///"))
    run_documented("Restore SQLite", folder, DATABASE=str(restored))
    return f"sqlite:///{restored}"


def copy_postgres(url, folder, target):
    path, restored = f"{target.binaries}{os.pathsep}{os.environ['PATH']}", target.new_tenant()
    run_documented("Back up Postgres", folder, PATH=path, SVMD_DATABASE_URL=url)
    run_documented("Restore Postgres", folder, PATH=path, SVMD_DATABASE_URL=restored)
    return restored


@on_both_databases
def test_a_backup_taken_mid_job_restores_everything(launch, database_url, tmp_path, request):
    def state(server):
        answers = server.predict("kept", [[0.3, 1.9]]), server.get("/models/kept/margins")
        return answers, server.get("/models/kept"), server.get(f"/datasets/{dataset['id']}")

    old = launch(node_timeout_seconds=2).ready()
    dataset = old.upload("/datasets/file", "x,y\n0,a\n1,a\n2,b\n3,b\n").json()
    old.train(name="kept")
    before = state(old)
    (trainer,) = old.trainers()
    trainer.suspend()  # so that the job is still running, however long the backup takes
    jobs = [old.submit(LINE | {"name": name}) for name in ("running", "queued")]
    old.wait_until_running(jobs[0])
    if database_url.startswith("sqlite"):
        restored = copy_sqlite(database_url, tmp_path)
    else:
        restored = copy_postgres(database_url, tmp_path, request.getfixturevalue("postgres"))
    old.close()

    new = launch(database_url=restored).ready()
    assert state(new) == before
    assert [new.get(f"/jobs/{job}", wait=60)["status"] for job in jobs] == ["succeeded"] * 2
    assert new.sql("SELECT attempts FROM jobs ORDER BY id") == [(1,), (2,), (1,)]
    assert sorted(model["name"] for model in new.get("/models")["items"]) == ["kept", "queued", "running"]
    assert new.train({"dataset_id": dataset["id"], "target": "y", "name": "kept"})["version"] == 2
