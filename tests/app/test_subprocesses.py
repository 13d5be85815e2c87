import math
import os
import signal
from contextlib import closing

import psutil

from svmd.app.subprocesses import Failure, Subprocesses

DIED = Failure("Its process died, most likely for want of memory.")


def work(task):
    if task == "endless":
        sum(range(1 << 62))  # one call that never lets a signal handler or another thread run
    if task == "fatal":
        os.kill(os.getpid(), signal.SIGKILL)
    return os.getpid()


def test_a_task_that_cannot_be_interrupted_is_killed_and_the_next_one_runs():
    with closing(Subprocesses(work, lambda: 1)) as processes:
        tasks = [("first", math.inf), ("endless", 0.05), ("last", math.inf)]
        results = dict(processes.run(iter(tasks)))
        assert results["endless"] is None
        assert not psutil.pid_exists(results["first"])
        assert psutil.pid_exists(results["last"])
    assert not psutil.pid_exists(results["last"])


def test_tasks_run_side_by_side_in_processes_that_are_reused():
    with closing(Subprocesses(work, lambda: 2)) as processes:
        results = dict(processes.run((task, math.inf) for task in range(10)))
    assert (sorted(results), len(set(results.values()))) == (list(range(10)), 2)


def test_a_process_that_dies_costs_only_one_task():
    with closing(Subprocesses(work, lambda: 1)) as processes:
        results = dict(processes.run((task, math.inf) for task in ("fatal", "next")))
        assert results["fatal"] == DIED
        os.kill(results["next"], signal.SIGKILL)  # while it is idle
        results = dict(processes.run((task, math.inf) for task in ("lost", "last")))
        assert results["lost"] == DIED
        assert psutil.pid_exists(results["last"])
