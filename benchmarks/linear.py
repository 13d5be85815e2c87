"""LinearSVC and LinearSVR beside LIBLINEAR, each with its defaults: python -m benchmarks.linear [NAME ...]"""

import argparse
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import sklearn.svm
from sklearn.exceptions import ConvergenceWarning

import svmd
from benchmarks.measuring import median_seconds
from benchmarks.problems import DEFAULT_DATA, NAMED, Split
from benchmarks.tables import CONVERGED_WORDS, markdown, setting

PROBLEMS = {
    "sector": NAMED["sector-ovr"],
    "sms": NAMED["sms-hinge"],
    "letter": NAMED["letter"],
    "a9a": NAMED["a9a"],
    "california": NAMED["california"],
    "cpusmall": NAMED["cpusmall"],
    "cpusmall-unscaled": replace(NAMED["cpusmall"], scaler=None),
}
FORMS = {
    "LinearSVC": [{"loss": "squared_hinge"}, {"loss": "hinge"}, {"penalty": "l1"}],
    "LinearSVR": [{"loss": "epsilon_insensitive"}, {"loss": "squared_epsilon_insensitive"}],
}


def objective(model: Any, split: Split) -> float:
    """The primal objective, summed over the machines. C and the intercept's scaling are 1."""
    if hasattr(model, "classes_"):
        values = model.decision_function(split.X).reshape(len(split.y), -1)
        slack = np.maximum(
            1 - np.where(split.y[:, None] == model.classes_[-values.shape[1] :], 1, -1) * values, 0
        )
    else:
        slack = np.abs(model.predict(split.X) - split.y)
    v = np.append(model.coef_, model.intercept_)
    penalty = np.abs(v).sum() if getattr(model, "penalty", "l2") == "l1" else v @ v / 2
    return float(penalty + (slack**2 if model.loss.startswith("squared") else slack).sum())


def compare(estimator: str, parameters: dict[str, str], split: Split, repeats: int) -> dict[str, str]:
    ours, theirs = (
        getattr(package, estimator)(**parameters, random_state=0) for package in (svmd, sklearn.svm)
    )
    our_time, their_time = (
        median_seconds(partial(model.fit, split.X, split.y), repeats)[0] for model in (ours, theirs)
    )
    return {
        "form": ", ".join(parameters.values()),
        "svmd, s": f"{our_time:.3g}",
        "LIBLINEAR, s": f"{their_time:.3g}",
        "LIBLINEAR ÷ svmd": f"{their_time / our_time:.2f}×",
        "svmd score": f"{ours.score(split.X_test, split.y_test):.2%}",
        "LIBLINEAR score": f"{theirs.score(split.X_test, split.y_test):.2%}",
        "svmd converged": CONVERGED_WORDS[ours.converged_],
        "LIBLINEAR's excess objective": f"{objective(theirs, split) / objective(ours, split) - 1:.1e}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.linear", description=__doc__)
    parser.add_argument("names", nargs="*", default=[*PROBLEMS], metavar="NAME", help=", ".join(PROBLEMS))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA, help="the folder of data sets")
    arguments = parser.parse_args()
    for name in arguments.names:
        if (
            message := PROBLEMS[name].missing_from(arguments.data)
            if name in PROBLEMS
            else f"there is no {name}"
        ):
            parser.error(message)
    warnings.simplefilter("ignore", ConvergenceWarning)

    print(setting("scikit-learn"), end="\n\n", flush=True)
    rows = []
    for name in arguments.names:
        split = PROBLEMS[name].load(arguments.data)
        estimator = "LinearSVR" if PROBLEMS[name].estimator == "SVR" else "LinearSVC"
        rows += [
            {"problem": name} | compare(estimator, form, split, arguments.repeats)
            for form in FORMS[estimator]
        ]
    print(markdown(rows))


if __name__ == "__main__":
    main()
