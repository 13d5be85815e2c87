"""Fits a boosted machine for each class pair. The machines share one time limit by their rows."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from svmd.solver.boosting.booster import RECORD, Booster, Round
from svmd.solver.boosting.forest import Forest
from svmd.solver.boosting.model import BoostModel, BoostPredictor
from svmd.solver.boosting.options import BoostOptions
from svmd.solver.boosting.stopping import best_rounds, can_hold_out
from svmd.solver.boosting.trees import join
from svmd.solver.checks import as_arrays, check_data
from svmd.solver.control import Control, Deadline
from svmd.solver.matrices import Floats, Indices, Mask, Matrix
from svmd.solver.one_vs_one import class_pairs, rival_column
from svmd.solver.threads import own_threads

TIME_SLACK = 1.5  # a machine may use this many times its share of the time left, since costs vary


@dataclass(frozen=True)
class BoostFit:
    model: BoostModel
    history: NDArray[np.void]  # a RECORD for each tree
    stop_reasons: list[str]  # rounds, early_stopping, perfect_tree, no_edge or time_limit
    margins: Floats  # (rows, classes − 1)
    winners: Indices


def fit_boosting(
    X: Matrix,
    y: Indices,
    options: BoostOptions,
    weights: Floats | None = None,
    control: Control | None = None,
) -> BoostFit:
    """`y` numbers the classes from 0, and `weights` are the first round's. Raises a SolverError."""
    control = control or Control()
    deadline = Deadline(control.time_limit)
    X, y, weights = as_arrays(X, y, weights)
    check_data(X, y, weights, 1.0)
    y = y.astype(np.intp)
    members = [np.flatnonzero(y == own) for own in range(y.max() + 1)]
    options.check(len(members) * (len(members) - 1) // 2)

    margins = np.empty((len(y), len(members) - 1))
    ensembles, histories, reasons, done = [], [], [], 0
    with own_threads(lambda: 1):  # BLAS sums in an order that depends on its number of threads
        for negative, positive in class_pairs(len(members)):
            rows = np.append(members[negative], members[positive])
            counted = rows[weights[rows] > 0]
            # After the deadline a machine gets no features, so it predicts its heavier class.
            timed_out = done > 0 and deadline.passed
            seen = np.empty((len(counted), 0)) if timed_out else X[counted]
            share = min(TIME_SLACK * len(rows) / (margins.size - done), 1)

            def progress(part: float, before: int = done, size: int = len(rows)) -> None:
                control.report((before + part * size) / margins.size)

            allowed = share * deadline.remaining
            rounds, reason = _boost(
                seen, y[counted] == positive, weights[counted], options, allowed, progress
            )
            ensembles.append(join([each.tree for each in rounds]))
            histories.append(np.array([each.record for each in rounds], RECORD))
            reasons.append("time_limit" if timed_out else reason)
            if timed_out:
                f = np.full(len(rows), ensembles[-1].values[0])
            else:
                f = Forest(ensembles[-1], np.array([len(rounds)])).values(X[rows])[:, 0]
            first = len(members[negative])
            margins[rows[:first], rival_column(negative, positive)] = -f[:first]
            margins[rows[first:], rival_column(positive, negative)] = f[first:]
            progress(1.0)
            done += len(rows)

    model = BoostModel(len(members), X.shape[1], np.array([len(each) for each in histories]), join(ensembles))
    winners, uncertain = y.copy(), np.flatnonzero((margins <= 0).any(axis=1))
    winners[uncertain] = BoostPredictor(model).predict(X[uncertain]).winners
    return BoostFit(model, np.concatenate(histories), reasons, margins, winners)


def _boost(
    X: Matrix,
    positive: Mask,
    weights: Floats,
    options: BoostOptions,
    seconds: float,
    progress: Callable[[float], None],
) -> tuple[list[Round], str]:
    """One machine's rounds (at least one), and its stop reason."""
    deadline, wanted, start, reason = Deadline(seconds), options.rounds, 0.0, "rounds"
    if options.early_stopping and can_hold_out(positive):
        search_deadline, start = Deadline(seconds / 2), 0.5

        def keep_going(done: int) -> bool:
            progress(start * done / options.rounds)
            return not search_deadline.passed

        wanted = best_rounds(X, positive, weights, options, keep_going)
        if wanted < options.rounds:
            reason = "time_limit" if search_deadline.passed else "early_stopping"

    booster, rounds = Booster(X, positive, weights, options), []
    for found in islice(booster, wanted):
        rounds.append(found)
        progress(start + (1 - start) * len(rounds) / wanted)
        if deadline.passed and len(rounds) < wanted:
            return rounds, booster.stop_reason or "time_limit"
    return rounds, booster.stop_reason or reason
