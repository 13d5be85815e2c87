"""Measure one contender on one problem, undisturbed by the others."""

import multiprocessing
import os
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import ParamSpec, TypeVar

import numpy as np

from benchmarks.contenders import Contender
from benchmarks.problems import Problem, Split
from benchmarks.processes import HANDICAPS

PREDICTED_ROWS = 5_000
WARM_UP_ROWS = 1_000
REPEAT_BUDGET_SECONDS = 15.0

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Measurement:
    fit_seconds: float
    predict_seconds: float | None
    accuracy: float
    converged: bool | None


def in_fresh_process(
    function: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result:
    """Call `function` where no other library's idle threads spin and no freed memory is lying about."""
    for variable in HANDICAPS:
        os.environ.pop(variable, None)
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *args, **kwargs).result()


def warm_up(contender: Contender, problem: Problem, split: Split) -> None:
    """Pay for imports and thread pools before the clock starts."""
    # Evenly spaced rows, as some files are sorted by class.
    rows = np.linspace(0, len(split.y) - 1, WARM_UP_ROWS).astype(int)
    _, y = np.unique(split.y[rows], return_inverse=True)
    contender.fit(problem, split.X[rows], y).predict(split.X[rows])


def median_seconds(work: Callable[[], Result], repeats: int) -> tuple[float, Result]:
    """Time `work` up to `repeats` times, but start no more runs once the budget is spent."""
    seconds: list[float] = []
    while True:
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
        if len(seconds) >= repeats or sum(seconds) > REPEAT_BUDGET_SECONDS:
            return statistics.median(seconds), result


def measure(contender: Contender, problem: Problem, data: Path, repeats: int) -> Measurement:
    split = problem.load(data)
    warm_up(contender, problem, split)
    fit_seconds, fitted = median_seconds(lambda: contender.fit(problem, split.X, split.y), repeats)
    accuracy = float(np.mean(fitted.predict(split.X_test) == split.y_test))
    predict_seconds = None
    if problem.group == "large":
        rows = split.X_test[np.arange(PREDICTED_ROWS) % len(split.y_test)]
        predict_seconds, _ = median_seconds(lambda: fitted.predict(rows), repeats)
    return Measurement(fit_seconds, predict_seconds, accuracy, fitted.converged)
