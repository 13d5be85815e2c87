"""The training processes: their fork server, its temporary folder, and their priority."""

import os
import shutil
import tempfile
from pathlib import Path

import psutil
import pytest

from tests.support.live import LINE, Worker, endless, eventually, is_gone, problem, wait_until_gone

# While the file `no-fork` exists, the node cannot start a process.
NO_FORK = """
import errno, multiprocessing.process, os
start = multiprocessing.process.BaseProcess.start

def refuse(process):
    if os.path.exists("no-fork"):
        with open("no-fork", "a") as refusals:
            refusals.write("x")
        raise OSError(errno.EAGAIN, os.strerror(errno.EAGAIN))
    start(process)

multiprocessing.process.BaseProcess.start = refuse
"""


@pytest.fixture
def short_tmpdir():
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        yield Path(folder)


def pipes(node):
    def is_pipe(descriptor):
        return "pipe:" in os.path.realpath(descriptor)

    return sum(map(is_pipe, Path(f"/proc/{node.process.pid}/fd").iterdir()))


def test_the_pool_recovers_when_its_temporary_folder_is_removed(launch, short_tmpdir):
    server = launch(variables={"TMPDIR": str(short_tmpdir)}).ready()
    jobs, before = [], pipes(server)
    for busy in (False, True):
        if busy:
            jobs.append(server.submit(endless(time_limit=2)))
            server.wait_until_fitting(jobs[-1])
        (trainer,), (folder,) = server.trainers(), short_tmpdir.glob("pymp-*")
        shutil.rmtree(folder)
        if not is_gone(trainer):
            trainer.kill()
        jobs.append(server.submit(LINE))
        server.check_one_model_each(jobs)
    assert server.sql("SELECT attempts FROM jobs ORDER BY id") == [(1,), (2,), (1,)]
    eventually(lambda: pipes(server) <= before)
    assert server.get("/health/live") == {"status": "ok"}


def test_a_long_tmpdir_works(launch, tmp_path):
    (folder := tmp_path / ("long" * 30)).mkdir()
    launch(Worker, variables={"TMPDIR": str(folder)}).ready()
    assert launch(workers=0).ready().train()["converged"]


def test_a_node_that_cannot_start_a_process_says_so_and_leaks_nothing(launch, machine):
    server = launch(variables=machine(NO_FORK), node_timeout_seconds=1).ready()
    before, (trainer,) = pipes(server), server.trainers()
    (refusals := server.folder / "no-fork").touch()
    trainer.kill()
    failure = problem(server.http.post("/train?wait=100", json=LINE), 500, "internal_error")
    assert "could not start a training process" in failure["detail"]
    assert os.strerror(11) in server.log()
    eventually(lambda: server.http.get("/health/live").status_code == 503)
    assert len(refusals.read_text()) >= 20
    eventually(lambda: pipes(server) <= before)


def test_no_process_outlives_a_killed_fork_server(launch):
    server = launch(workers=2).ready()
    job_id, trainers = server.submit(endless()), server.trainers()
    eventually(lambda: any(trainer.cpu_times().user > 0.3 for trainer in trainers))
    trainers[0].parent().kill()
    wait_until_gone(trainers, seconds=30)
    eventually(lambda: server.sql("SELECT attempts FROM jobs") == [(2,)])
    server.http.post(f"/jobs/{job_id}/cancel")
    server.check_one_model_each([server.submit(LINE)])


@pytest.mark.parametrize(("settings", "niceness"), [({}, 5), ({"training_niceness": 12}, 12)])
def test_training_runs_at_the_niceness_that_is_set(launch, settings, niceness):
    server = launch(**settings).ready()
    server.train()
    (trainer,), own = server.trainers(), psutil.Process().nice()
    assert (psutil.Process(server.process.pid).nice(), trainer.nice()) == (own, min(own + niceness, 19))
