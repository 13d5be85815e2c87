"""svmd, MLServer and the plain route, each as one serving process on loopback."""

import json
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
import numpy as np

from benchmarks.processes import logged_process
from benchmarks.service import REPLY_SECONDS, START_SECONDS
from svmd.solver.matrices import Floats, Indices

HOST = "127.0.0.1"
MODEL = "cancer"
# Run by each peer's own Python, as a pickle belongs to one version of scikit-learn.
FIT = """
import joblib, numpy, sklearn.svm
joblib.dump(sklearn.svm.SVC().fit(numpy.load("X.npy"), numpy.load("y.npy")), "model.joblib")
"""


@dataclass(frozen=True)
class Server:
    url: str
    pid: int
    http: httpx.Client
    start_seconds: float  # from the command to the first 200 from its readiness route


def pickle_model(python: Path, folder: Path, X: Floats, y: Indices) -> None:
    folder.mkdir()
    np.save(folder / "X.npy", X)
    np.save(folder / "y.npy", y)
    subprocess.run([python, "-c", FIT], cwd=folder, check=True)


def svmd(folder: Path) -> AbstractContextManager[Server]:
    """With its defaults: a log line and metrics for each request, and a training process for each core."""
    (port,) = _free_ports(1)
    command = [str(Path(sys.executable).with_name("svmd")), "serve", "--port", str(port)]
    return _running(command, folder, port, "/health/ready", SVMD_DATABASE_URL=f"sqlite:///{folder}/svmd.db")


def plain_route(folder: Path) -> AbstractContextManager[Server]:
    (port,) = _free_ports(1)
    command = [str(Path(sys.executable).with_name("uvicorn")), "plain_route:app", "--no-access-log"]
    command += ["--app-dir", str(Path(__file__).parent), "--port", str(port)]
    return _running(command, folder, port, "/ready", MODEL_FILE="model.joblib")


def mlserver(folder: Path, environment: Path) -> AbstractContextManager[Server]:
    """Set for speed: no access log, metrics or compression, and no hop to a worker process."""
    port, grpc_port = _free_ports(2)
    settings = {"host": HOST, "http_port": port, "grpc_port": grpc_port, "parallel_workers": 0}
    settings |= {"debug": False, "metrics_endpoint": None, "gzip_enabled": False}
    model = {"name": MODEL, "implementation": "mlserver_sklearn.SKLearnModel"}
    (folder / "settings.json").write_text(json.dumps(settings))
    (folder / "model-settings.json").write_text(json.dumps(model | {"parameters": {"uri": "model.joblib"}}))
    command = [str(environment / "bin" / "mlserver"), "start", "."]
    return _running(command, folder, port, f"/v2/models/{MODEL}/ready")


@contextmanager
def _running(command: list[str], folder: Path, port: int, ready: str, **variables: str) -> Iterator[Server]:
    url = f"http://{HOST}:{port}"
    with httpx.Client(base_url=url, timeout=REPLY_SECONDS, trust_env=False) as http:
        started = time.perf_counter()
        with logged_process(command, folder, variables) as (process, log):
            while not _answers(http, ready):
                if process.poll() is not None or time.perf_counter() > started + START_SECONDS:
                    raise RuntimeError(f"{command[0]} did not start:\n{log.read_text()}")
                time.sleep(0.01)
            yield Server(url, process.pid, http, time.perf_counter() - started)


def _answers(http: httpx.Client, path: str) -> bool:
    try:
        return http.get(path).status_code == 200
    except httpx.ConnectError:
        return False


def _free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server((HOST, 0))).getsockname()[1] for _ in range(count)]
