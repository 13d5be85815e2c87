"""Real `svmd` processes, and what the tests do with them."""

import csv
import io
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
import numpy as np
import psutil

from svmd.app.db.database import connect

SVMD = Path(sys.executable).with_name("svmd")
ROOT = Path(__file__).resolve().parents[2]
LINE = {"X": [[0, 0], [1, 1], [2, 2], [3, 3]], "y": [0, 0, 1, 1]}


def endless(**options):
    """Noise with a huge C: a fit that only its time limit ends."""
    random = np.random.default_rng(0)
    X, y = random.normal(size=(20_000, 6)).round(3), random.integers(2, size=20_000)
    return {"X": X.tolist(), "y": y.tolist(), "C": 1e6, "tol": 1e-9, "time_limit": 120} | options


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return result


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def wait_until_gone(processes, seconds=60):
    assert processes
    eventually(lambda: all(map(is_gone, processes)), seconds)


def sqlite_url(folder):
    return f"sqlite:///{folder / 'svmd.db'}"


def environment(folder, **settings):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("SVMD_")}
    settings = {"database_url": sqlite_url(folder)} | settings
    return inherited | {f"SVMD_{name.upper()}": str(value) for name, value in settings.items()}


def problem(response, status, code):
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    body = response.json()
    assert (body["status"], body["code"]) == (status, code), body
    return body


class Node:
    """A process of `svmd`. Its database is a file in `folder`, unless the settings name another."""

    def __init__(self, folder, arguments, variables=None, **settings):
        env = environment(folder, **settings) | (variables or {})
        self.database_url = env["SVMD_DATABASE_URL"]
        self.folder, self._log = folder, folder / f"{time.monotonic_ns()}.log"
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [SVMD, *arguments],
                cwd=folder,
                env=env,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def log(self):
        return self._log.read_text()

    def wait_for_log(self, pattern):
        def found():
            assert self.process.poll() is None, self.log()
            return re.search(pattern, self.log())

        return eventually(found)

    def close(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def sql(self, statement):
        engine = connect(self.database_url)
        try:
            with engine.begin() as connection:
                result = connection.exec_driver_sql(statement, execution_options={"no_parameters": True})
                return [tuple(row) for row in result] if result.returns_rows else []
        finally:
            engine.dispose()

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def trainers(self):
        """The pool's processes, which are the fork server's children."""
        children = psutil.Process(self.process.pid).children()
        return [process for process in self.descendants() if process not in children and not is_gone(process)]


class Worker(Node):
    def __init__(self, folder, workers=1, **settings):
        super().__init__(folder, ["worker", "--workers", str(workers)], **settings)

    def ready(self):
        self.wait_for_log("Taking jobs")
        return self


class Server(Node):
    def __init__(self, folder, workers=1, port=0, **settings):
        super().__init__(folder, ["serve", "--port", str(port), "--workers", str(workers)], **settings)
        self.http = httpx.Client(timeout=120, trust_env=False)

    def ready(self):
        self.listening().wait_for_log("(Taking|Queueing) jobs")
        return self

    def listening(self):
        self.url = self.http.base_url = self.wait_for_log(r"running on (http://\S+) ")[1]
        return self

    def close(self):
        self.http.close()
        super().close()

    def get(self, path, **query):
        response = self.http.get(path, params=query)
        assert response.status_code == 200, response.text
        return response.json()

    def train(self, body=LINE, **options):
        response = self.http.post("/train?wait=100", json=body | options)
        assert response.status_code == 200, response.text
        return response.json()["model"]

    def submit(self, body):
        response = self.http.post("/train?wait=0", json=body)
        assert response.status_code in (200, 202), response.text
        return response.json()["id"]

    def predict(self, model_id, X, **options):
        response = self.http.post("/predict", json={"model_id": model_id, "X": X} | options)
        assert response.status_code == 200, response.text
        return response.json()

    def upload(self, path, file, /, filename=None, **fields):
        """Posts a form, whose `file` is a Path, text or bytes, and gives the response whatever it is."""
        if isinstance(file, Path):
            file, filename = file.read_bytes(), filename or file.name
        return self.http.post(path, files={"file": (filename or "data", file)}, data=fields)

    def train_file(self, file, filename=None, **fields):
        response = self.upload("/train/file?wait=100", file, filename, **fields)
        assert response.status_code == 200, response.text
        return response.json()["model"]

    def predict_records(self, model_id, records, **options):
        response = self.http.post("/predict", json={"model_id": model_id, "records": records} | options)
        assert response.status_code == 200, response.text
        return response.json()

    def predict_file(self, model_id, file, filename=None, **fields):
        """The reply's rows, each a dict of text."""
        response = self.upload("/predict/file", file, filename, model_id=model_id, **fields)
        assert response.status_code == 200, response.text
        return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"), newline="")))

    def check_one_model_each(self, job_ids):
        """Each job succeeds, and their models are all that there are."""
        jobs = [self.get(f"/jobs/{job_id}", wait=60) for job_id in job_ids]
        assert [job["status"] for job in jobs] == ["succeeded"] * len(jobs), jobs
        made = sorted((job["model_id"],) for job in jobs)
        assert sorted(self.sql("SELECT id FROM models")) == made
        assert sorted(self.sql("SELECT DISTINCT owner_id FROM chunks")) == made

    def wait_until_running(self, job_id):
        eventually(lambda: self.get(f"/jobs/{job_id}")["status"] == "running")

    def wait_until_fitting(self, job_id, node=None):
        """The one trainer of `node`, or of this server, once it is at work on the job."""
        self.wait_until_running(job_id)
        (trainer,) = eventually((node or self).trainers)
        idle = trainer.cpu_times().user
        eventually(lambda: trainer.cpu_times().user > idle + 0.2)
        return trainer
