import json

import numpy as np
import pytest

from tests.support.live import LINE, Worker, endless, eventually, is_gone, problem


def queue_table(node, name="workflow_status"):
    return name if node.database_url.startswith("sqlite") else f"dbos.{name}"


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


@pytest.mark.also_on_postgres
def test_a_job_says_when_no_worker_is_alive(launch):
    api = launch(workers=0).ready()
    job = api.http.post("/train?wait=0", json=endless()).json()
    assert (job["status"], [warning["code"] for warning in job["warnings"]]) == ("queued", ["no_live_worker"])
    worker, path = launch(Worker, node_timeout_seconds=2), f"/jobs/{job['id']}"
    api.wait_until_running(job["id"])
    assert api.get(path)["warnings"] == []
    worker.close()
    assert eventually(lambda: api.get("/jobs")["items"][0]["warnings"]) == job["warnings"]
    assert api.http.post(f"{path}/cancel").json()["warnings"] == []


@pytest.mark.also_on_postgres
def test_old_jobs_are_pruned_but_not_their_models_nor_unfinished_jobs(launch):
    server = launch(node_timeout_seconds=1, job_retention_seconds=3600).ready()
    old = server.http.post("/train", json=LINE, headers={"Idempotency-Key": "old"}).json()
    recent, running = server.http.post("/train", json=LINE).json()["id"], server.submit(endless())
    server.wait_until_running(running)
    server.sql("UPDATE jobs SET created_at = '2020-01-01 00:00:00'")
    server.sql(f"UPDATE jobs SET finished_at = created_at WHERE id = '{old['id']}'")
    eventually(lambda: [job["id"] for job in server.get("/jobs")["items"]] == [running, recent])
    problem(server.http.get(f"/jobs/{old['id']}"), 404, "job_not_found")
    for table in ("workflow_status", "operation_outputs"):
        assert (old["id"],) not in server.sql(f"SELECT workflow_uuid FROM {queue_table(server, table)}")
    assert server.sql("SELECT * FROM idempotency_keys") == []
    assert server.predict(old["model_id"], [[3, 3]])["predictions"] == [1]


@pytest.mark.also_on_postgres
def test_a_job_that_the_queue_dropped_is_queued_again(launch):
    api = launch(workers=0).ready()
    job_id = api.submit(LINE)
    api.sql(f"UPDATE {queue_table(api)} SET status = 'ERROR'")
    launch(Worker, node_timeout_seconds=1)
    api.check_one_model_each([job_id])


@pytest.mark.also_on_postgres
def test_cancelled_jobs_leave_the_queue_at_once(launch):
    server = launch().ready()
    running = server.submit(endless())
    server.wait_until_running(running)
    cancelled, following = [server.submit(LINE) for _ in range(20)], server.submit(LINE)
    for job_id in cancelled:
        server.http.post(f"/jobs/{job_id}/cancel")
    waiting = server.sql(f"SELECT workflow_uuid FROM {queue_table(server)} WHERE status = 'ENQUEUED'")
    assert waiting == [(following,)]
    server.http.post(f"/jobs/{running}/cancel")
    server.check_one_model_each([following])
    assert not any(
        job_id in line for job_id in cancelled for line in server.log().splitlines() if "Job ended" in line
    )
