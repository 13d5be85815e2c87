"""What an earlier release stored gives the same replies today. tests/releases/write.py adds a release."""

import json
import shutil
import subprocess
import sys
from contextlib import closing

import pytest

from svmd.app.learning.algorithms.registry import ALGORITHMS
from tests.releases.write import RELEASES
from tests.support.live import LINE, ROOT, Server

CENTURIES = 1e10  # in seconds, so that no stored job is old enough to prune


def assert_same(then, now, where):
    """`now` may have more fields, and other CPUs may round differently."""
    if isinstance(then, dict):
        for name, value in then.items():
            assert name in now, f"{where} lost {name}"
            assert_same(value, now[name], f"{where}.{name}")
    elif isinstance(then, list):
        assert len(now) == len(then), where
        for index, pair in enumerate(zip(then, now, strict=True)):
            assert_same(*pair, f"{where}[{index}]")
    elif isinstance(then, float):
        assert now == pytest.approx(then, rel=1e-6, abs=1e-8), where
    else:
        assert (now, type(now)) == (then, type(then)), where


def replies_of(release):
    return [json.loads(line) for line in (release / "replies.jsonl").read_text().splitlines()]


def serve(release, folder):
    shutil.copy(release / "svmd.sqlite", folder / "svmd.db")
    return closing(Server(folder, job_retention_seconds=CENTURIES))


def check_replies(release, server):
    for kept in replies_of(release):
        response = server.http.request("POST" if kept["body"] else "GET", kept["path"], json=kept["body"])
        assert response.status_code == 200, response.text
        assert_same(kept["reply"], response.json(), kept["path"])


def test_some_release_holds_each_algorithm():
    lists = [
        kept["reply"] for release in RELEASES for kept in replies_of(release) if kept["path"] == "/models"
    ]
    assert {model["algorithm"] for models in lists for model in models["items"]} == set(ALGORITHMS)


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_a_released_database_answers_as_it_did_and_takes_new_work(release, tmp_path):
    with serve(release, tmp_path) as server:
        check_replies(release, server.ready())

        for model in server.get("/models")["items"]:
            assert server.http.get(f"/models/{model['id']}/export").status_code == 200
        (dataset,) = server.get("/datasets")["items"]
        assert server.train({"dataset_id": dataset["id"], "target": "left"}, name="table")["version"] == 3
        assert server.train(LINE, name="imported")["version"] == 2
        assert "Traceback" not in server.log()


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_a_released_export_predicts_as_it_did(release, server):
    model_id = server.upload("/models/import", release / "table.svmd").raise_for_status().json()["id"]
    (kept,) = [kept for kept in replies_of(release) if (kept["body"] or {}).get("model_id") == "table"]
    reply = server.predict_records(model_id, kept["body"]["records"], include_pairs=True)
    assert_same(kept["reply"] | {"model_id": model_id}, reply, "/predict")


def test_the_next_release_can_be_written(tmp_path):
    release = tmp_path / "next"
    subprocess.run([sys.executable, "-m", "tests.releases.write", release], cwd=ROOT, check=True, timeout=600)
    with serve(release, tmp_path) as server:
        check_replies(release, server.ready())
