"""Faults in a node's own threads and tasks. Each is survived, or makes the node ask for a restart."""

import pytest

from tests.support.live import Worker, eventually, problem
from tests.support.postgres import on_postgres

HEALTH = ["/health/live", "/health/ready", "/v2/health/live", "/v2/health/ready"]
# Runs first in the node's process. A function raises once for each byte of the file that is named after it.
FAULTS = """
import asyncio, functools, pathlib, pkgutil, sys

def inject(target):
    place, _, name = target.rpartition(".")
    owner, trigger = pkgutil.resolve_name(place), pathlib.Path(target)
    function = getattr(owner, name)

    @functools.wraps(function)
    def faulty(*arguments, **options):
        if trigger.exists() and (left := trigger.read_text()):
            trigger.write_text(left[1:])
            raise {error}
        return function(*arguments, **options)

    setattr(owner, name, faulty)

if {{"serve", "worker"}} & set(sys.orig_argv):
    for target in {targets!r}:
        inject(target)
"""
PING, TICK = "svmd.app.db.watchdog._Watchdog.ping", "svmd.app.db.watchdog._Watchdog.tick"
HEARTBEAT, CACHE = "svmd.app.jobs.nodes.heartbeat", "svmd.app.models.store.revision"
DBOS_POLLER, DBOS_MANAGER = "dbos._queue.random.uniform", "dbos._dbos.DBOSRegistry.internal_queues"
PEBBLE = [f"pebble.pool.process.PoolManager.{name}" for name in ("update_status", "process_next_message")]


@pytest.fixture
def faulty(launch, machine):
    def start(targets, error="AttributeError", **options):
        variables = machine(FAULTS.format(targets=targets, error=error))
        return launch(variables=variables, node_timeout_seconds=1, **options).ready()

    return start


@on_postgres
def test_a_node_survives_an_exception_in_each_task_and_in_threads_that_are_replaced(faulty):
    targets = [PING, TICK, HEARTBEAT, CACHE, DBOS_POLLER, *PEBBLE]
    server = faulty(targets)
    for target in targets:
        for _ in range(2):  # the second fault is reached only if the task runs again after the first
            (trigger := server.folder / target).write_text("x")
            eventually(lambda trigger=trigger: not trigger.read_text())
    assert server.predict(server.train()["id"], [[3, 3]])["predictions"] == [1]
    assert [server.http.get(path).status_code for path in HEALTH] == [200] * 4
    for name in (
        "_Watchdog.ping",
        "Maintenance.heartbeat",
        "ModelCache.poll",
        "queue-worker",
        "manager_loop",
    ):
        assert name in server.log()


@pytest.mark.parametrize(
    ("target", "error", "times"),
    [
        (DBOS_MANAGER, "AttributeError", 1),
        (HEARTBEAT, "SystemExit", 1),
        (CACHE, "asyncio.CancelledError", 1),
        (CACHE, "AttributeError", 1000),
    ],
)
def test_a_server_whose_thread_or_task_stops_working_fails_its_health_checks(faulty, target, error, times):
    server = faulty([target], error)
    assert [server.http.head(path).status_code for path in HEALTH] == [200] * 4
    (server.folder / target).write_text("x" * times)
    server.wait_for_log("must be restarted")
    eventually(lambda: server.http.head(HEALTH[0]).status_code == 503)
    problem(server.http.get("/health/ready"), 503, "needs_restart")
    assert [server.http.get(path).status_code for path in HEALTH] == [503] * 4


def test_a_worker_whose_thread_dies_leaves_in_order(faulty):
    worker = faulty([DBOS_MANAGER], kind=Worker)
    (worker.folder / DBOS_MANAGER).write_text("x")
    assert worker.process.wait(60) == 1
    assert "must be restarted" in worker.log()
    assert worker.sql("SELECT id FROM nodes") == []
