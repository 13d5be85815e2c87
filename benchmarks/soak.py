"""Jobs under random faults, on two nodes that share Postgres: does each give exactly one model or one error?

Clients keep jobs in flight while faults hit the nodes and the database. A third server, which takes no jobs
and is never killed, predicts throughout. The run makes its own Postgres cluster, as the tests do.
"""

import argparse
import itertools
import os
import random
import re
import shutil
import signal
import statistics
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx
import numpy as np
import psutil
import psycopg

from benchmarks.processes import logged_process
from benchmarks.service import Service, live_service
from benchmarks.tables import markdown, setting
from tests.support.postgres import Postgres

ROWS, FEATURES = 1000, 8
NAME = "soak"
CLIENTS = 4
PAUSE_SECONDS = 0.05  # between predictions
NODE_TIMEOUT_SECONDS = 2
RECOVERY_SECONDS = 120  # a job that has not ended this long after the last fault is lost
GROWTH_ALLOWED = 1.1
MB = 1e6


class Node:
    """A `svmd serve` with one training process. Each fault returns whether it could be injected just now."""

    def __init__(self, folder: Path, database_url: str, chance: random.Random) -> None:
        self._folder, self._chance, self._life = folder, chance, ExitStack()
        self._variables = {
            "SVMD_DATABASE_URL": database_url,
            "SVMD_NODE_TIMEOUT_SECONDS": str(NODE_TIMEOUT_SECONDS),
            "TMPDIR": str(folder),
        }
        self.url: str | None = None  # None while it starts or stops
        self.starts = self.failed_starts = self._past_breakdowns = 0
        self._stopping, self._thaw_at, self._spared_start = False, 0.0, 0
        self._start()

    def supervise(self) -> None:
        """Restarts the node when it has exited, and resumes it when its freeze is over."""
        if self._process.poll() is not None:
            if not self._stopping:  # a start is meant to fail while the database is down
                refused = "Cannot use postgresql" in self._log.read_text()
                self.failed_starts += refused
                self._past_breakdowns += not refused
            self.close()
            self._start()
        elif self._thaw_at and time.monotonic() > self._thaw_at:
            self._thaw_at = 0
            os.killpg(self._process.pid, signal.SIGCONT)
        elif not (self.url or self._stopping):
            found = re.search(r"running on (http://\S+) ", self._log.read_text())
            self.url = found[1] if found else None

    def close(self) -> None:
        self._life.close()
        for left in self._folder.glob("pymp-*"):
            shutil.rmtree(left, ignore_errors=True)
        self._past_breakdowns += self._asks_for_restart()
        self._log.rename(self._folder / f"{self.starts}.log")

    @property
    def is_up(self) -> bool:
        return self.url is not None and not self._thaw_at

    @property
    def breakdowns(self) -> int:
        return self._past_breakdowns + self._asks_for_restart()

    def kill(self) -> bool:
        return self.is_up and self._stop(signal.SIGKILL)

    def terminate(self) -> bool:
        return self.is_up and self._stop(signal.SIGTERM)

    def kill_while_starting(self) -> bool:
        """Not two starts in a row, or on a slow machine the node would never come up."""
        if self.url or self._stopping or self.starts == self._spared_start:
            return False
        self._spared_start = self.starts + 1
        return self._stop(signal.SIGKILL)

    def freeze(self) -> bool:
        """For less or more than the node timeout."""
        if not self.is_up:
            return False
        os.killpg(self._process.pid, signal.SIGSTOP)
        self._thaw_at = time.monotonic() + self._chance.uniform(0.1, 1.75) * NODE_TIMEOUT_SECONDS
        return True

    def kill_trainer(self) -> bool:
        return any(_kill(trainer) for _, trainer in self._pool_processes())

    def kill_fork_server(self) -> bool:
        return any(_kill(fork_server) for fork_server, _ in self._pool_processes())

    def remove_temporary_folder(self) -> bool:
        folders = list(self._folder.glob("pymp-*")) if self.is_up else []
        for folder in folders:
            shutil.rmtree(folder, ignore_errors=True)
        return bool(folders)

    def _pool_processes(self) -> Iterator[tuple[psutil.Process, psutil.Process]]:
        """The fork server, with each training process."""
        with suppress(psutil.NoSuchProcess):
            for helper in psutil.Process(self._process.pid).children() if self.is_up else ():
                yield from ((helper, trainer) for trainer in helper.children())

    def _asks_for_restart(self) -> bool:
        return "must be restarted" in self._log.read_text()

    def _stop(self, how: signal.Signals) -> bool:
        self.url, self._stopping = None, True
        self._process.send_signal(how)
        return True

    def _start(self) -> None:
        self.url, self._stopping, self._thaw_at = None, False, 0.0
        self.starts += 1
        command = [str(Path(sys.executable).with_name("svmd")), "serve", "--port", "0", "--workers", "1"]
        started = logged_process(command, self._folder, self._variables)
        self._process, self._log = self._life.enter_context(started)


def _kill(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        process.kill()
        return True
    return False


class Soak:
    def __init__(self, stack: ExitStack, folder: Path, seed: int) -> None:
        self._chance = random.Random(seed)
        self._postgres = stack.enter_context(closing(Postgres()))
        self._url = self._postgres.new_database()
        # The cache is small enough to fill early, or it would pass for a leak.
        observer = live_service(0, database_url=self._url, model_cache_bytes=1 << 20)
        self.observer: Service = stack.enter_context(observer)
        self.nodes = []
        for name in "ab":
            (folder / name).mkdir(parents=True)
            self.nodes.append(stack.enter_context(closing(Node(folder / name, self._url, self._chance))))
        self.faults_over, self.done = threading.Event(), threading.Event()
        self.accepted: dict[int, set[str]] = {}  # the job ids that the replies gave for each request
        self.memory: list[int] = []

    def sql(self, statement: str) -> list[tuple[Any, ...]]:
        with psycopg.connect(self._url) as connection:
            return connection.execute(statement).fetchall()

    def supervise_until(self, condition: Callable[[], object], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not condition() and time.monotonic() < deadline:
            for node in self.nodes:
                node.supervise()
            time.sleep(0.03)

    def inject(self, count: int, mean_pause: float) -> Counter[str]:
        """Counts only the faults that took effect."""
        weighted: dict[str, tuple[float, Callable[[Node], bool]]] = {
            "training process killed": (30, Node.kill_trainer),
            "database connections cut": (30, lambda _: self._cut_connections()),
            "node frozen": (8, Node.freeze),
            "node killed": (12, lambda node: self._both_are_up() and node.kill()),
            "node stopped with SIGTERM": (4, lambda node: self._both_are_up() and node.terminate()),
            "node killed as it started": (6, Node.kill_while_starting),
            "fork server killed": (3, Node.kill_fork_server),
            "temporary folder removed": (3, Node.remove_temporary_folder),
            "Postgres crashed": (1, lambda _: self._crash_postgres()),
        }
        names, weights = list(weighted), [weight for weight, _ in weighted.values()]
        faults: Counter[str] = Counter()
        while faults.total() < count:
            # Faults on two nodes that are both down would test nothing.
            self.supervise_until(lambda: any(node.is_up for node in self.nodes), RECOVERY_SECONDS)
            (name,) = self._chance.choices(names, weights)
            if any(map(weighted[name][1], self._chance.sample(self.nodes, 2))):
                faults[name] += 1
                self.supervise_until(lambda: False, self._chance.uniform(0, 2 * mean_pause))
        return faults

    def send_jobs(self, numbers: Iterator[int]) -> None:
        while not self.faults_over.is_set():
            self.train(next(numbers))

    def train(self, number: int) -> None:
        """Repeats one request, with its Idempotency-Key, on either node until its job has ended."""
        generator = np.random.default_rng(number)
        X = generator.normal(size=(ROWS, FEATURES)).round(3)
        y = X[:, 0] * X[:, 1] + generator.normal(scale=0.5, size=ROWS) > 0
        body = {"X": X.tolist(), "y": y.tolist(), "C": 10, "name": NAME}
        headers, ids = {"Idempotency-Key": str(number)}, self.accepted.setdefault(number, set())
        while not self.done.is_set():
            if url := self.nodes[generator.integers(2)].url:
                with suppress(httpx.TransportError):
                    reply = self.observer.http.post(
                        f"{url}/train?wait=5", json=body, headers=headers, timeout=30
                    )
                    if job_id := reply.json().get("id") or reply.json().get("job_id"):
                        ids.add(job_id)
                        if reply.status_code not in (202, 503):
                            return
            time.sleep(0.1)

    def predict(self) -> Counter[int]:
        """The statuses of predictions by name, whose meaning moves with each job."""
        statuses: Counter[int] = Counter()
        body = {"model_id": NAME, "X": [[0.5] * FEATURES]}
        while not self.faults_over.wait(PAUSE_SECONDS):
            statuses[self.observer.http.post("/predict", json=body, timeout=60).status_code] += 1
            self.memory.append(psutil.Process(self.observer.pid).memory_info().rss)
        return statuses

    def violations(self) -> dict[str, int]:
        """Checks the replies against the database. Every count should be 0."""
        rows = self.sql("SELECT id, model_id, error IS NOT NULL FROM jobs")
        models = Counter(job_id for (job_id,) in self.sql("SELECT job_id FROM models"))
        stored = {model_id for (model_id,) in self.sql("SELECT id FROM models")}
        owners = {owner for (owner,) in self.sql("SELECT DISTINCT owner_id FROM chunks")}
        outcomes = {job_id: models[job_id] + has_error for job_id, _, has_error in rows}
        named = {model_id for _, model_id, _ in rows if model_id}
        accepted = set().union(*self.accepted.values())
        return {
            "requests without exactly one job": sum(len(ids) != 1 for ids in self.accepted.values()),
            "jobs that no request got": len(outcomes.keys() - accepted),
            "jobs with no outcome": sum(outcomes.get(job_id, 0) == 0 for job_id in accepted),
            "jobs with several outcomes": sum(count > 1 for count in outcomes.values()),
            "models without their job or data": len((stored ^ owners) | (stored ^ named)),
            "nodes that crashed or asked for a restart": sum(node.breakdowns for node in self.nodes),
        }

    def _both_are_up(self) -> bool:
        return all(node.is_up for node in self.nodes)

    def _cut_connections(self) -> bool:
        sessions = self.sql(
            "SELECT pid FROM pg_stat_activity WHERE application_name = 'svmd' ORDER BY state_change DESC"
        )
        pids = [pid for (pid,) in sessions[: self._chance.randint(1, 8)]]  # the most recently active
        ended = self.sql(f"SELECT pg_terminate_backend(pid) FROM unnest(ARRAY{pids}::int[]) AS pid")
        return (True,) in ended

    def _crash_postgres(self) -> bool:
        self._postgres.stop(crash=True)
        self._postgres.start()
        return True


def second_and_last_quarter(samples: list[int]) -> tuple[float, float]:
    quarter = max(len(samples) // 4, 1)
    return statistics.median(samples[quarter : 2 * quarter]), statistics.median(samples[-quarter:])


def listed(counts: Counter[Any]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.most_common())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=1000)
    parser.add_argument("--pause", type=float, default=0.35, help="mean seconds between faults")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--logs", type=Path, help="a new folder in which to keep the nodes' logs")
    options = parser.parse_args()
    print(setting("dbos"), end="\n\n")

    with ExitStack() as stack:
        folder = options.logs or Path(stack.enter_context(TemporaryDirectory()))
        soak, started = Soak(stack, folder.absolute(), options.seed), time.monotonic()
        threads = stack.enter_context(ThreadPoolExecutor(CLIENTS + 1))
        stack.callback(soak.done.set)
        stack.callback(soak.faults_over.set)
        soak.supervise_until(threads.submit(soak.train, 0).done, RECOVERY_SECONDS)  # a model to predict with
        numbers, predicting = itertools.count(1), threads.submit(soak.predict)
        clients = [threads.submit(soak.send_jobs, numbers) for _ in range(CLIENTS)]
        faults = soak.inject(options.faults, options.pause)
        soak.faults_over.set()
        soak.supervise_until(lambda: all(client.done() for client in clients), RECOVERY_SECONDS)
        soak.done.set()
        for client in clients:
            client.result()
        soak.supervise_until(lambda: all(node.is_up for node in soak.nodes), RECOVERY_SECONDS)
        violations = soak.violations()
        jobs = soak.sql("SELECT coalesce(error::json ->> 'code', status), attempts FROM jobs")

    endings, statuses = Counter(ending for ending, _ in jobs), predicting.result()
    early, late = second_and_last_quarter(soak.memory)
    starts, refused = sum(node.starts for node in soak.nodes), sum(node.failed_starts for node in soak.nodes)
    results = {
        "seconds": f"{time.monotonic() - started:.0f}",
        "faults": f"{faults.total():,}: {listed(faults)}",
        "starts": f"{starts}, of which {refused} exited because they lost the database",
        "jobs": f"{len(jobs):,}: {listed(endings)}",
        "jobs that ran more than once": f"{sum(attempts > 1 for _, attempts in jobs):,}",
        **{name: str(count) for name, count in violations.items()},
        "predictions": f"{statuses.total():,}, of which {statuses.total() - statuses[200]} failed",
        "the predicting server's memory": f"{early / MB:.0f} MB, then {late / MB:.0f} MB",
    }
    print(markdown([{"measure": measure, "result": result} for measure, result in results.items()]))
    whole = not any(violations.values()) and endings.keys() <= {"succeeded", "worker_died"}
    return 0 if whole and late <= GROWTH_ALLOWED * early and statuses.keys() <= {200, 503} else 1


if __name__ == "__main__":
    sys.exit(main())
