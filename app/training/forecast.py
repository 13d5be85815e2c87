"""Estimates how long an exact kernel fit will take, from fits of two small samples of its rows."""

import math
import time
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from svmd.app.errors import Notice
from svmd.app.jobs.schemas import Forecast
from svmd.app.learning.algorithms.interface import FittedModel
from svmd.app.learning.options import override
from svmd.app.learning.tasks.registry import unused_options
from svmd.app.training.input import TrainingInput
from svmd.solver.control import Control
from svmd.solver.errors import SolverError
from svmd.solver.matrices import Indices, Matrix
from svmd.solver.probability.calibration import FOLDS

MIN_ROWS = 20_000
LONG_SECONDS = 10.0
PILOT_SHARE, MAX_PILOT_ROWS, PILOT_SECONDS = 0.05, 8000, 2.0
TIMED_VALUES = 20_000_000  # enough kernel values to hide the fixed cost of a prediction
LANDMARKS = 1000


@dataclass(frozen=True)
class _Pilot:
    rows: int
    fitted: FittedModel
    seconds: float

    @property
    def n_support(self) -> int:
        return self.fitted.n_support or 1


def forecast(data: TrainingInput, X: Matrix, control: Control) -> Forecast | None:
    """None for a small fit, or one whose time is linear in its rows."""
    options, rows = data.options, int(np.count_nonzero(data.weights))
    exact = data.learner.used_options(options).get("kernel", "linear") != "linear"
    if not exact or options.get("landmarks") or rows < MIN_ROWS or options["time_limit"] < LONG_SECONDS:
        return None
    size = min(round(PILOT_SHARE * rows), MAX_PILOT_ROWS)
    control = replace(control, time_limit=PILOT_SECONDS, on_progress=None)
    try:
        small, large = (_fit_pilot(data, X, sample, control) for sample in _samples(data, size))
        fit_seconds = partial(_extrapolate, small, large, _seconds_per_value(data, X, large, control))
    except SolverError:  # options that suit all the rows, such as nu, may not suit a sample
        return None
    folds = options["folds"] or (FOLDS if data.task.needs_folds(options) else 0)
    seconds = fit_seconds(rows) + (folds * fit_seconds(rows - rows // folds) if folds else 0)
    return Forecast(seconds, [_advise(data, rows, seconds, folds)] if seconds >= LONG_SECONDS else [])


def _samples(data: TrainingInput, size: int) -> list[Indices]:
    """Of half this size, and of this size. They keep the classes' shares, which nu must suit."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(data.weights))
    rows = rows[np.argsort(data.examples.strata[rows], kind="stable")]
    return [np.sort(rows[np.linspace(0, len(rows) - 1, count, dtype=int)]) for count in (size // 2, size)]


def _fit_pilot(data: TrainingInput, X: Matrix, rows: Indices, control: Control) -> _Pilot:
    y = data.examples.y[rows]
    if data.examples.classes:
        y = np.unique(y, return_inverse=True)[1]
    started = time.perf_counter()
    fitted = data.learner.fit(X[rows], y, data.weights[rows], data.options, control)
    return _Pilot(len(rows), fitted, time.perf_counter() - started)


def _seconds_per_value(data: TrainingInput, X: Matrix, pilot: _Pilot, control: Control) -> float:
    rows = X[: min(TIMED_VALUES // pilot.n_support, 4 * pilot.rows)]
    started = time.perf_counter()
    data.learner.hold_out(pilot.fitted, rows, control.backend)
    return (time.perf_counter() - started) / int(rows.shape[0]) / pilot.n_support


def _extrapolate(small: _Pilot, large: _Pilot, seconds_per_value: float, rows: int) -> float:
    """SMO's steps grow with the support vectors. The kernel products cost about as much as predicting."""
    growth = math.log(large.n_support / small.n_support) / math.log(large.rows / small.rows)
    n_support = large.n_support * math.pow(rows / large.rows, min(max(growth, 0.5), 1.0))
    return n_support * (large.seconds / large.n_support + rows * seconds_per_value)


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
