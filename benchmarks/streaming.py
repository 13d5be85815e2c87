"""Time and peak memory of `svmd predict` for a made-up file, and for one ten times as long. Needs Linux."""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.measuring import in_fresh_process
from benchmarks.tables import markdown, setting

SVMD = Path(sys.executable).with_name("svmd")
MB = 1e6
N_NUMBERS = 10


def write_rows(path: Path, n_rows: int) -> None:
    """Parquet gets a single row group, the worst case for a reader."""
    random = np.random.default_rng(0)
    X = random.normal(size=(n_rows, N_NUMBERS)).round(5)
    rows = pl.DataFrame(X).with_columns(
        city=pl.Series(["Oslo", "Rome", "Kyiv"]).gather(random.integers(3, size=n_rows)),
        y=pl.Series(X[:, 0] * X[:, 1] > 0),
    )
    if path.suffix == ".csv":
        rows.write_csv(path)
    else:
        rows.write_parquet(path, row_group_size=n_rows)


def measure(model: Path, path: Path, n_rows: int) -> dict[str, str]:
    in_fresh_process(write_rows, path, n_rows)  # a child's peak starts at that of its parent
    scored, start = path.with_stem("scored"), time.perf_counter()
    pid = os.posix_spawn(SVMD, list(map(str, [SVMD, "predict", model, path, "-o", scored])), os.environ)
    _, status, usage = os.wait4(pid, 0)
    if status:
        sys.exit("svmd predict failed.")
    return {
        "format": path.suffix[1:],
        "rows": f"{n_rows:,}",
        "file, MB": f"{path.stat().st_size / MB:.0f}",
        "seconds": f"{time.perf_counter() - start:.1f}",
        "peak, MB": f"{usage.ru_maxrss * 1024 / MB:.0f}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.streaming", description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000, help="of the shorter file")
    arguments = parser.parse_args()
    print(setting(), end="\n\n", flush=True)
    with TemporaryDirectory() as folder:
        model, training = Path(folder, "model.svmd"), Path(folder, "training.csv")
        write_rows(training, 300)
        subprocess.run(
            [SVMD, "train", training, "--target", "y", "-o", model], check=True, capture_output=True
        )
        results = [
            measure(model, Path(folder, f"rows.{suffix}"), n_rows)
            for suffix in ("csv", "parquet")
            for n_rows in (arguments.rows, 10 * arguments.rows)
        ]
    print(markdown(results))


if __name__ == "__main__":
    main()
