"""The size at which svmd overtakes LIBSVM, a fit cut short, and a warm start."""

import argparse
import time
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path

from sklearn.exceptions import ConvergenceWarning

from benchmarks.contenders import PEERS, SVMD
from benchmarks.measuring import SCORED_ROWS, in_fresh_process, median_seconds
from benchmarks.problems import COVTYPE, DEFAULT_DATA, NAMED, Problem, Split
from benchmarks.tables import markdown, setting
from svmd import SVC

SIZES = [250, 500, 1000, 2000, 4000]
WARM_STARTS = ["magic", "a9a", "ijcnn1", "covtype"]
REPEATS = 3


def crossover(problem: Problem, data: Path) -> dict[str, str]:
    split, row = problem.load(data), {"LIBSVM ÷ svmd": problem.name}
    for size in SIZES:
        step = len(split.y) // size  # some files are sorted by class
        fits = (
            partial(each.fit, problem, split.X[::step], split.y[::step]) for each in (SVMD, PEERS["libsvm"])
        )
        ours, theirs = (median_seconds(fit, REPEATS)[0] for fit in fits)
        row[f"{size:,} rows"] = f"{theirs / ours:.2f}×"
    return row


def timed_fit(model: SVC, split: Split, rows: int | None = None) -> float:
    start = time.perf_counter()
    model.fit(split.X[:rows], split.y[:rows])
    return time.perf_counter() - start


def warm_start(problem: Problem, data: Path) -> dict[str, str]:
    split, shares = problem.load(data), []
    for _ in range(REPEATS):
        warm, cold = (SVC(C=problem.C, gamma=problem.gamma, warm_start=flag) for flag in (True, False))
        timed_fit(warm, split, round(len(split.y) / 1.05))
        shares.append(timed_fit(warm, split) / timed_fit(cold, split))
    return {"problem": problem.name, "with 5% more rows, warm ÷ cold": f"{sorted(shares)[REPEATS // 2]:.0%}"}


def cut_short(rows: int, data: Path) -> list[dict[str, str]]:
    split, table, full = replace(COVTYPE, rows=rows).load(data), [], 0.0
    for share in (None, 0.1):
        model = SVC(C=COVTYPE.C, time_limit=share and share * full)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            seconds = timed_fit(model, split)
        full = full or seconds
        accuracy = model.score(split.X_test[:SCORED_ROWS], split.y_test[:SCORED_ROWS])
        limit = f"{model.time_limit:.1f}" if model.time_limit else "none"
        table.append({"time_limit": limit, "seconds": f"{seconds:.1f}", "accuracy": f"{accuracy:.2%}"})
    return table


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scaling", description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000, help="of the fit that is cut short")
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA, help="the folder of data sets")
    arguments = parser.parse_args()
    problems = [NAMED[name] for name in WARM_STARTS]
    for problem in problems:
        if message := problem.missing_from(arguments.data):
            parser.error(message)
    print(setting("scikit-learn"), end="\n\n", flush=True)
    for measure in (crossover, warm_start):
        print(
            markdown([in_fresh_process(measure, each, arguments.data) for each in problems]),
            end="\n\n",
            flush=True,
        )
    print(markdown(in_fresh_process(cut_short, arguments.rows, arguments.data)))


if __name__ == "__main__":
    main()
