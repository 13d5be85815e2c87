"""A large CSV file becomes a dataset, beside plain polars.read_csv, while /predict is asked. Needs Linux.

With --wide, times each stage in the life of a table with 30 rows and many columns instead.
"""

import argparse
import json
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl
import psutil

from benchmarks.measuring import median_seconds
from benchmarks.peaks import MB, watch_peak
from benchmarks.service import Service, live_service
from benchmarks.tables import markdown, setting
from benchmarks.wide_tables import FORMATS, records_of, wide_columns, written

BLOCK_ROWS = 10_000
PAUSE_SECONDS = 0.01  # between predictions, so that asking takes little from the upload
TIMES_ALLOWED, SECONDS_ALLOWED = 5, 5
WIDE_TABLES = ["csv:decimals", "csv:commas", "csv:counts", *(f"{kind}:mixed" for kind in FORMATS)]
XLSX_COLUMNS = 16_384


def numbers(random: np.random.Generator, first_row: int) -> pl.DataFrame:
    X = random.normal(size=(BLOCK_ROWS, 40)).round(5)
    return pl.DataFrame(X).with_columns(label=pl.Series(random.integers(2, size=BLOCK_ROWS)))


def customers(random: np.random.Generator, first_row: int) -> pl.DataFrame:
    """A column of every kind, with gaps and quoted commas."""
    words = random.choice([f"word{number}" for number in range(2000)], (BLOCK_ROWS, 6))
    return pl.DataFrame(
        {
            "id": [f"C-{row:08}" for row in range(first_row, first_row + BLOCK_ROWS)],
            "joined": np.datetime64("2015-01-01") + random.integers(3650, size=BLOCK_ROWS),
            "age": random.integers(18, 90, BLOCK_ROWS),
            "income": pl.Series(random.lognormal(10, 1, BLOCK_ROWS).round(2)).scatter(range(0, 500, 5), None),
            **{f"score_{number}": random.normal(size=BLOCK_ROWS).round(4) for number in range(6)},
            "plan": random.choice(["basic", "plus", "family", "NA"], BLOCK_ROWS),
            "city": random.choice([f"Town {number}, North" for number in range(300)], BLOCK_ROWS),
            "note": [" ".join(row) for row in words],
            "churn": random.choice(["yes", "no"], BLOCK_ROWS),
        }
    )


TABLES = {"numbers": numbers, "customers": customers}


def write_file(path: Path, kind: str, megabytes: float) -> None:
    random, n_rows = np.random.default_rng(0), 0
    with path.open("wb") as file:
        while path.stat().st_size < megabytes * MB:
            TABLES[kind](random, n_rows).write_csv(file, include_header=n_rows == 0)
            n_rows += BLOCK_ROWS


def watch_server_peak(service: Service, model_id: str) -> Callable[[], float]:
    """Covers the helper process of large requests, which is started first so that its imports don't count."""
    body = json.dumps({"model_id": model_id, "X": [[0]]}).ljust(2 << 20)
    service.post("/predict", content=body, headers={"Content-Type": "application/json"})
    return watch_peak([service.pid, *(child.pid for child in psutil.Process(service.pid).children())])


def predict_until(done: Callable[[], bool], service: Service, model_id: str) -> list[float]:
    """The milliseconds that each single-row prediction took."""
    milliseconds: list[float] = []
    while not milliseconds or not done():
        start = time.perf_counter()
        service.post("/predict", json={"model_id": model_id, "X": [[0.5]]})
        milliseconds.append(1000 * (time.perf_counter() - start))
        time.sleep(PAUSE_SECONDS)
    return milliseconds


def upload(service: Service, path: Path) -> tuple[float, tuple[int, int]]:
    with path.open("rb") as file:
        seconds, dataset = median_seconds(lambda: service.post("/datasets/file", files={"file": file}), 1)
    return seconds, (dataset["n_rows"], dataset["n_columns"])


def measure(path: Path) -> tuple[dict[str, str], bool]:
    """A row of the report, and whether the upload kept within its allowance."""
    polars_seconds, shape = median_seconds(lambda: pl.read_csv(path).shape, 3)
    with live_service() as service, ThreadPoolExecutor(1) as uploader:
        model_id = service.post("/train", json={"X": [[0], [1]], "y": [0, 1]})["model_id"]
        idle_end = time.monotonic() + 1
        idle = predict_until(lambda: time.monotonic() > idle_end, service, model_id)
        added_mb = watch_server_peak(service, model_id)
        uploading = uploader.submit(upload, service, path)
        busy = predict_until(uploading.done, service, model_id)
        seconds, stored_shape = uploading.result()
        added = added_mb()
    if stored_shape != shape:
        sys.exit(f"The dataset has the shape {stored_shape}, but polars read {shape}.")
    allowance, megabytes = TIMES_ALLOWED * polars_seconds + SECONDS_ALLOWED, path.stat().st_size / MB
    cells = {
        "file": f"{path.stem}, {shape[0]:,} × {shape[1]}, {megabytes:.0f} MB",
        "polars, s": f"{polars_seconds:.2f}",
        "svmd, s": f"{seconds:.2f}",
        "allowance, s": f"{allowance:.2f}",
        "added peak, MB": f"{added:.0f} ({added / megabytes:.1f}× the file)",
        "idle /predict median, ms": f"{np.median(idle):.1f}",
        "meanwhile median / p99 / worst, ms": "{:.1f} / {:.0f} / {:.0f}".format(
            *np.percentile(busy, [50, 99, 100])
        ),
    }
    return cells, seconds <= allowance


def measure_wide(service: Service, width: int, table: str) -> dict[str, str]:
    """A row of the report: the seconds of each stage."""
    kind, style = table.split(":")
    columns = wide_columns(min(width, XLSX_COLUMNS) if kind == "xlsx" else width, style)
    file, target = {"file": written(columns, kind)}, {"target": "label"}
    cells = {"table": f"{kind}, {style}, 30 × {len(columns):,}"}

    def timed(stage: str, method: str, path: str, **request: Any) -> Any:
        start = time.perf_counter()
        response = service.http.request(method, path, **request).raise_for_status()
        cells[stage] = f"{time.perf_counter() - start:.2f}"
        return response

    job = timed("queued", "POST", "/train/file?wait=0", files=file, data=target | {"folds": 5}).json()
    model_id = timed("5 folds", "GET", f"/jobs/{job['id']}?wait=100").json()["model_id"]
    model, row = f"/models/{model_id}", {"records": records_of(columns)[:1]}
    timed("a row", "POST", "/predict", json=row | {"model_id": model_id})
    timed("a file", "POST", "/predict/file", files=file, data={"model_id": model_id})
    timed("evaluate", "POST", f"{model}/evaluate/file", files=file)
    timed("diagnostics", "GET", f"{model}/diagnostics")
    timed("inputs", "GET", f"{model}/inputs?limit=100000")
    timed("explain", "POST", f"{model}/explain", json=row)
    timed("report", "GET", f"{model}/report")
    timed(
        "import", "POST", "/models/import", files={"file": timed("export", "GET", f"{model}/export").content}
    )
    timed("brief list", "GET", "/models?brief=true")
    small_id = service.post("/train", json={"X": [[0], [1]], "y": [0, 1]})["model_id"]
    with ThreadPoolExecutor(1) as uploader:
        uploading = uploader.submit(partial(timed, "dataset", "POST", "/datasets/file", files=file))
        waits = predict_until(uploading.done, service, small_id)
    timed(
        "queued from it",
        "POST",
        "/train?wait=0",
        json=target | {"dataset_id": uploading.result().json()["id"]},
    )
    return cells | {"worst /predict meanwhile": f"{max(waits) / 1000:.2f}"}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.upload", description=__doc__)
    parser.add_argument("--megabytes", nargs="+", type=float, default=[100], help="the sizes of file")
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES), help="what a file holds")
    parser.add_argument("--wide", type=int, metavar="COLUMNS", help="the width of the wide tables")
    parser.add_argument("--wide-tables", nargs="+", default=WIDE_TABLES, help="each as format:style")
    arguments = parser.parse_args()
    if sys.platform != "linux":
        parser.error("peak memory is read from /proc, which needs Linux")

    print(setting("polars"), end="\n\n", flush=True)
    if arguments.wide:
        with live_service() as service:
            print(markdown([measure_wide(service, arguments.wide, each) for each in arguments.wide_tables]))
        return
    results = []
    with TemporaryDirectory(prefix="svmd-benchmark-") as folder:
        for kind in arguments.tables:
            for megabytes in arguments.megabytes:
                write_file(path := Path(folder) / f"{kind}.csv", kind, megabytes)
                results.append(measure(path))
    print(markdown([cells for cells, _ in results]))
    if not all(within for _, within in results):
        sys.exit(f"An upload took over {TIMES_ALLOWED} times as long as polars, plus {SECONDS_ALLOWED} s.")


if __name__ == "__main__":
    main()
