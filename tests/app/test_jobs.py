import os
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from .live import LINE, endless, eventually, is_gone, problem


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


def test_killed_processes_come_back(launch):
    server = launch(workers=2).ready()
    for victims in (server.trainers, server.descendants):
        killed = victims()
        for process in killed:
            process.kill()
        assert server.train()["converged"]
        eventually(lambda killed=killed: len(set(server.trainers()) - set(killed)) == 2)


def test_a_job_survives_a_killed_process_but_not_three(launch):
    server = launch().ready()
    for kills, body, status in ((1, endless(time_limit=1.5), "succeeded"), (3, endless(), "failed")):
        job_id = server.submit(body)
        for _ in range(kills):
            trainer = server.wait_until_fitting(job_id)
            trainer.kill()
            eventually(lambda trainer=trainer: is_gone(trainer))
        job = server.get(f"/jobs/{job_id}", wait=60)
        assert job["status"] == status
    assert job["error"]["code"] == "worker_died"
    assert server.get("/models")["total"] == 1


def test_after_kill_9_jobs_finish_once_and_models_answer_as_before(launch):
    server = launch(node_timeout_seconds=1).ready()
    model = server.train(name="old", scale="standard")
    before = server.predict("old", [[0.3, 1.9]]), server.get("/models/old/margins")
    jobs = [server.submit(endless(name="long", time_limit=2)), server.submit(LINE | {"name": "waiting"})]
    server.wait_until_fitting(jobs[0])
    orphans = server.descendants()
    server.process.kill()
    eventually(lambda: all(map(is_gone, orphans)), seconds=10)
    assert server.sql("SELECT name FROM models") == [("old",)]

    server = launch().ready()
    assert (server.predict("old", [[0.3, 1.9]]), server.get("/models/old/margins")) == before
    assert server.get("/models/old") == model
    assert [server.get(f"/jobs/{job}", wait=60)["status"] for job in jobs] == ["succeeded"] * 2
    assert sorted(item["name"] for item in server.get("/models")["items"]) == ["long", "old", "waiting"]


@pytest.mark.parametrize(
    ("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)], ids=["ctrl-c", "sigterm"]
)
def test_stopping_leaves_no_process_and_hands_the_job_back(launch, send, number):
    server = launch(node_timeout_seconds=600).ready()
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(server.http.post, "/train?wait=100", json=endless(time_limit=2))
        (job,) = eventually(lambda: server.get("/jobs")["items"])
        server.wait_until_fitting(job["id"])
        processes = server.descendants()
        send(server.process.pid, number)
        assert waiting.result().status_code == 202
    assert server.process.wait(30) == 0
    eventually(lambda: all(map(is_gone, processes)), seconds=10)
    assert all(line.startswith("INFO") for line in server.log().splitlines()), server.log()
    assert server.sql("SELECT status, attempts FROM jobs") == [("queued", 0)]
    assert launch().ready().get(f"/jobs/{job['id']}", wait=60)["status"] == "succeeded"
