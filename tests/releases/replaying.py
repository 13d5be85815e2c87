"""Serves a release's database, and compares today's replies with the recorded ones."""

import json
import shutil
from contextlib import closing

import pytest

from tests.support.live import Server

CENTURIES = 1e10  # in seconds, so that no stored job or logged row is old enough to prune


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
    return closing(
        Server(folder, job_retention_seconds=CENTURIES, prediction_log_retention_seconds=CENTURIES)
    )


def check_replies(release, server):
    assert replies_of(release)
    for kept in replies_of(release):
        response = server.http.request("POST" if kept["body"] else "GET", kept["path"], json=kept["body"])
        assert response.status_code == 200, response.text
        assert_same(kept["reply"], response.json(), kept["path"])
