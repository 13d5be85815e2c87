"""The warnings possible_groups and possible_time_order.

A cheap test of which rows are alike (`groups.py`, `times.py`) finds suspects. A trial (`trial.py`) then fits
small models, to confirm that the score drops when the folds respect one.
"""

import logging
from contextlib import suppress

import numpy as np

from svmd.app.data.features.interface import Preparation
from svmd.app.errors import Notice
from svmd.app.learning.validation.folds import scheme
from svmd.app.training.dependence.groups import find_groups
from svmd.app.training.dependence.suspect import Rows, Suspect
from svmd.app.training.dependence.times import find_times
from svmd.app.training.dependence.trial import FORMATS, find_drop
from svmd.app.training.input import TrainingInput
from svmd.solver.control import Budget, OutOfTimeError
from svmd.solver.errors import SolverError
from svmd.solver.matrices import Matrix

logger = logging.getLogger(__name__)

SHUFFLED = ("stratified", "shuffled")
MIN_ROWS = 40
# The work is counted in rows and not in seconds, so that the same request gets the same warning. Training
# with k folds fits each row k times. A trial fits each row of its sample 1.5 times, in smaller problems.
SAMPLED_PER_FOLD = 0.2  # of the rows, over all trials
MIN_SAMPLE, MAX_SAMPLE = 400, 3000
MAX_TRIALS = 3


def dependence_warnings(
    data: TrainingInput, preparation: Preparation, X: Matrix, budget: Budget
) -> list[Notice]:
    """For a training that reports cross-validated scores. It gives at most one warning, and never fails."""
    rows = Rows(data.examples, preparation, X, data.options["seed"] % (1 << 32))
    is_judged = any(metric in FORMATS for metric in data.task.metrics)
    if not is_judged or scheme(data.examples) not in SHUFFLED or len(rows.counted) < MIN_ROWS:
        return []
    try:
        with np.errstate(all="ignore"):  # huge values give NaN, which passes no test
            return _check(data, rows, budget)
    except OutOfTimeError:
        message = (
            "The time limit left no room to check for groups or a time order, which would make these "
            "scores too good. Raise time_limit."
        )
        return [Notice(code="dependence_unchecked", message=message)]
    except Exception:  # a fault in this check must not lose the fitted model
        logger.exception("The check for dependent rows failed")
        return []


def _check(data: TrainingInput, rows: Rows, budget: Budget) -> list[Notice]:
    budget.check()
    allowed = SAMPLED_PER_FOLD * (data.options["folds"] or 0) * len(rows.counted)
    allowed = max(allowed * (MAX_TRIALS if data.options["tune"] else 1), MIN_SAMPLE)
    size = min(round(allowed), len(rows.counted), MAX_SAMPLE)
    for suspect in _suspects(rows)[: min(round(allowed) // size, MAX_TRIALS)]:
        with suppress(SolverError):  # options such as nu may not suit a part of the rows
            if drop := find_drop(data, rows, suspect, size, budget):
                return [suspect.warning(rows, drop.describe())]
    return []


def _suspects(rows: Rows) -> list[Suspect]:
    """The likeliest first. Rows sorted by group look like a series, and a series' months look like groups."""
    groups, times = find_groups(rows), list(find_times(rows))
    if groups and times and times[0].likeness_across(rows, groups[0].codes) < groups[0].likeness:
        return [groups[0], times[0], *groups[1:], *times[1:]]
    return [*times[:1], *groups[:1], *times[1:], *groups[1:]]
