"""Time svmd's fit, certificate included, beside its peers, and print Markdown tables."""

import argparse
import sys
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from benchmarks.contenders import PEERS, baseline, on_cores, on_device
from benchmarks.measuring import (
    PREDICTED_ROWS,
    REPEAT_BUDGET_SECONDS,
    Measurement,
    measure_apart,
)
from benchmarks.problems import DEFAULT_DATA, GROUPS, PROBLEMS, Problem
from benchmarks.tables import Results, quality_table, setting, speed_table


def parse_arguments() -> argparse.Namespace:
    names = [problem.name for problem in PROBLEMS]
    parser = argparse.ArgumentParser(prog="python -m benchmarks.fit", description=__doc__)
    parser.add_argument("--group", nargs="+", choices=GROUPS, default=GROUPS, help="default: all")
    parser.add_argument("--only", nargs="+", choices=names, default=names, help="default: all")
    parser.add_argument("--peers", nargs="+", choices=[*PEERS, "none"], default=[*PEERS], help="default: all")
    parser.add_argument(
        "--repeats",
        type=int,
        default=5,
        help=f"take the median of this many runs, or of those that start within {REPEAT_BUDGET_SECONDS:g} s",
    )
    parser.add_argument("--baseline", type=Path, help="also time the svmd that this Python has installed")
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA, help="the folder of data sets")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu", help="svmd's device")
    parser.add_argument("--cores", nargs="+", type=int, default=[], help="also time svmd on so many cores")
    parser.add_argument("--all-rows", action="store_true", help="fit every training row, as of covtype")
    arguments = parser.parse_args()

    arguments.problems = [
        problem for problem in PROBLEMS if problem.group in arguments.group and problem.name in arguments.only
    ]
    if arguments.all_rows:
        arguments.problems = [replace(problem, rows=None) for problem in arguments.problems]
    if arguments.device != "cpu" and any(problem.kernel == "linear" for problem in arguments.problems):
        parser.error("a linear kernel always runs on the CPU: leave its problems out with --only or --group")
    if not arguments.problems:
        parser.error("no problem is in both --group and --only")
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    for problem in arguments.problems:
        if message := problem.missing_from(arguments.data):
            parser.error(message)
    if "onedal" in arguments.peers and find_spec("sklearnex") is None:
        parser.error("oneDAL is not installed: run `scripts/setup benchmarks`, or leave it out of --peers")
    return arguments


def run(problem: Problem, arguments: argparse.Namespace) -> dict[str, Measurement]:
    peers = [PEERS[name] for name in problem.peers if name in arguments.peers]
    runs, ours = {}, [on_device(arguments.device), *map(on_cores, arguments.cores)]
    for contender in [*ours, *([baseline(arguments.baseline)] if arguments.baseline else []), *peers]:
        runs[contender.title] = result = measure_apart(contender, problem, arguments.data, arguments.repeats)
        print(f"{problem.name}, {contender.title}: {result.fit_seconds:.4f} s", file=sys.stderr)
    return runs


def report(group: str, results: Results) -> str:
    fitting: dict[str, dict[str, float]] = {}
    predicting: dict[str, dict[str, float]] = {}
    for problem, runs in results.items():
        for title, result in runs.items():
            fitting.setdefault(problem, {})[title] = result.fit_seconds
            if result.predict_seconds is not None:
                predicting.setdefault(problem, {})[title] = result.predict_seconds
    parts = [f"### Fitting: {group}", speed_table(fitting), quality_table(results)]
    if predicting:
        parts += [f"### Predicting {PREDICTED_ROWS:,} rows: {group}", speed_table(predicting)]
    return "\n\n".join(parts)


def main() -> None:
    arguments = parse_arguments()
    packages = ["scikit-learn", *(["scikit-learn-intelex"] if "onedal" in arguments.peers else [])]
    print(setting(*packages), flush=True)
    if arguments.device != "cpu":
        print(f"svmd's device is {arguments.device}.")
    for group in GROUPS:
        results = {
            problem.name: run(problem, arguments) for problem in arguments.problems if problem.group == group
        }
        if results:
            print(f"\n{report(group, results)}", flush=True)


if __name__ == "__main__":
    main()
