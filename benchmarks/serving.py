"""Serving, beside MLServer and a plain FastAPI route, on an RBF model of the breast cancer data.

python -m benchmarks.serving --mlserver ENVIRONMENT
"""

import argparse
import json
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import httpx
import numpy as np
import psutil
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from benchmarks import servers
from benchmarks.servers import MODEL, Server
from benchmarks.wrk import NEW_ID, Call, run_wrk
from svmd.solver.matrices import Floats, Indices

ROWS = ("one", "log", "batch", "busy", "train", "start")
BATCH_ROWS = 1000
CONNECTIONS = 8
SETTLE_SECONDS = 5  # for what a server goes on loading once it is ready
TRAININGS = 20
PLAIN, MLSERVER = "plain route", "MLServer"


@dataclass(frozen=True)
class Figures:
    per_second: float
    p99_ms: float
    cpu_us: float  # of the server, for each request


class Contest:
    """The rows are standardised beforehand, which spares the peers a Pipeline."""

    def __init__(self, stack: ExitStack, mlserver: Path | None, seconds: int, rounds: int) -> None:
        data = load_breast_cancer()
        self.X, self.y, self.names = scale(data.data).round(6), data.target, data.feature_names.tolist()
        self.reference = SVC().fit(self.X, self.y)
        self.seconds, self.rounds = seconds, rounds
        self.folder = Path(stack.enter_context(TemporaryDirectory(prefix="svmd-benchmark-")))
        servers.pickle_model(Path(sys.executable), self.folder / "plain", self.X, self.y)
        self.peers = {PLAIN: stack.enter_context(servers.plain_route(self.folder / "plain"))}
        if mlserver:
            servers.pickle_model(mlserver / "bin" / "python", self.folder / "mlserver", self.X, self.y)
            self.peers[MLSERVER] = stack.enter_context(servers.mlserver(self.folder / "mlserver", mlserver))
        self.svmd = stack.enter_context(servers.svmd(self.folder))
        time.sleep(SETTLE_SECONDS)
        self.first_training = self.overhead_of_training()
        self.post("/train", X=self.X.tolist(), y=self.y.tolist(), name=MODEL)
        records = [self.record(x) | {"y": y} for x, y in zip(self.X, self.y.tolist(), strict=True)]
        self.post("/train", records=records, target="y", name="table")

    def one(self) -> Iterator[str]:
        X = self.X[:1]
        record = self.predict("table", records=[self.record(X[0])])
        own = {"svmd, X": self.predict(MODEL, X=X.tolist()), "svmd, a record": record}
        return self.compare("one row", X, own)

    def log(self) -> Iterator[str]:
        """Each request has a new random id. Runs with and without take turns, and are compared in pairs."""
        x = self.X[0]
        forms: dict[str, dict[str, Any]] = {
            "X": {"model": MODEL, "X": [x.tolist()]},
            "a record": {"model": "table", "records": [self.record(x)]},
        }
        for name, form in forms.items():
            plain, logged = [], []
            for _ in range(self.rounds):
                plain.append(self.measure(self.svmd, self.predict(**form), CONNECTIONS).per_second)
                logged.append(
                    self.measure(self.svmd, self.predict(**form, ids=[NEW_ID]), CONNECTIONS).per_second
                )
                while self.metric("svmd_log_buffer_bytes"):
                    time.sleep(0.05)
            ratios = np.divide(logged, plain)
            yield (
                f"{name}: {median(logged):,.0f} rows a second with an id, {median(plain):,.0f} without, "
                f"{np.median(ratios):.2f}× ({ratios.min():.2f} to {ratios.max():.2f})"
            )
        written, dropped = (self.metric(f"svmd_log_{what}_rows_total") for what in ("written", "dropped"))
        yield f"rows logged: {written:,.0f}, dropped: {dropped:,.0f}"

    def batch(self) -> Iterator[str]:
        X = self.X[np.arange(BATCH_ROWS) % len(self.X)]
        own = {"svmd, JSON": self.predict(MODEL, X=X.tolist()), "svmd, binary tensor": self.binary_tensor(X)}
        return self.compare(f"{BATCH_ROWS:,} rows", X, own)

    def busy(self) -> Iterator[str]:
        """Noise with a huge C keeps the solver at work until it is cancelled."""
        call, random = self.predict(MODEL, X=self.X[:1].tolist()), np.random.default_rng(0)
        X, y = random.normal(size=(40_000, 50)).round(3).tolist(), random.integers(2, size=40_000).tolist()
        for connections in (1, CONNECTIONS):
            idle = [self.measure(self.svmd, call, connections) for _ in range(self.rounds)]
            job = self.post("/train?wait=0", X=X, y=y, C=1e6, gamma=0.002, tol=1e-9)["id"]
            time.sleep(1)
            cores = _cores_used(psutil.Process(self.svmd.pid).children(recursive=True))
            busy = [self.measure(self.svmd, call, connections) for _ in range(self.rounds)]
            self.post(f"/jobs/{job}/cancel")  # which fails if the job has ended too soon
            before, after = _median(idle).p99_ms, _median(busy).p99_ms
            yield (
                f"one row, {connections} at a time, beside a training on {cores:.1f} cores: "
                f"p99 {after:.2f} ms, idle {before:.2f} ms, {after / before:.1f}×"
            )
            time.sleep(2)

    def train(self) -> Iterator[str]:
        overheads = [self.overhead_of_training() for _ in range(TRAININGS)]
        yield (
            f"/train on iris, less the fit: median {median(overheads):.0f} ms, "
            f"worst of {TRAININGS} {max(overheads):.0f} ms, the server's first {self.first_training:.0f} ms"
        )

    def start(self) -> Iterator[str]:
        seconds: dict[str, list[float]] = {"svmd, new database": [], "svmd, restart": [], PLAIN: []}
        for _ in range(2 * self.rounds - 1):
            with TemporaryDirectory(dir=self.folder) as folder:
                for name in seconds:
                    plain, own = self.folder / "plain", Path(folder)
                    with servers.plain_route(plain) if name == PLAIN else servers.svmd(own) as server:
                        seconds[name].append(server.start_seconds)
        yield "start to ready: " + "; ".join(f"{name} {median(each):.2f} s" for name, each in seconds.items())

    def compare(self, work: str, X: Floats, own: dict[str, Call]) -> Iterator[str]:
        """The servers take turns, so that a slow spell of the machine falls on all of them."""
        entrants = {name: (self.svmd, call) for name, call in own.items()}
        entrants |= {name: (peer, self.peer_call(name, X)) for name, peer in self.peers.items()}
        for name, (server, call) in entrants.items():
            reply = server.http.post(call.url, content=call.body, headers=call.headers).raise_for_status()
            if not np.array_equal(_predictions(reply), self.reference.predict(X)):
                raise RuntimeError(f"{name} disagrees with scikit-learn on {work}.")
        rounds = [
            [self.measure(*each, CONNECTIONS) for each in entrants.values()] for _ in range(self.rounds)
        ]
        figures = dict(zip(entrants, map(_median, map(list, zip(*rounds, strict=True))), strict=True))
        best = max(figures[name].per_second for name in self.peers)
        yield f"| {work} | requests a second | × the faster peer | p99, ms | server CPU, µs |"
        yield "|---|--:|--:|--:|--:|"
        for name, own_figures in figures.items():
            rate, p99, cpu = vars(own_figures).values()
            yield f"| {name} | {rate:,.0f} | {rate / best:.1f} | {p99:.1f} | {cpu:,.0f} |"

    def measure(self, server: Server, call: Call, connections: int) -> Figures:
        process = psutil.Process(server.pid)
        before = _cpu_seconds([process])
        load = run_wrk(call, connections, self.seconds)
        return Figures(load.per_second, load.p99_ms, (_cpu_seconds([process]) - before) / load.requests * 1e6)

    def overhead_of_training(self) -> float:
        """In milliseconds."""
        X, y = load_iris(return_X_y=True)
        started = time.perf_counter()
        model = self.post("/train", X=X.tolist(), y=y.tolist())["model"]
        return (time.perf_counter() - started - float(model["fit_seconds"])) * 1e3

    def post(self, path: str, **body: object) -> Any:
        return self.svmd.http.post(path, json=body or None).raise_for_status().json()

    def metric(self, name: str) -> float:
        lines = self.svmd.http.get("/metrics").text.splitlines()
        return next(float(line.split()[1]) for line in lines if line.startswith(f"{name} "))

    def record(self, x: Floats) -> dict[str, float]:
        return dict(zip(self.names, x.tolist(), strict=True))

    def predict(self, model: str, **rows: object) -> Call:
        return Call(f"{self.svmd.url}/predict", _json({"model_id": model} | rows))

    def binary_tensor(self, X: Floats) -> Call:
        """As tritonclient sends it. Like the peers, it asks for the predictions alone."""
        tensor = _tensor(X) | {"parameters": {"binary_data_size": X.nbytes}}
        head = _json(
            {"inputs": [tensor], "outputs": [{"name": "predictions", "parameters": {"binary_data": True}}]}
        )
        url = f"{self.svmd.url}/v2/models/{MODEL}/infer"
        return Call(url, head + X.tobytes(), {"Inference-Header-Content-Length": str(len(head))})

    def peer_call(self, name: str, X: Floats) -> Call:
        url = self.peers[name].url
        if name == PLAIN:
            return Call(f"{url}/predict", _json({"X": X.tolist()}))
        tensor = _tensor(X) | {"data": X.ravel().tolist()}
        return Call(f"{url}/v2/models/{MODEL}/infer", _json({"inputs": [tensor]}))


def _json(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def _tensor(X: Floats) -> dict[str, object]:
    return {"name": "X", "shape": X.shape, "datatype": "FP64"}


def _predictions(reply: httpx.Response) -> Indices:
    if length := reply.headers.get("Inference-Header-Content-Length"):
        return np.frombuffer(reply.content, np.int64, offset=int(length))
    body = reply.json()
    return np.array(body["outputs"][0]["data"] if "outputs" in body else body["predictions"])


def _median(rounds: list[Figures]) -> Figures:
    return Figures(*map(median, zip(*(vars(each).values() for each in rounds), strict=True)))


def _cpu_seconds(processes: list[psutil.Process]) -> float:
    return float(sum(sum(process.cpu_times()[:2]) for process in processes))


def _cores_used(processes: list[psutil.Process]) -> float:
    before = _cpu_seconds(processes)
    time.sleep(1)
    return _cpu_seconds(processes) - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mlserver", type=Path, help="an environment with mlserver and mlserver-sklearn")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS)
    parser.add_argument("--seconds", type=int, default=3, help="of each run of wrk")
    parser.add_argument("--rounds", type=int, default=3, help="a figure is the median of these")
    arguments = parser.parse_args()
    with ExitStack() as stack:
        mlserver = arguments.mlserver and arguments.mlserver.absolute()
        contest = Contest(stack, mlserver, arguments.seconds, arguments.rounds)
        for row in arguments.rows:
            print(*getattr(contest, row)(), sep="\n", end="\n\n", flush=True)


if __name__ == "__main__":
    main()
