"""Jobs and steady predictions under random kills: is anything lost, and does memory grow?

Of two APIs and two workers, one of each is killed again and again. The other two are spared, so that their
memory can be followed; the spared worker's training process is not.
"""

import argparse
import random
import secrets
import statistics
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from tempfile import TemporaryDirectory
from typing import Any

import httpx
import numpy as np
import psutil

from benchmarks.service import Service, live_node, live_service
from benchmarks.tables import markdown, setting

ROWS, FEATURES = 1500, 8
CLIENTS = 4
PAUSE_SECONDS = 0.02  # between predictions
MEAN_SECONDS_BETWEEN_KILLS = 2
GROWTH_ALLOWED = 1.1
MB = 1e6


class Soak:
    def __init__(self, stack: ExitStack, database_url: str, seconds: float) -> None:
        # The cache is small enough to fill early, or it would pass for a leak.
        self._settings: dict[str, Any] = {
            "database_url": database_url,
            "node_timeout_seconds": 3,
            "model_cache_bytes": 1 << 20,
        }
        self._deadline = time.monotonic() + seconds
        self._api_life, self._worker_life = stack.enter_context(ExitStack()), stack.enter_context(ExitStack())
        self.name, self.done = f"soak-{secrets.token_hex(4)}", threading.Event()
        self.api = stack.enter_context(live_service(0, **self._settings))
        self._worker = self._start_worker(stack)
        self._doomed_api = self._start_doomed_api()
        self._start_worker(self._worker_life)
        self.memory: dict[str, list[int]] = {"API": [], "worker": []}

    def train(self, seed: int) -> dict[str, Any] | None:
        """Sends the job through the API that is killed, until it has ended or time is up."""
        generator = np.random.default_rng(seed)
        X = generator.normal(size=(ROWS, FEATURES)).round(3)
        y = X[:, 0] * X[:, 1] + generator.normal(scale=0.5, size=ROWS) > 0
        body = {"X": X.tolist(), "y": y.tolist(), "C": 10, "name": self.name}
        headers = {"Idempotency-Key": f"{self.name}-{seed}"}
        while time.monotonic() < self._deadline:
            with suppress(httpx.TransportError):
                url = f"{self._doomed_api.url}/train?wait=5"
                reply = self.api.http.post(url, json=body, headers=headers, timeout=30)
                if reply.status_code == 200 or (reply.status_code == 500 and "job_id" in reply.json()):
                    job_id = reply.json().get("job_id") or reply.json()["id"]
                    return dict(self.api.http.get(f"/jobs/{job_id}").json())
            time.sleep(0.1)
        return None

    def predict(self) -> Counter[int]:
        """The statuses of predictions by name, whose meaning moves with each job."""
        statuses: Counter[int] = Counter()
        body = {"model_id": self.name, "X": [[0.5] * FEATURES]}
        while not self.done.wait(PAUSE_SECONDS):
            statuses[self.api.http.post("/predict", json=body, timeout=30).status_code] += 1
            for name, pid in (("API", self.api.pid), ("worker", self._worker)):
                self.memory[name].append(psutil.Process(pid).memory_info().rss)
        return statuses

    def kill(self, chance: random.Random) -> Counter[str]:
        kills: Counter[str] = Counter()
        while not self.done.wait(chance.uniform(0, 2 * MEAN_SECONDS_BETWEEN_KILLS)):
            victim = chance.choice(["training process", "worker", "API"])
            if victim == "API":
                self._api_life.close()
                self._doomed_api = self._start_doomed_api()
            elif victim == "worker":
                self._worker_life.close()
                self._start_worker(self._worker_life)
            elif not self._kill_trainer():
                continue
            kills[victim] += 1
        return kills

    def _kill_trainer(self) -> bool:
        with suppress(psutil.NoSuchProcess):
            for helper in psutil.Process(self._worker).children():
                for trainer in helper.children():
                    trainer.kill()
                    return True
        return False

    def _start_doomed_api(self) -> Service:
        return self._api_life.enter_context(live_service(0, **self._settings))

    def _start_worker(self, life: ExitStack) -> int:
        process, log = life.enter_context(live_node(["worker", "--workers", "1"], **self._settings))
        while "Taking jobs" not in log.read_text():
            if process.poll() is not None or time.monotonic() > self._deadline:
                raise RuntimeError(f"The worker did not start:\n{log.read_text()}")
            time.sleep(0.05)
        return process.pid


def second_and_last_quarter(samples: list[int]) -> tuple[float, float]:
    quarter = max(len(samples) // 4, 1)
    return statistics.median(samples[quarter : 2 * quarter]), statistics.median(samples[-quarter:])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=200)
    parser.add_argument("--seconds", type=float, default=600, help="jobs unfinished by then count as lost")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--database-url", help="a database to spare; by default a temporary SQLite file")
    options = parser.parse_args()
    print(setting("dbos"), end="\n\n")

    with ExitStack() as stack:
        url = options.database_url or f"sqlite:///{stack.enter_context(TemporaryDirectory())}/svmd.db"
        soak, started = Soak(stack, url, options.seconds), time.monotonic()
        jobs = [soak.train(0)]  # something to predict with
        with ThreadPoolExecutor(2) as background, ThreadPoolExecutor(CLIENTS) as clients:
            predicting = background.submit(soak.predict)
            killing = background.submit(soak.kill, random.Random(options.seed))
            try:
                jobs += clients.map(soak.train, range(1, options.jobs))
            finally:
                soak.done.set()
        models = soak.api.http.get("/models", params={"name": soak.name, "limit": 0}).json()["total"]

    endings = Counter((job["error"] or {}).get("code", job["status"]) if job else "lost" for job in jobs)
    made = {job["model_id"] for job in jobs if job and job["model_id"]}
    statuses = predicting.result()
    memory = {name: second_and_last_quarter(samples) for name, samples in soak.memory.items()}
    results = {
        "seconds": f"{time.monotonic() - started:.0f}",
        "kills": ", ".join(f"{victim} {count}" for victim, count in killing.result().most_common()),
        "jobs": ", ".join(f"{ending} {count}" for ending, count in endings.most_common()),
        "models": str(models),
        "predictions": f"{statuses.total():,}, of which {statuses.total() - statuses[200]} failed",
        **{f"{name} memory": f"{a / MB:.0f} MB, then {b / MB:.0f} MB" for name, (a, b) in memory.items()},
    }
    print(markdown([{"measure": measure, "result": result} for measure, result in results.items()]))
    whole = endings.keys() <= {"succeeded", "worker_died"} and models == len(made) == endings["succeeded"]
    flat = all(late <= GROWTH_ALLOWED * early for early, late in memory.values())
    return 0 if whole and flat and statuses.keys() == {200} else 1


if __name__ == "__main__":
    sys.exit(main())
