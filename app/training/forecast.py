"""Estimates how long an exact kernel fit will take, from fits of two small samples of its rows."""

import math
import time
from dataclasses import dataclass, replace

import numpy as np

from svmd.app.errors import Notice
from svmd.app.jobs.schemas import Forecast
from svmd.app.learning.options import override
from svmd.app.learning.tasks.registry import unused_options
from svmd.app.training.input import TrainingInput
from svmd.solver.control import Control
from svmd.solver.errors import SolverError
from svmd.solver.matrices import Matrix

MIN_ROWS = 20_000
LONG_SECONDS = 10.0
PILOT_SHARE, MAX_PILOT_ROWS, PILOT_SECONDS = 0.05, 8000, 2.0
PASSES = 2.5  # a large fit costs about this many predictions of its own rows
LANDMARKS = 1000


@dataclass(frozen=True)
class _Pilot:
    rows: int
    n_support: int
    fit_seconds: float
    seconds_per_value: float  # of the kernel, when predicting


def forecast(data: TrainingInput, X: Matrix, control: Control) -> Forecast | None:
    """None for a fit that is small, or whose time does not grow as the square of its rows."""
    options, rows = data.options, int(np.count_nonzero(data.weights))
    exact = data.learner.used_options(options).get("kernel", "linear") != "linear"
    if not exact or options.get("landmarks") or rows < MIN_ROWS or options["time_limit"] < LONG_SECONDS:
        return None
    size = min(round(PILOT_SHARE * rows), MAX_PILOT_ROWS)
    control = replace(control, time_limit=PILOT_SECONDS, on_progress=None)
    try:
        small, large = (_fit_pilot(data, X, count, control) for count in (size // 2, size))
    except SolverError:  # a sample may lack what all the rows have, such as a second class
        return None
    folds = options["folds"] or (5 if data.task.needs_folds(options) else 0)
    seconds = _extrapolate(small, large, rows)
    if folds:
        seconds += folds * _extrapolate(small, large, rows * (1 - 1 / folds))
    return Forecast(seconds, [_advise(data, rows, seconds, folds)] if seconds >= LONG_SECONDS else [])


def _fit_pilot(data: TrainingInput, X: Matrix, count: int, control: Control) -> _Pilot:
    rows = np.random.default_rng(0).choice(np.flatnonzero(data.weights), count, replace=False)
    sample, y = X[rows], data.examples.y[rows]
    if data.examples.classes:
        y = np.unique(y, return_inverse=True)[1]
    started = time.perf_counter()
    fitted = data.learner.fit(sample, y, data.weights[rows], data.options, control)
    fit_ended, n_support = time.perf_counter(), max(fitted.n_support, 1)
    data.learner.hold_out(fitted, sample)
    return _Pilot(
        count, n_support, fit_ended - started, (time.perf_counter() - fit_ended) / count / n_support
    )


def _extrapolate(small: _Pilot, large: _Pilot, rows: float) -> float:
    """SMO's steps grow with the support vectors, and kernel products with the rows times those."""
    growth = math.log(large.n_support / small.n_support) / math.log(large.rows / small.rows)
    n_support = large.n_support * math.pow(rows / large.rows, min(max(growth, 0.5), 1.0))
    steps = large.fit_seconds * n_support / large.n_support
    return steps + PASSES * rows * n_support * min(small.seconds_per_value, large.seconds_per_value)


def _advise(data: TrainingInput, rows: int, seconds: float, folds: int) -> Notice:
    options = data.options
    work = f"An exact fit of {rows:,} rows" + (f", with {folds} folds," if folds else "")
    message = f"{work} should take about {_duration(seconds)}"
    if options["tune"]:
        message += ", and tuning several times as long"
    message += (
        ". That is over time_limit, which may cut it short." if seconds > options["time_limit"] else "."
    )
    if "landmarks" in unused_options(override(options, {"landmarks": LANDMARKS})):
        message += " Half the rows would take about a quarter of the time."
    else:
        message += (
            f" With landmarks={LANDMARKS} the time grows only in step with the rows, and the model "
            "predicts faster, at some cost in accuracy."
        )
    return Notice(code="long_fit", message=message)


def _duration(seconds: float) -> str:
    unit, length = next(
        pair for pair in (("hours", 3600), ("minutes", 60), ("seconds", 1)) if seconds >= 2 * pair[1]
    )
    return f"{float(f'{seconds / length:.2g}'):,.0f} {unit}"
