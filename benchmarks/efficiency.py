"""How much of the processor the solver uses: the gradient update beside BLAS, and one core beside all."""

import argparse
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.measuring import in_fresh_process, median_seconds
from benchmarks.problems import DEFAULT_DATA, PROBLEMS, Problem
from benchmarks.tables import markdown, setting
from svmd.solver.control import Control, available_cores
from svmd.solver.kernels.functions import make_kernel, resolve_gamma
from svmd.solver.kernels.points import Points, median_centre
from svmd.solver.kernels.tiled import TiledBackend
from svmd.solver.options import SvmOptions
from svmd.solver.svm.classification import fit_svm
from svmd.solver.svm.duplicates import find_distinct
from svmd.solver.threads import own_threads

PEAK_SIDE = 4096
MOVED_ROWS = 512
REPEATS = 5


def peak_gflops() -> float:
    """One large float32 matrix product on every core."""
    A, B = np.random.default_rng(0).random((2, PEAK_SIDE, PEAK_SIDE), np.float32)
    return 2e-9 * PEAK_SIDE**3 / median_seconds(lambda: A @ B, REPEATS)[0]


def measure(problem: Problem, data: Path, peak: float) -> dict[str, str]:
    split = problem.load(data)
    X, kernel = split.X, make_kernel(problem.kernel, gamma=resolve_gamma(problem.gamma, split.X))
    with own_threads(available_cores) as threads:
        points = Points(X, kernel, median_centre(X), threads)
        rows = find_distinct(points, split.y, np.ones(len(split.y))).rows
        update = TiledBackend(points, threads).product(rows, np.float32)
        moved = np.random.default_rng(0).choice(rows, MOVED_ROWS, replace=False)
        seconds, _ = median_seconds(lambda: update(moved, np.ones(MOVED_ROWS)), 5 * REPEATS)
    entries = len(rows) * MOVED_ROWS
    gflops = 2e-9 * entries * points.augmented.shape[1] / seconds

    fit = partial(fit_svm, X, split.y, SvmOptions(kernel, C=problem.C), None)
    alone, _ = median_seconds(lambda: fit(Control(threads=lambda: 1)), 1)
    together, _ = median_seconds(lambda: fit(Control()), 1)
    return {
        "problem": problem.name,
        "features": str(X.shape[1]),
        "ns a kernel value": f"{1e9 * seconds / entries:.2f}",
        "update, GFLOP/s as if dense": f"{gflops:.0f}",
        "share of peak": f"{gflops / peak:.0%}",
        "fit on one core, s": f"{alone:.2f}",
        "on all, s": f"{together:.2f}",
        "speed-up": f"{alone / together:.2f}×",
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.efficiency", description=__doc__)
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA, help="the folder of data sets")
    data = parser.parse_args().data
    print(setting(), end="\n\n", flush=True)
    peak = in_fresh_process(peak_gflops)
    print(f"Float32 matrix-product peak: {peak:.0f} GFLOP/s.", end="\n\n", flush=True)
    large = [problem for problem in PROBLEMS if problem.group == "large"]
    print(markdown([in_fresh_process(measure, problem, data, peak) for problem in large]))


if __name__ == "__main__":
    main()
