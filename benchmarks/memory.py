"""Time and added peak memory of an RBF fit on covtype, beside the allowance. Needs Linux."""

import argparse
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.contenders import SVMD
from benchmarks.measuring import in_fresh_process
from benchmarks.peaks import MB, watch_own_peak
from benchmarks.problems import COVTYPE, DEFAULT_DATA
from benchmarks.tables import CONVERGED_WORDS, markdown, setting


@dataclass(frozen=True)
class Footprint:
    rows: int
    seconds: float
    data_mb: float
    added_mb: float
    converged: bool | None

    @property
    def allowance_mb(self) -> float:
        return 300 + 4 * self.data_mb


def measure_footprint(rows: int, data: Path) -> Footprint:
    problem = replace(COVTYPE, rows=rows)
    split = problem.load(data)
    added_mb, start = watch_own_peak(), time.perf_counter()
    fitted = SVMD.fit(problem, split.X, split.y)
    seconds, added = time.perf_counter() - start, added_mb()
    n_rows, n_features = split.X.shape
    return Footprint(n_rows, seconds, 8 * n_rows * n_features / MB, added, fitted.converged)


def cells(footprint: Footprint) -> dict[str, str]:
    return {
        "rows": f"{footprint.rows:,}",
        "seconds": f"{footprint.seconds:.2f}",
        "float64 data, MB": f"{footprint.data_mb:.1f}",
        "added peak, MB": f"{footprint.added_mb:.0f}",
        "allowance, MB": f"{footprint.allowance_mb:.0f}",
        "converged": CONVERGED_WORDS[footprint.converged],
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.memory", description=__doc__)
    parser.add_argument("--rows", nargs="+", type=int, default=[20_000, 200_000], help="the sizes to fit")
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA, help="the folder of data sets")
    arguments = parser.parse_args()
    if sys.platform != "linux":
        parser.error("peak memory is read from /proc, which needs Linux")
    if message := COVTYPE.missing_from(arguments.data):
        parser.error(message)

    print(setting(), end="\n\n", flush=True)
    footprints = [in_fresh_process(measure_footprint, rows, arguments.data) for rows in arguments.rows]
    print(markdown([cells(footprint) for footprint in footprints]))
    if any(footprint.added_mb > footprint.allowance_mb for footprint in footprints):
        sys.exit("A fit went over its allowance of 300 MB plus four times its float64 data.")


if __name__ == "__main__":
    main()
