import json

import numpy as np
import pytest

from tests.support.live import LINE, endless, eventually, is_gone, problem


def test_a_job_is_accepted_then_reports_rising_progress(server):
    random = np.random.default_rng(0)
    body = endless(y=random.integers(12, size=20_000).tolist(), C=30, tol=1e-3)
    response = server.http.post("/train?wait=0", json=body)
    path = response.headers["location"]
    assert (response.status_code, path) == (202, f"/jobs/{response.json()['id']}")
    first = eventually(lambda: server.get(path)["progress"])
    assert first < 1
    eventually(lambda: server.get(path)["progress"] > first)
    server.http.post(f"{path}/cancel")


@pytest.mark.also_on_postgres
def test_a_job_says_what_it_was_asked_for(launch):
    server, target = launch(workers=0).ready(), "ki\0nd"
    records = [{"x": x, target: x % 2} for x in range(12)]
    file = "\n".join(map(json.dumps, records))
    stored = {"dataset_id": server.upload("/datasets/file", file).json()["id"], "target": target}
    server.submit(LINE)
    server.submit(stored | {"name": "stored"})
    server.http.post("/compare?wait=0", json=stored)
    server.upload("/train/file?wait=0", file, target=target, name="sent")
    server.upload("/compare/file?wait=0", file, target=target)
    assert [(job["name"], job["dataset_id"], job["target"]) for job in server.get("/jobs")["items"]] == [
        (None, None, target),
        ("sent", None, target),
        (None, stored["dataset_id"], target),
        ("stored", stored["dataset_id"], target),
        (None, None, None),
    ]
    both = [stored["dataset_id"], server.upload("/datasets/file", file).json()["id"]]
    server.submit({"dataset_ids": both, "target": target})
    jobs = server.get("/jobs")["items"]
    assert [job["dataset_ids"] for job in jobs] == [both, None, None, both[:1], both[:1], None]


@pytest.mark.also_on_postgres
def test_the_job_of_a_model_is_found(launch):
    server = launch().ready()
    first, _ = server.train()["id"], server.train()
    found = server.get("/jobs", model_id=first)
    assert (found["total"], found["items"][0]["model_id"]) == (1, first)
    assert server.get("/jobs", model_id="no\0such")["total"] == 0


@pytest.mark.also_on_postgres
def test_cancelling_kills_the_fit_and_frees_its_slot(launch):
    server = launch().ready()
    running, queued = server.submit(endless()), server.submit(LINE)
    trainer = server.wait_until_fitting(running)
    assert [job["id"] for job in server.get("/jobs", status="queued")["items"]] == [queued]
    assert server.get("/health/live") == {"status": "ok"}
    for job in (queued, running, running):
        assert server.http.post(f"/jobs/{job}/cancel").json()["status"] == "cancelled"
    eventually(lambda: is_gone(trainer), seconds=10)

    done = server.http.post("/train", json=LINE).json()
    problem(server.http.post(f"/jobs/{done['id']}/cancel"), 409, "job_finished")
    assert server.sql("SELECT DISTINCT owner_id FROM chunks") == [(done["model_id"],)]
