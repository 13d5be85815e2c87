"""Fits a boosted machine for each class pair. The machines share one time limit by their rows."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from svmd.solver.boosting.booster import RECORD, Booster, Round, constant_rounds
from svmd.solver.boosting.forest import Forest
from svmd.solver.boosting.model import BoostModel, BoostPredictor
from svmd.solver.boosting.options import BoostOptions
from svmd.solver.boosting.stopping import StoppingSplit, best_rounds, stopping_split
from svmd.solver.boosting.trees import join
from svmd.solver.checks import as_arrays, check_data
from svmd.solver.control import Control, Deadline
from svmd.solver.matrices import Floats, Indices, Mask, Matrix
from svmd.solver.one_vs_one import class_pairs, machines_by_class, rival_column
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
    split: StoppingSplit | None = None,
) -> BoostFit:
    """`y` numbers the classes from 0, and `weights` are the first round's. Raises a SolverError.

    Early stopping uses `split`, or else holds out random rows.
    """
    control = control or Control()
    deadline = Deadline(control.time_limit)
    X, y, weights = as_arrays(X, y, weights)
    check_data(X, y, weights, 1.0)
    y = y.astype(np.intp)
    members = [np.flatnonzero(y == own) for own in range(y.max() + 1)]
    options.check(len(members) * (len(members) - 1) // 2)

    pairs, margins = class_pairs(len(members)), np.empty((len(y), len(members) - 1))
    ensembles, histories, reasons, done = [], [], [], 0
    with own_threads(lambda: 1):  # BLAS sums in an order that depends on its number of threads
        for negative, positive in pairs:
            if done and deadline.passed:
                break
            rows = np.append(members[negative], members[positive])
            counted = rows[weights[rows] > 0]
            share = min(TIME_SLACK * len(rows) / (margins.size - done), 1)

            def progress(part: float, before: int = done, size: int = len(rows)) -> None:
                control.report((before + part * size) / margins.size)

            is_positive, given = y[counted] == positive, split and (split[0][counted], split[1][counted])
            stopping = stopping_split(is_positive, options.seed, given) if options.early_stopping else None
            rounds, reason = _boost(
                X[counted], is_positive, weights[counted], stopping, options, deadline, share, progress
            )
            ensembles.append(join([each.tree for each in rounds]))
            histories.append(np.array([each.record for each in rounds], RECORD))
            reasons.append(reason)
            f = Forest(ensembles[-1], np.array([len(rounds)])).values(X[rows])[:, 0]
            first = len(members[negative])
            margins[rows[:first], rival_column(negative, positive)] = -f[:first]
            margins[rows[first:], rival_column(positive, negative)] = f[first:]
            progress(1.0)
            done += len(rows)

    n_boosted, n_rounds = len(reasons), np.ones(len(pairs), np.intp)
    n_rounds[:n_boosted] = [len(history) for history in histories]
    if n_boosted < len(pairs):  # the machines that got no time are made all at once
        late = np.array(pairs[n_boosted:]).T
        totals, sizes = np.bincount(y, weights)[late], np.bincount(y[weights > 0])[late]
        leaves, history = constant_rounds(totals, sizes, options.learning_rate)
        ensembles.append(leaves)
        histories.append(history)
        reasons += ["time_limit"] * len(history)
        machines, signs = machines_by_class(len(members))
        constants = np.append(np.zeros(n_boosted), leaves.values)[machines] * signs
        np.copyto(margins, constants[y], where=(machines >= n_boosted)[y])
        control.report(1.0)

    model = BoostModel(len(members), X.shape[1], n_rounds, join(ensembles))
    winners, uncertain = y.copy(), np.flatnonzero((margins <= 0).any(axis=1))
    winners[uncertain] = BoostPredictor(model).predict(X[uncertain]).winners
    return BoostFit(model, np.concatenate(histories), reasons, margins, winners)


def _boost(
    X: Matrix,
    positive: Mask,
    weights: Floats,
    stopping: StoppingSplit | None,
    options: BoostOptions,
    overall: Deadline,
    share: float,
    progress: Callable[[float], None],
) -> tuple[list[Round], str]:
    """One machine's rounds (at least one), and its stop reason. It has `share` of the time left.

    Its first round may take longer than that, since a machine with no round is of no use.
    """
    seconds = share * overall.remaining
    deadline, wanted, start, reason = Deadline(seconds), options.rounds, 0.0, "rounds"
    if stopping:
        search_deadline, start = Deadline(seconds / 2), 0.5

        def keep_going(done: int) -> bool:
            progress(start * done / options.rounds)
            return not search_deadline.passed

        wanted = best_rounds(X, positive, weights, stopping, options, overall.remaining / 2, keep_going)
        if wanted < options.rounds:
            reason = "time_limit" if search_deadline.passed else "early_stopping"

    booster, rounds = Booster(X, positive, weights, options, overall.remaining), []
    for found in islice(booster, wanted):
        rounds.append(found)
        progress(start + (1 - start) * len(rounds) / wanted)
        if deadline.passed and len(rounds) < wanted:
            reason = "time_limit"
            break
    return rounds, "time_limit" if booster.cut_short else booster.stop_reason or reason
