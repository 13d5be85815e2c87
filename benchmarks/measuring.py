"""Measure one contender on one problem, undisturbed by the others."""

import multiprocessing
import os
import pickle
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import ParamSpec, TypeVar

import numpy as np
from sklearn.metrics import r2_score

from benchmarks.contenders import Contender
from benchmarks.problems import Problem, Split
from benchmarks.processes import HANDICAPS

PREDICTED_ROWS = 5_000
SCORED_ROWS = 20_000
WARM_UP_ROWS = 1_000
MIN_SECONDS = 0.5
REPEAT_BUDGET_SECONDS = 15.0

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Measurement:
    fit_seconds: float
    predict_seconds: float | None
    score: float  # accuracy, R², or the share of rows that one class takes in
    converged: bool | None


def in_fresh_process(
    function: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result:
    """Call `function` where no other library's idle threads spin and no freed memory is lying about."""
    for variable in HANDICAPS:
        os.environ.pop(variable, None)
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *args, **kwargs).result()


def measure_apart(contender: Contender, *arguments: object) -> Measurement:
    """Calls `measure` in a fresh process of the contender's own Python."""
    # This checkout comes last on the path, so an installed svmd of another version is found first.
    code = (
        f"import pickle, sys; sys.path.append({str(Path(__file__).parents[1])!r}); "
        "from benchmarks.measuring import measure; "
        "pickle.dump(measure(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)"
    )
    command = [contender.python, "-I"] if contender.python else [Path(sys.executable)]
    env = {name: value for name, value in os.environ.items() if name not in HANDICAPS}
    job = pickle.dumps((contender, *arguments))
    done = subprocess.run(
        [*map(str, command), "-c", code], input=job, stdout=subprocess.PIPE, env=env, check=True
    )
    measurement: Measurement = pickle.loads(done.stdout)
    return measurement


def warm_up(contender: Contender, problem: Problem, split: Split) -> None:
    """Pay for imports and thread pools before the clock starts."""
    # Evenly spaced rows, as some files are sorted by class.
    rows = np.linspace(0, len(split.y) - 1, min(len(split.y), WARM_UP_ROWS)).astype(int)
    y = split.y[rows] if problem.estimator == "SVR" else np.unique(split.y[rows], return_inverse=True)[1]
    contender.fit(problem, split.X[rows], y).predict(split.X[rows])


def median_seconds(work: Callable[[], Result], repeats: int) -> tuple[float, Result]:
    """Time `work` `repeats` times, or more often if it is very quick, but not once the budget is spent."""
    seconds: list[float] = []
    while True:
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
        if (len(seconds) >= repeats and sum(seconds) > MIN_SECONDS) or sum(seconds) > REPEAT_BUDGET_SECONDS:
            return statistics.median(seconds), result


def measure(contender: Contender, problem: Problem, data: Path, repeats: int) -> Measurement:
    split = problem.load(data)
    warm_up(contender, problem, split)
    fit_seconds, fitted = median_seconds(lambda: contender.fit(problem, split.X, split.y), repeats)
    predicted, true = fitted.predict(split.X_test[:SCORED_ROWS]), split.y_test[:SCORED_ROWS]
    hits = predicted == (1 if problem.estimator == "OneClassSVM" else true)
    score = float(r2_score(true, predicted) if problem.estimator == "SVR" else hits.mean())
    predict_seconds = None
    if problem.group == "large":
        rows = split.X_test[np.arange(PREDICTED_ROWS) % len(split.y_test)]
        predict_seconds, _ = median_seconds(lambda: fitted.predict(rows), repeats)
    return Measurement(fit_seconds, predict_seconds, score, fitted.converged)
