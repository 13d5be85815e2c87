"""API replicas and worker nodes, which share nothing but the database's URL."""

import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.live import LINE, Node, Worker, endless, eventually, wait_until_gone
from tests.support.postgres import on_both_databases, on_postgres

WRONG_CLOCK = """
import time, time_machine
time_machine.travel(time.time() + {seconds}, tick=True).start()
"""
# What the kernel shows in a container that may use 0.8 cores.
CPU_QUOTA = """
import builtins, io, os
FILE, exists, read = "/sys/fs/cgroup/cpu.max", os.path.exists, open
os.path.exists = lambda path: path == FILE or exists(path)
builtins.open = lambda file, *a, **k: io.StringIO("80000 100000") if file == FILE else read(file, *a, **k)
"""


def running(node):
    return dict(node.sql("SELECT node_id, count(*) FROM jobs WHERE status = 'running' GROUP BY node_id"))


@on_both_databases
def test_nodes_that_start_together_migrate_once_and_share_everything(launch, machine):
    replicas = [launch(workers=0, variables=machine()) for _ in range(2)]
    nodes = replicas + [launch(Worker, variables=machine()) for _ in range(2)]
    first, second, *_ = [node.ready() for node in nodes]
    assert len(first.sql("SELECT * FROM catalogue")) == len(first.sql("SELECT * FROM alembic_version")) == 1

    dataset = first.upload("/datasets/file", "x,y\n0,a\n1,a\n2,b\n3,b\n").json()
    jobs = [api.submit({"dataset_id": dataset["id"], "target": "y", "name": "one"}) for api in replicas * 5]
    models = [second.get(f"/jobs/{job}", wait=60)["model"] for job in jobs]
    assert sorted(model["version"] for model in models) == list(range(1, 11))
    for api in replicas:
        assert api.predict_records("one@10", [{"x": 3}])["predictions"] == ["b"]
    assert not any("Traceback" in node.log() for node in nodes)


@on_both_databases
def test_on_sigterm_a_worker_takes_no_more_and_hands_back_what_it_holds(launch):
    api, worker = launch(workers=0), launch(Worker, node_timeout_seconds=600)
    jobs = [api.ready().submit(endless()), api.submit(LINE)]
    api.wait_until_fitting(jobs[0], worker.ready())
    processes = worker.descendants()
    worker.process.send_signal(signal.SIGTERM)
    assert worker.process.wait(30) == 0
    wait_until_gone(processes, seconds=10)
    assert api.sql("SELECT status, attempts FROM jobs") == [("queued", 0)] * 2

    launch(Worker)
    api.wait_until_running(jobs[0])
    api.http.post(f"/jobs/{jobs[0]}/cancel")
    api.check_one_model_each(jobs[1:])


def test_sigterm_stops_a_worker_whose_database_is_away(launch, own_postgres):
    settings = {"database_url": own_postgres.new_database(), "node_timeout_seconds": 2}
    api, worker = launch(workers=0, **settings), launch(Worker, **settings)
    job = api.ready().submit(endless())
    api.wait_until_fitting(job, worker.ready())
    processes = worker.descendants()
    own_postgres.stop()
    worker.wait_for_log("The database failed")
    worker.process.send_signal(signal.SIGTERM)
    assert worker.process.wait(60) == 0
    wait_until_gone(processes)

    own_postgres.start()
    launch(Worker, **settings)
    eventually(lambda: api.sql("SELECT status, attempts FROM jobs") == [("running", 2)])


@on_both_databases
def test_each_worker_takes_as_many_jobs_as_it_has_processes(launch):
    api, _ = launch(workers=0), launch(Worker, workers=2).ready()
    launch(Worker, workers=1).ready()
    api.ready()
    for _ in range(4):
        api.submit(endless())
    eventually(lambda: sorted(running(api).values()) == [1, 2])
    assert api.get("/jobs", status="queued")["total"] == 1


@on_both_databases
@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_the_jobs_of_a_larger_worker_that_stops_keep_their_place_in_the_queue(launch, how):
    api, large = launch(workers=0), launch(Worker, workers=2, node_timeout_seconds=2)
    jobs = [api.ready().submit(endless()) for _ in range(4)]
    eventually(lambda: list(running(api).values()) == [2])
    small = launch(Worker, node_timeout_seconds=2)
    api.wait_until_running(jobs[2])
    large.process.send_signal(how)
    small.wait_for_log("Recovering the jobs")
    entries = "workflow_status" if api.database_url.startswith("sqlite") else "dbos.workflow_status"
    eventually(lambda: api.sql(f"SELECT count(*) FROM {entries} WHERE status = 'ENQUEUED'") == [(3,)])
    for ended, following in [(2, 0), (0, 1), (1, 3)]:
        api.http.post(f"/jobs/{jobs[ended]}/cancel")
        api.wait_until_running(jobs[following])
        assert api.get("/jobs", status="running")["total"] == 1


@on_postgres
def test_clocks_that_disagree_change_no_order_and_kill_no_node(launch, machine):
    behind, ahead = (machine(WRONG_CLOCK.format(seconds=seconds)) for seconds in (-7200, 7200))
    nodes = [launch(workers=0, variables=behind), launch(Worker, variables=behind), launch(variables=ahead)]
    slow, _, fast = [node.ready() for node in nodes]
    began = datetime.now(UTC)
    ids = [api.submit(body) for body in (endless(time_limit=2.5), LINE) for api in (fast, slow)]
    for job_id in ids:
        job = slow.get(f"/jobs/{job_id}", wait=60)
        times = [datetime.fromisoformat(job[name]) for name in ("created_at", "started_at", "finished_at")]
        assert [began, *times] == sorted([began, *times])
        assert times[-1] - datetime.now(UTC) < timedelta(minutes=1)
    assert [job["id"] for job in fast.get("/jobs")["items"]] == ids[::-1]
    assert slow.sql("SELECT max(attempts), count(DISTINCT node_id) FROM jobs") == [(1, 2)]


def test_a_worker_keeps_to_its_containers_cpu_quota(launch, machine, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    api, worker = launch(workers=0), launch(Node, arguments=["worker"], variables=machine(CPU_QUOTA))
    worker.wait_for_log(", 1 at a time")
    trainer = api.ready().wait_until_fitting(api.submit(endless()), worker)
    assert trainer.environ()["OMP_NUM_THREADS"] == "1"
    before = {thread.id: thread.user_time for thread in trainer.threads()}
    eventually(lambda: trainer.cpu_times().user > sum(before.values()) + 1)
    assert sum(thread.user_time > before.get(thread.id, 0) + 0.05 for thread in trainer.threads()) == 1


@pytest.mark.parametrize(
    ("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)], ids=["ctrl-c", "sigterm"]
)
def test_stopping_leaves_no_process_and_hands_the_job_back(launch, send, number):
    server = launch(node_timeout_seconds=600).ready()
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(server.http.post, "/train?wait=100", json=endless(time_limit=5))
        (job,) = eventually(lambda: server.get("/jobs")["items"])
        server.wait_until_fitting(job["id"])
        processes = server.descendants()
        send(server.process.pid, number)
        assert waiting.result().status_code == 202
    assert server.process.wait(30) == 0
    wait_until_gone(processes, seconds=10)
    assert {json.loads(line)["level"] for line in server.log().splitlines()} == {"info"}, server.log()
    assert server.sql("SELECT status, attempts FROM jobs") == [("queued", 0)]
    assert launch().ready().get(f"/jobs/{job['id']}", wait=60)["status"] == "succeeded"
