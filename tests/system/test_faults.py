"""Processes that are killed, frozen or out of memory. Each job still ends in one model or one error."""

import os
import signal
import socket
from contextlib import contextmanager

import numpy as np
import psutil
import psycopg
import pytest

from svmd.app.jobs.memory import default_cap
from tests.support.live import LINE, Worker, endless, eventually, is_gone, problem, wait_until_gone
from tests.support.postgres import on_both_databases, on_postgres


@contextmanager
def frozen(node):
    os.killpg(node.process.pid, signal.SIGSTOP)
    yield
    os.killpg(node.process.pid, signal.SIGCONT)


@contextmanager
def sending(request, share):
    """A client that has sent this share of its body, and then hangs up."""
    body = request.read()
    head = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
    with socket.create_connection((request.url.host, request.url.port), timeout=60) as connection:
        connection.sendall(f"POST {request.url.raw_path.decode()} HTTP/1.1\r\n{head}\r\n".encode())
        connection.sendall(body[: round(share * len(body))])
        yield


def test_killed_processes_come_back(launch):
    server = launch(workers=2).ready()
    for victims in (server.trainers, server.descendants):
        killed = victims()
        for process in killed:
            process.kill()
        assert server.train()["converged"]
        eventually(lambda killed=killed: len(set(server.trainers()) - set(killed)) == 2)


@on_both_databases
def test_a_job_survives_a_killed_process_but_not_three(launch):
    server = launch().ready()
    for kills, body, status in ((1, endless(time_limit=3), "succeeded"), (3, endless(), "failed")):
        job_id = server.submit(body)
        for _ in range(kills):
            trainer = server.wait_until_fitting(job_id)
            trainer.kill()
            eventually(lambda trainer=trainer: is_gone(trainer))
        job = server.get(f"/jobs/{job_id}", wait=60)
        assert job["status"] == status
    assert job["error"]["code"] == "worker_died"
    assert "memory" not in job["error"]["detail"]
    assert "with exit code -9" in server.log()
    assert server.get("/models")["total"] == 1


@on_both_databases
def test_after_kill_9_jobs_finish_once_and_models_answer_as_before(launch):
    server = launch(node_timeout_seconds=1).ready()
    model = server.train(name="old", scale="standard")
    before = server.predict("old", [[0.3, 1.9]]), server.get("/models/old/margins")
    jobs = [server.submit(endless(name="long", time_limit=2)), server.submit(LINE | {"name": "waiting"})]
    server.wait_until_fitting(jobs[0])
    orphans = server.descendants()
    server.process.kill()
    wait_until_gone(orphans, seconds=10)
    assert server.sql("SELECT name FROM models") == [("old",)]

    server = launch().ready()
    assert (server.predict("old", [[0.3, 1.9]]), server.get("/models/old/margins")) == before
    assert server.get("/models/old") == model
    assert [server.get(f"/jobs/{job}", wait=60)["status"] for job in jobs] == ["succeeded"] * 2
    assert sorted(item["name"] for item in server.get("/models")["items"]) == ["long", "old", "waiting"]


@on_both_databases
def test_jobs_outlive_the_api_that_took_them_and_the_worker_that_ran_them(launch):
    api, worker = launch(workers=0), launch(Worker, node_timeout_seconds=1)
    jobs = [api.ready().submit(endless(time_limit=2)), api.submit(LINE)]
    api.wait_until_fitting(jobs[0], worker.ready())
    api.process.kill()
    worker.process.kill()
    launch(Worker)
    launch(workers=0).ready().check_one_model_each(jobs)


@on_postgres
def test_a_frozen_worker_is_replaced_and_then_works_again(launch):
    api, sleeper = launch(workers=0), launch(Worker, node_timeout_seconds=1)
    job_id = api.ready().submit(endless(time_limit=2))
    api.wait_until_fitting(job_id, sleeper.ready())
    with frozen(sleeper):
        eventually(lambda: api.get(f"/jobs/{job_id}")["warnings"])
        other = launch(Worker, node_timeout_seconds=1)
        job = api.get(f"/jobs/{job_id}", wait=60)
        other.close()
    api.check_one_model_each([job_id, api.submit(LINE)])
    assert api.get(f"/jobs/{job_id}") == job
    assert "Traceback" not in sleeper.log()


@on_postgres
def test_a_worker_that_wakes_while_its_job_runs_elsewhere_makes_no_second_model(launch):
    api, sleeper = launch(workers=0), launch(Worker, node_timeout_seconds=1)
    job_id = api.ready().submit(endless(time_limit=3))
    api.wait_until_fitting(job_id, sleeper.ready())
    with frozen(sleeper):
        launch(Worker, node_timeout_seconds=1)
        eventually(lambda: api.sql("SELECT attempts FROM jobs") == [(2,)])
    api.check_one_model_each([job_id, api.submit(LINE)])
    eventually(lambda: api.sql("SELECT DISTINCT status FROM dbos.workflow_status") == [("SUCCESS",)])


@on_postgres
@pytest.mark.parametrize("processes", [1, 2])
def test_a_worker_that_has_lost_its_job_stops_training_it(launch, processes):
    """With one process, the job moves to the other worker. With two, it comes back to the same one."""
    api, sleeper = launch(workers=0), launch(Worker, workers=processes, node_timeout_seconds=2)
    api.ready().submit(endless())
    trainers = sleeper.ready().trainers()
    (trainer,) = eventually(lambda: [each for each in trainers if each.cpu_times().user > 0.3])
    other = launch(Worker, node_timeout_seconds=2).ready()
    if processes == 2:
        for _ in range(2):  # fills both workers, so that the other cannot take the job
            api.wait_until_running(api.submit(endless()))
    with frozen(sleeper):
        other.wait_for_log("Recovering the jobs")
    wait_until_gone([trainer], seconds=30)
    sleeper.wait_for_log("was taken from this node")
    eventually(lambda: api.sql("SELECT status, attempts > 1 FROM jobs ORDER BY id")[0] == ("running", True))


@on_postgres
def test_a_worker_frozen_while_it_stores_a_model_loses_its_locks(launch, database_url):
    api, sleeper = launch(workers=0).ready(), launch(Worker, node_timeout_seconds=1).ready()
    waiting = "SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE 'UPDATE catal%'"
    with psycopg.connect(database_url) as gate:
        gate.execute("SELECT * FROM catalogue FOR UPDATE")
        job_id = api.submit(LINE | {"name": "once"})
        eventually(lambda: api.sql(waiting))
        with frozen(sleeper):
            gate.commit()  # the sleeper now holds its job's row, and the row that every new model needs
            other = launch(Worker, node_timeout_seconds=1)
            assert api.get(f"/jobs/{job_id}", wait=40)["model"]["version"] == 1
            other.close()
    api.check_one_model_each([job_id, api.submit(LINE)])


def test_a_client_that_hangs_up_leaves_a_job_only_if_it_had_sent_everything(launch, tmp_path):
    (spool := tmp_path / "spool").mkdir()
    server = launch(variables={"TMPDIR": str(spool)}).ready()
    build, key = server.http.build_request, {"Idempotency-Key": "once"}
    rows = "x,note,y\n" + "".join(f"{x % 10 / 4},{'-' * 30_000},{x % 10 > 4}\n" for x in range(100))
    form = {"files": {"file": ("rows.csv", rows.encode())}, "data": {"target": "y", "ignore": "note"}}
    upload = build("POST", "/train/file?wait=100", headers=key, **form)
    for request in (upload, build("POST", "/datasets/file", files=form["files"])):
        with sending(request, share=0.9):  # whole rows have arrived, which would make a table
            eventually(lambda: any(file.stat().st_size for file in spool.glob("svmd-upload-*/*")))
        eventually(lambda: not list(spool.glob("svmd-upload-*")))
    with sending(build("POST", "/train", json=endless()), share=0.5):
        pass
    assert server.get("/jobs")["total"] == server.get("/datasets")["total"] == 0

    with sending(build("POST", "/train?wait=100", json=endless(time_limit=1)), share=1):
        (abandoned,) = eventually(lambda: server.get("/jobs")["items"])
    retried = server.http.send(upload).json()
    server.check_one_model_each([abandoned["id"], retried["id"]])
    assert "Traceback" not in server.log()


@pytest.mark.parametrize("file", ["memory.max", "memory/memory.limit_in_bytes"])
def test_the_default_memory_cap_follows_a_containers_limit(tmp_path, file):
    (tmp_path / "memory").mkdir()
    of_the_machine = psutil.virtual_memory().total * 3 // 4
    assert default_cap(tmp_path) == of_the_machine
    for limit, cap in (("max", of_the_machine), (2**63 - 4096, of_the_machine), (4000, 3000)):
        (tmp_path / file).write_text(f"{limit}\n")
        assert default_cap(tmp_path) == cap


def test_a_job_over_its_memory_cap_fails_and_harms_no_other(launch):
    server = launch(workers=2, job_memory_bytes=100 << 20).ready()
    random = np.random.default_rng(0)
    few_rows = {"X": random.normal(size=(600, 2)).tolist(), "y": random.integers(2, size=600).tolist()}
    neighbour = server.submit(few_rows | {"algorithm": "adaboost", "rounds": 2000, "time_limit": 5})
    server.wait_until_running(neighbour)
    greedy = problem(server.http.post("/train?wait=100", json=endless()), 500, "out_of_memory")
    assert "SVMD_JOB_MEMORY_BYTES" in greedy["detail"]
    server.check_one_model_each([neighbour, server.submit(LINE)])
    assert server.sql("SELECT DISTINCT attempts FROM jobs") == [(1,)]
    eventually(lambda: len(server.trainers()) == 2)
