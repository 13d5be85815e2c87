"""The time of `svmd train` on the wine table, from start to exit, beside a scikit-learn script's.

    python -m benchmarks.command_line

The commands take turns, after one run each that is not timed. Times are medians.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from sklearn.datasets import load_wine

SCRIPT = """
import joblib, pandas
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

X = pandas.read_csv("wine.csv")
y, model = X.pop("target"), make_pipeline(StandardScaler(), SVC())
joblib.dump(model.fit(X, y), "wine.joblib")
print(cross_val_score(model, X, y, cv=5).mean())
"""
SVMD = [sys.executable, "-m", "svmd"]
TRAIN = [*SVMD, "train", "wine.csv", "--target", "target", "-o", "wine.svmd"]
COMMANDS = {
    "svmd --help": [*SVMD, "--help"],
    "svmd train": TRAIN,
    "svmd train --folds 5": [*TRAIN, "--folds", "5"],
    "scikit-learn, 5 folds": [sys.executable, "-c", SCRIPT],
}


def seconds(command: list[str], folder: str) -> float:
    started = time.perf_counter()
    subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, default=5)
    runs = parser.parse_args().runs
    with TemporaryDirectory() as folder:
        load_wine(as_frame=True).frame.to_csv(Path(folder, "wine.csv"), index=False)
        rounds = [[seconds(command, folder) for command in COMMANDS.values()] for _ in range(runs + 1)]
    for name, times in zip(COMMANDS, zip(*rounds[1:], strict=True), strict=True):
        print(f"{name}: {median(times):.2f} s")


if __name__ == "__main__":
    main()
