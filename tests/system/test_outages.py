"""A database that is gone, silent or full, and a full spool folder: a 503, and nothing damaged."""

import gzip
import resource
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import numpy as np
import psutil
import psycopg
import pytest

from svmd.app.models.cache import POLL_SECONDS
from tests.support.aliases import point, resolve
from tests.support.large_bodies import MEBIBYTE
from tests.support.live import LINE, endless, eventually, problem
from tests.support.logged import feedback, logged
from tests.support.metrics import scrape, value
from tests.support.postgres import on_both_databases, on_postgres

NO_ROOM_FOR_CHUNKS = """
    CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        PERFORM nextval('refusals');
        RAISE disk_full;
    END $$;
    CREATE SEQUENCE refusals;
    CREATE TRIGGER no_room BEFORE INSERT ON chunks FOR EACH ROW EXECUTE FUNCTION no_room();
"""
REFUSED_ERRORS = "UPDATE ON jobs FOR EACH ROW WHEN (NEW.status = 'failed')"


@contextmanager
def stopped(postgres):
    postgres.stop(crash=True)
    yield
    postgres.start()


@contextmanager
def frozen(postgres):
    """Its sockets stay open and nothing answers. Each of its processes has a group of its own."""
    parent = psutil.Process(postgres.process.pid)
    parent.suspend()
    children = parent.children()
    try:
        for process in children:
            process.suspend()
        yield
    finally:
        for process in (*children, parent):
            process.resume()


@contextmanager
def files_limited(processes, size):
    """Limits the size of the files that these processes write, as a full disk would."""
    for process in processes:
        process.rlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
    yield
    for process in processes:
        process.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)


@contextmanager
def writes_blocked(url):
    if url.startswith("sqlite"):
        holder, lock = sqlite3.connect(url.removeprefix("sqlite:///")), "BEGIN IMMEDIATE"
    else:
        holder, lock = psycopg.connect(url), "LOCK jobs, datasets, catalogue IN EXCLUSIVE MODE"
    with closing(holder):
        holder.execute(lock)
        yield


def wait_for_health(server, status):
    eventually(lambda: server.get("/health/ready") == {"status": status})


@pytest.mark.parametrize("outage", [stopped, frozen])
def test_while_postgres_is_away_loaded_models_answer_and_running_jobs_go_on(launch, own_postgres, outage):
    server = launch(
        database_url=own_postgres.new_database(), database_timeout_seconds=2, node_timeout_seconds=2
    ).ready()
    jobs = [server.submit(LINE | {"name": name}) for name in ("kept", "kept", "unloaded")]
    server.check_one_model_each(jobs)
    before = server.predict("kept", [[0, 0]])
    server.predict("kept@1", [[0, 0]])
    server.get(f"/jobs/{jobs[1]}")  # makes the cache look the name up again
    jobs += [server.submit(endless(time_limit=2)), server.submit(LINE)]
    server.wait_until_fitting(jobs[3])

    with outage(own_postgres):
        for request in (
            {"method": "GET", "url": "/models"},
            {"method": "POST", "url": "/train", "json": LINE},
        ):
            response = server.http.request(**request, timeout=20)
            problem(response, 503, "database_unavailable")
            assert response.headers["retry-after"]
        wait_for_health(server, "degraded")
        assert server.get("/health/live") == {"status": "ok"}
        for reference in (before["model_id"], "kept", "kept@2"):
            assert server.predict(reference, [[0, 0]]) == before
        unloaded = server.http.post("/predict", json={"model_id": "unloaded", "X": [[0, 0]]})
        problem(unloaded, 503, "database_unavailable")

    wait_for_health(server, "ok")
    server.check_one_model_each(jobs)
    assert server.sql("SELECT DISTINCT attempts FROM jobs") == [(1,)]


def test_a_restart_of_postgres_costs_no_node_its_job_and_no_client_its_answer(launch, own_postgres):
    url = own_postgres.new_database()
    nodes = [launch(database_url=url, node_timeout_seconds=3) for _ in range(2)]
    server, _ = (node.ready() for node in nodes)
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(server.http.post, "/train?wait=100", json=endless(time_limit=6))
        (job,) = eventually(lambda: server.get("/jobs", status="running")["items"])
        trainers = {trainer: trainer.cpu_times().user for node in nodes for trainer in node.trainers()}
        eventually(lambda: any(each.cpu_times().user > idle + 0.3 for each, idle in trainers.items()))
        own_postgres.stop()
        with pytest.raises(TimeoutError):
            waiting.result(timeout=3.5)  # every heartbeat has expired by now
        own_postgres.start()
        assert waiting.result().json()["status"] == "succeeded"
    server.check_one_model_each([job["id"]])
    assert server.sql("SELECT attempts FROM jobs") == [(1,)]


def test_a_server_that_cannot_reach_its_database_at_the_start_exits(launch, own_postgres):
    url = own_postgres.new_database()
    own_postgres.stop()
    server = launch(database_url=url)
    assert server.process.wait(60) == 1
    assert server.log().startswith("Cannot use postgresql")


def test_a_locked_sqlite_file_refuses_writes_and_still_reads(launch):
    server = launch(database_timeout_seconds=0.5).ready()
    jobs = [server.submit(LINE | {"name": "kept"})]
    server.check_one_model_each(jobs)
    with closing(sqlite3.connect(server.folder / "svmd.db")) as holder:
        holder.execute("BEGIN IMMEDIATE")
        problem(server.http.post("/train", json=LINE, timeout=20), 503, "database_unavailable")
        assert server.predict("kept", [[3, 3]])["predictions"] == [1]
    server.check_one_model_each([*jobs, server.submit(LINE)])


@on_both_databases
def test_waiting_writers_starve_no_read_and_no_batch_prediction(launch, database_url):
    server = launch(database_timeout_seconds=60).ready()
    model = server.train(name="kept")
    archive = server.http.get("/models/kept/export").content
    job_id, rows = server.get("/jobs")["items"][0]["id"], "x,y\n0,a\n1,b\n"
    requests = [
        lambda: server.http.post("/train?wait=0", json=LINE),
        lambda: server.http.post("/datasets", json={"records": [{"x": 1}]}),
        lambda: server.upload("/datasets/file", rows),
        lambda: server.upload("/models/import", archive),
        lambda: server.http.put("/models/kept@1/aliases/live"),
        lambda: server.http.post(f"/jobs/{job_id}/cancel"),
    ] * 15
    process = psutil.Process(server.process.pid)
    idle_threads = process.num_threads()
    with ThreadPoolExecutor(len(requests)) as threads, writes_blocked(database_url):
        writes = [threads.submit(request) for request in requests]
        eventually(lambda: process.num_threads() >= idle_threads + 35)
        assert server.http.get("/models", timeout=20).json()["total"] == 1
        batch = {"model_id": model["id"], "X": [[3, 3]] * 100_000}
        assert server.http.post("/predict", json=batch, timeout=20).json()["predictions"] == [1] * 100_000
        if not database_url.startswith("sqlite"):
            waiting = "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock'"
            assert 0 < server.sql(f"{waiting} AND datname = current_database()")[0][0] < 10
        assert not any(write.done() for write in writes)
    assert [write.result().status_code for write in writes if not write.result().is_success] == [409] * 15


@pytest.mark.parametrize("limited", ["the node", "its trainer"])
def test_a_model_over_a_file_size_limit_fails_and_the_next_job_runs(launch, limited):
    server = launch(node_timeout_seconds=1).ready()
    random = np.random.default_rng(0)
    large = {"X": random.normal(size=(500, 600)).tolist(), "y": random.integers(2, size=500).tolist()}
    first = server.submit(endless())
    trainer = server.wait_until_fitting(first)
    too_large, following = server.submit(large), server.submit(LINE)
    server.sql("PRAGMA wal_checkpoint(TRUNCATE)")
    size = (server.folder / "svmd.db").stat().st_size
    node = [psutil.Process(server.process.pid)] if limited == "the node" else []
    with files_limited([trainer.parent(), *node], size):  # the trainer's replacement inherits the limit
        server.http.post(f"/jobs/{first}/cancel")
        error = server.get(f"/jobs/{too_large}", wait=60)["error"]
        assert (error["code"], "file-size limit" in error["detail"]) == ("database_unavailable", True)
        server.check_one_model_each([following])
    assert "keeps refusing this job's data: sqlite3.OperationalError: disk I/O error" in server.log()


@on_postgres
def test_an_error_that_cannot_be_stored_does_not_block_the_queue(launch):
    server = launch(node_timeout_seconds=1).ready()
    server.sql(NO_ROOM_FOR_CHUNKS.replace("INSERT ON chunks FOR EACH ROW", REFUSED_ERRORS))
    failing = server.submit({"X": [[0], [0]], "y": [0, 1], "hard_margin": True})
    assert server.train()["converged"]
    assert f"The outcome of job {failing} could not be recorded" in server.log()
    server.sql("DROP TRIGGER no_room ON jobs")
    assert server.get(f"/jobs/{failing}", wait=60)["error"]["code"] == "not_separable"


def test_a_sqlite_file_that_cannot_grow_loses_no_job(launch):
    server = launch(node_timeout_seconds=1).ready()
    jobs = [server.submit(LINE | {"name": "kept"})]
    server.check_one_model_each(jobs)
    before = server.predict("kept", [[0, 0]])
    jobs += [server.submit(endless(time_limit=1.5)), server.submit(LINE)]
    trainer = server.wait_until_fitting(jobs[1])
    with files_limited([psutil.Process(server.process.pid), trainer], 100_000):
        problem(server.http.post("/train", json=LINE), 503, "database_unavailable")
        assert server.get(f"/jobs/{jobs[1]}", wait=3)["status"] == "running"  # its fit ends meanwhile
        assert server.predict("kept", [[0, 0]]) == before
    server.check_one_model_each(jobs)
    assert server.sql("PRAGMA integrity_check") == [("ok",)]


@on_postgres
@pytest.mark.parametrize("room_is_made", [True, False])
def test_a_model_waits_a_while_for_room_on_the_disk(launch, room_is_made):
    server = launch(node_timeout_seconds=60 if room_is_made else 1.5).ready()
    job_id = server.submit(endless(time_limit=1.5))
    server.sql(NO_ROOM_FOR_CHUNKS)
    problem(server.http.post("/train", json=LINE), 503, "disk_full")
    eventually(lambda: server.sql("SELECT last_value FROM refusals")[0][0] > 1)
    if room_is_made:
        server.sql("DROP TRIGGER no_room ON chunks")
        server.check_one_model_each([job_id])
    else:
        assert server.get(f"/jobs/{job_id}", wait=60)["error"]["code"] == "disk_full"
        server.check_one_model_each([])
    assert server.get("/jobs")["total"] == 1


def test_a_full_spool_folder_refuses_the_upload_and_keeps_nothing(launch, tmp_path, monkeypatch):
    (spool := tmp_path / "spool").mkdir()
    monkeypatch.setenv("TMPDIR", str(spool))
    server = launch(workers=0).ready()
    rows = b"a,b\n" + b"1,2\n" * MEBIBYTE
    with files_limited([psutil.Process(server.process.pid)], 2 * MEBIBYTE):
        for file in (rows, gzip.compress(rows)):
            assert "TMPDIR" in problem(server.upload("/datasets/file", file), 503, "disk_full")["detail"]
    assert not list(spool.glob("svmd-*"))
    assert server.get("/datasets")["total"] == 0
    assert server.upload("/datasets/file", rows).is_success


def test_aliases_answer_while_postgres_is_away(launch, own_postgres):
    server = launch(database_url=own_postgres.new_database()).ready()
    ids = [server.train(name="kept")["id"] for _ in range(2)]
    for alias in ("steady", "moved", "removed"):
        point(server, "kept@1", alias)
    assert resolve(server, "kept@steady") == ids[0]
    point(server, "kept@2", "moved")
    server.http.delete("/models/kept/aliases/removed")

    def outage():
        """Retried until the server has loaded version 2 by itself: no request has asked for it."""
        own_postgres.stop(crash=True)
        eventually(lambda: server.get("/health/ready") == {"status": "degraded"})
        assert resolve(server, "kept@steady") == ids[0]
        moved = resolve(server, "kept@moved")
        removed = server.http.post("/predict", json={"model_id": "kept@removed", "X": [[0, 0]]})
        if (moved, removed.status_code) == (ids[1], 503):
            return True
        own_postgres.start()
        eventually(lambda: server.get("/health/ready") == {"status": "ok"})
        time.sleep(2 * POLL_SECONDS)
        return False

    time.sleep(2 * POLL_SECONDS)
    eventually(outage)


def test_a_loaded_model_answers_without_the_database(launch):
    server = launch().ready()
    server.train(name="kept")
    time.sleep(2 * POLL_SECONDS)  # the cache forgets names once, when it learns of the new model
    before = server.predict("kept", [[0, 0]])
    for table in ("catalogue", "models", "chunks"):
        server.sql(f"ALTER TABLE {table} RENAME TO away_{table}")
    eventually(lambda: server.get("/health/ready") == {"status": "degraded"})
    assert server.predict("kept", [[0, 0]]) == before
    problem(server.http.get("/models"), 503, "database_unavailable")


def test_while_postgres_is_stopped_the_log_keeps_what_fits_and_counts_the_rest(launch, own_postgres):
    url, limit = own_postgres.new_database(), 5000
    server = launch(database_url=url, prediction_log_buffer_bytes=limit).ready()
    model, ids = server.train()["id"], [f"row {number:02}" for number in range(40)]
    server.predict(model, [[3, 3]], ids=["before"])
    assert logged(server, model).ids == ["before"]

    with stopped(own_postgres):
        for row_id in ids:
            assert server.predict(model, [[3, 3]], ids=[row_id])["predictions"] == [1]
        labels = {"model_id": model, "ids": ids[:1], "labels": [1]}
        problem(server.http.post("/feedback", json=labels), 503, "database_unavailable")
        metrics = {sample.name: sample.value for sample in scrape(server)}
        assert 0.9 * limit < metrics["svmd_log_buffer_bytes"] <= limit

    kept = ids[: len(ids) - int(metrics["svmd_log_dropped_rows_total"])]
    assert 0 < len(kept) < len(ids)
    assert logged(server, model).ids == ["before", *kept]
    assert value(server, "svmd_log_written_rows_total") == 1 + len(kept)
    server.predict(model, [[3, 3]], ids=["after"])
    assert feedback(server, model, [*ids, "after"], [1] * 41)["matched"] == len(kept) + 1
