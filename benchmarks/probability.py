"""Test log loss of svmd's probabilities against LIBSVM's: python -m benchmarks.probability [NAME ...]"""

import argparse
import time
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

from sklearn import svm
from sklearn.metrics import log_loss

from benchmarks.problems import DEFAULT_DATA, NAMED, Problem, Split
from svmd import SVC

NAMES = ["svmguide1", "spambase", "magic", "a9a", "ijcnn1", "w8a", "usps", "letter"]


def measure(kind: Any, problem: Problem, split: Split) -> tuple[float, float]:
    """The log loss, and the seconds of the fit."""
    model = kind(C=problem.C, kernel=problem.kernel, gamma=problem.gamma, probability=True, random_state=0)
    started = time.perf_counter()
    model.fit(split.X, split.y)
    seconds = time.perf_counter() - started
    return log_loss(split.y_test, model.predict_proba(split.X_test), labels=model.classes_), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=NAMES)
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA)
    parser.add_argument("--rows", type=int, default=15_000, help="the most training rows")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", ".*probability", FutureWarning)  # scikit-learn is retiring the option

    print("| data | rows | classes | svmd | LIBSVM | ratio | svmd fit, s | LIBSVM fit, s |")
    print("|---" * 8 + "|")
    for name in arguments.names:
        problem = replace(NAMED[name], rows=arguments.rows)
        split = problem.load(arguments.data)
        (ours, our_time), (theirs, their_time) = (measure(kind, problem, split) for kind in (SVC, svm.SVC))
        print(
            f"| {name} | {len(split.y):,} | {split.y.max() + 1} | {ours:.4f} | {theirs:.4f} "
            f"| {ours / theirs:.3f} | {our_time:.2f} | {their_time:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
