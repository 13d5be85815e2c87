"""The time of /compare with its defaults, beside that of another installed svmd.

    python -m benchmarks.comparison FOLDER --baseline PYTHON

The two servers take turns, after one small comparison each. Times are medians, and CPU time covers every
process of a server. Scores are means over the ten families and the runs, each of which has its own seed.
"""

import argparse
from pathlib import Path

import numpy as np
import psutil
from scipy.stats import spearmanr

from benchmarks.ranking import PAPER_ORDER, TARGETS, compare, table_row
from benchmarks.service import Service, live_service

SMALL_FILES = ["iris.data", "Heart.csv", "penguins.csv", "vehicle.scale", "titanic_train.csv"]
WARM_UP = {"X": [[at] for at in range(8)], "y": [0] * 4 + [1] * 4, "folds": 2, "families": ["naive_bayes"]}


def cpu_seconds(service: Service) -> float:
    """A process that has ended counts in its parent's times."""
    root = psutil.Process(service.pid)
    times = [process.cpu_times() for process in (root, *root.children(recursive=True))]
    return float(sum(each.user + each.system + each.children_user + each.children_system for each in times))


def measure(service: Service, path: Path, seed: int) -> list[float]:
    """Seconds, CPU seconds, then each family's accuracy, then each family's log loss."""
    before = cpu_seconds(service)
    comparison = compare(service, path, seed)
    scores = {family["name"]: family["scores"] for family in comparison["families"]}
    by_family = [scores[name][metric] for metric in ("accuracy", "log_loss") for name in PAPER_ORDER]
    return [comparison["seconds"], cpu_seconds(service) - before, *by_family]


def summary(name: str, runs: np.ndarray) -> str:
    """`runs` has a row for each seed, with what `measure` gave for this svmd and then for the baseline."""
    seconds, cpu = np.median(runs[..., :2], axis=0).T
    accuracies, losses = np.split(runs[..., 2:].mean(axis=0), 2, axis=1)
    return table_row(
        name,
        *(f"{ours:.1f} / {theirs:.1f} ({theirs / ours:.1f}×)" for ours, theirs in (seconds, cpu)),
        *(f"{ours.mean():.4f} / {theirs.mean():.4f}" for ours, theirs in (accuracies, losses)),
        *(f"{spearmanr(*scores).statistic:.2f}" for scores in (accuracies, losses)),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="holds the files")
    parser.add_argument("--baseline", type=Path, required=True, help="the Python of the other svmd")
    parser.add_argument("--files", nargs="+", choices=TARGETS, default=SMALL_FILES, metavar="NAME")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    print("Each pair is this svmd / the baseline. Agreement is the rank correlation of their families.\n")
    print(
        table_row("file", "seconds", "CPU seconds", "accuracy", "log loss", "agreement: accuracy", "log loss")
    )
    print("|---" * 7 + "|")
    with live_service() as ours, live_service(python=arguments.baseline.absolute()) as theirs:
        for service in (ours, theirs):
            service.post("/compare?wait=3600", json=WARM_UP)
        for name in arguments.files:
            runs = [
                [measure(service, arguments.folder / name, seed) for service in (ours, theirs)]
                for seed in range(arguments.runs)
            ]
            print(summary(name, np.array(runs)), flush=True)


if __name__ == "__main__":
    main()
