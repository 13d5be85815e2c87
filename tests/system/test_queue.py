"""Jobs that are pruned, dropped by the queue, cancelled while they wait, or left without a worker."""

import time

from tests.support.live import LINE, Worker, endless, eventually, problem
from tests.support.postgres import on_both_databases


def queue_table(node, name="workflow_status"):
    return name if node.database_url.startswith("sqlite") else f"dbos.{name}"


@on_both_databases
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


@on_both_databases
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


@on_both_databases
def test_a_job_that_the_queue_dropped_is_queued_again(launch):
    api = launch(workers=0).ready()
    job_id = api.submit(LINE)
    api.sql(f"UPDATE {queue_table(api)} SET status = 'ERROR'")
    launch(Worker, node_timeout_seconds=1)
    api.check_one_model_each([job_id])


@on_both_databases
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


def test_jobs_cancelled_as_they_are_taken_log_no_error_and_hold_up_nothing(launch):
    server = launch().ready()
    for delay in range(60):
        job_id = server.submit(LINE)
        time.sleep(delay % 10 / 1000)
        assert server.http.post(f"/jobs/{job_id}/cancel").status_code in (200, 409)
    assert server.train()["converged"]
    assert '"level":"error"' not in server.log()
