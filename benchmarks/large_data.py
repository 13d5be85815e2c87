"""A large Parquet file becomes a served model, while /predict is asked and small datasets are written.

Reports each stage's time and its peak resident memory, summed over all of svmd's processes. Pages that they
share count once for each.
"""

import argparse
import json
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil
import pyarrow as pa
from pyarrow import parquet

from benchmarks.peaks import MB
from benchmarks.service import Service, live_service
from benchmarks.tables import markdown, setting
from benchmarks.upload import predict_until

N_FEATURES, GROUP_ROWS = 20, 500_000
TIMES_ALLOWED, ALLOWED_FROM_ROWS = 3, 5_000_000  # with fewer rows, the idle processes are most of the peak
SAMPLE_SECONDS, SAMPLES_PER_LISTING, WRITE_PAUSE_SECONDS = 0.02, 10, 0.25
ROUTES = ("dataset", "file")


def made_up_rows(n_rows: int, seed: int) -> dict[str, Any]:
    """Full-precision numbers, which do not compress, and two classes with a curved, noisy boundary."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(N_FEATURES, n_rows))
    label = X[0] * X[1] + X[2] + 0.3 * random.normal(size=n_rows) > 0
    return {f"x{number}": column for number, column in enumerate(X)} | {"label": label.astype(np.int64)}


def write_file(path: Path, n_rows: int) -> None:
    with parquet.ParquetWriter(path, pa.table(made_up_rows(1, 0)).schema) as writer:
        for start in range(0, n_rows, GROUP_ROWS):
            writer.write_table(pa.table(made_up_rows(min(GROUP_ROWS, n_rows - start), start + 1)))


def peak_until(done: Callable[[], bool], pid: int) -> int:
    server, peak = psutil.Process(pid), 0
    while not peak or not done():
        processes = [server, *server.children(recursive=True)]
        for _ in range(SAMPLES_PER_LISTING):
            peak = max(peak, sum(map(_resident_bytes, processes)))
            time.sleep(SAMPLE_SECONDS)
    return peak


def _resident_bytes(process: psutil.Process) -> int:
    with suppress(psutil.NoSuchProcess):
        return int(process.memory_info().rss)
    return 0


def write_until(done: Callable[[], bool], service: Service) -> list[float]:
    """The milliseconds that storing each dataset of two rows took."""
    milliseconds: list[float] = []
    while not milliseconds or not done():
        start = time.perf_counter()
        service.post("/datasets", json={"X": [[0], [1]]})
        milliseconds.append(1000 * (time.perf_counter() - start))
        time.sleep(WRITE_PAUSE_SECONDS)
    return milliseconds


class Journey:
    def __init__(self, service: Service, matrix_bytes: int) -> None:
        self.service, self.matrix_bytes = service, matrix_bytes
        self.small_model = service.post("/train", json={"X": [[0], [1]], "y": [0, 1]})["model_id"]
        self.rows: list[dict[str, str]] = []
        self.peak = 0
        self.stage("idle", partial(time.sleep, 1))

    def stage(self, name: str, work: Callable[[], Any]) -> Any:
        with ThreadPoolExecutor(4) as threads:
            start, working = time.perf_counter(), threads.submit(work)
            peak = threads.submit(peak_until, working.done, self.service.pid)
            predictions = threads.submit(predict_until, working.done, self.service, self.small_model)
            writes = threads.submit(write_until, working.done, self.service)
            result, seconds = working.result(), time.perf_counter() - start
        used = peak.result()
        self.peak = max(self.peak, used)
        self.rows.append(
            {
                "stage": name,
                "s": f"{seconds:.1f}",
                "peak, MB": f"{used / MB:,.0f} ({used / self.matrix_bytes:.2f}× the matrix)",
                "/predict median / p99 / worst, ms": "{:.1f} / {:.0f} / {:.0f}".format(
                    *np.percentile(predictions.result(), [50, 99, 100])
                ),
                "a write's median / worst, ms": "{:.0f} / {:.0f}".format(
                    *np.percentile(writes.result(), [50, 100])
                ),
            }
        )
        return result

    def send(self, method: str, path: str, file: Path | None = None, **request: Any) -> Any:
        if file is None:
            return self.service.http.request(method, path, **request).raise_for_status().json()
        with file.open("rb") as content:
            return self.send(method, path, files={"file": content}, **request)

    def travel(self, route: str, file: Path, options: dict[str, Any]) -> float:
        """Returns the served model's accuracy on new rows."""
        post, options = partial(self.send, "POST"), options | {"target": "label"}
        if route == "file":
            job = self.stage("/train/file", partial(post, "/train/file?wait=0", file, data=options))
        else:
            dataset_id = self.stage("/datasets/file", partial(post, "/datasets/file", file))["id"]
            body = options | {"dataset_id": dataset_id}
            job = self.stage("/train", partial(post, "/train?wait=0", json=body))
        job = self.stage("the job", partial(self.send, "GET", f"/jobs/{job['id']}?wait=3600"))
        if job["status"] != "succeeded":
            sys.exit(f"The job is {job['status']}: {job['error']}")
        self.rows[-1]["stage"] += f" (its fit: {job['model']['fit_seconds']:.1f} s)"
        *columns, labels = made_up_rows(1000, 0).values()
        body = {"model_id": job["model_id"], "X": np.transpose(columns).tolist()}
        predicted = self.stage("the first /predict", partial(post, "/predict", json=body))["predictions"]
        if route == "dataset":
            self.stage("deleting the dataset", partial(self.send, "DELETE", f"/datasets/{dataset_id}"))
        return float(np.mean(predicted == labels))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.large_data", description=__doc__)
    parser.add_argument("--rows", type=int, default=ALLOWED_FROM_ROWS)
    parser.add_argument("--routes", nargs="+", choices=ROUTES, default=ROUTES, help="how the file is sent")
    parser.add_argument("--option", action="append", default=[], help="another of /train's, as folds=3")
    parser.add_argument("--database-url", help="an empty database; by default a new SQLite file")
    arguments = parser.parse_args()
    options = {"landmarks": 1000} | dict(map(_option, arguments.option))
    settings = {"database_url": arguments.database_url} if arguments.database_url else {}

    print(setting("polars"), end="\n\n", flush=True)
    with TemporaryDirectory(prefix="svmd-benchmark-") as folder, live_service(2, **settings) as service:
        write_file(file := Path(folder) / "rows.parquet", arguments.rows)
        print(
            f"{arguments.rows:,} rows × {N_FEATURES} features, {file.stat().st_size / MB:.0f} MB of Parquet"
        )
        journey = Journey(service, 8 * N_FEATURES * arguments.rows)
        given = {name: value for name, value in options.items() if value is not None}
        for route in arguments.routes:
            print(f"By {route}: accuracy {journey.travel(route, file, given):.3f}", flush=True)
    print(f"\n{markdown(journey.rows)}")
    if arguments.rows >= ALLOWED_FROM_ROWS and journey.peak >= TIMES_ALLOWED * journey.matrix_bytes:
        sys.exit(f"The peak was over {TIMES_ALLOWED} times the float64 matrix.")


def _option(text: str) -> tuple[str, Any]:
    name, _, value = text.partition("=")
    with suppress(ValueError):
        return name, json.loads(value)
    return name, value


if __name__ == "__main__":
    main()
