"""Our AdaBoost against scikit-learn's, on the same rows and rounds: python -m benchmarks.boosting"""

import argparse
from pathlib import Path

import numpy as np
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeClassifier

from benchmarks.measuring import median_seconds
from benchmarks.problems import DEFAULT_DATA, NAMED, Split
from svmd.solver.boosting.fit import fit_boosting
from svmd.solver.boosting.model import BoostPredictor
from svmd.solver.boosting.options import BoostOptions


def ours(split: Split, options: BoostOptions, repeats: int) -> tuple[float, float]:
    seconds, fit = median_seconds(lambda: fit_boosting(split.X, split.y, options), repeats)
    return seconds, float(np.mean(BoostPredictor(fit.model).predict(split.X_test).winners == split.y_test))


def theirs(split: Split, options: BoostOptions, repeats: int) -> tuple[float, float]:
    tree = DecisionTreeClassifier(max_depth=options.depth)
    model = AdaBoostClassifier(tree, n_estimators=options.rounds, random_state=0)
    X = split.X.astype(np.float32)  # what its trees work in, so that no round converts the rows
    seconds, _ = median_seconds(lambda: model.fit(X, split.y), repeats)
    return seconds, float(model.score(split.X_test, split.y_test))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["a9a", "magic"], help=f"of {', '.join(NAMED)}")
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA)
    parser.add_argument("--rounds", type=int, default=BoostOptions.rounds)
    parser.add_argument("--depths", type=int, nargs="+", default=[1, 3])
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()

    print("| data | depth | svmd | scikit-learn | speed-up | accuracy | scikit-learn's | confidence-rated |")
    print("|---" * 8 + "|")
    for name in arguments.names:
        split = NAMED[name].load(arguments.data)
        for depth in arguments.depths:
            options = BoostOptions(arguments.rounds, depth)
            seconds, accuracy = ours(split, options, arguments.repeats)
            their_seconds, their_accuracy = theirs(split, options, arguments.repeats)
            _, rated = ours(split, BoostOptions(arguments.rounds, depth, confidence_rated=True), 1)
            print(
                f"| {name} | {depth} | {seconds:.2f} s | {their_seconds:.2f} s "
                f"| {their_seconds / seconds:.1f}× | {accuracy:.2%} | {their_accuracy:.2%} | {rated:.2%} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
