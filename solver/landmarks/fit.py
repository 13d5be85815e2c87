"""Chooses a fit's landmarks, and solves its machines on them in turn.

A landmark does most where the loss is, so a quick pilot fit finds the rows that would be support vectors, and
the landmarks are drawn mostly from those. More are drawn than are needed, and those nearest the span of the
others are dropped: they add least, and would call for float64.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from svmd.solver.control import Control, Deadline
from svmd.solver.errors import InvalidProblemError
from svmd.solver.kernels.points import Points, centre_of
from svmd.solver.landmarks.certify import Solution
from svmd.solver.landmarks.design import Basis, TrainingRows, pivoted
from svmd.solver.landmarks.loss import Loss
from svmd.solver.landmarks.machine import LandmarkMachine
from svmd.solver.landmarks.sampling import (
    by_turns,
    class_importance,
    draw_landmarks,
    leading,
    weighted_sample,
)
from svmd.solver.matrices import Floats, Indices, Matrix, sample
from svmd.solver.options import SvmOptions
from svmd.solver.qp.driver import drive
from svmd.solver.svm.duplicates import first_copies
from svmd.solver.threads import own_threads

PILOT_ROWS = 10  # for each landmark
PILOT_DIVISOR = 4  # the pilot has one landmark for this many of the fit's
LEAST_NEED = 0.05  # against a mean of 1, so that any row can be drawn
SPARE_SHARE, MAX_SPARE = 0.5, 1500  # landmarks that are drawn beyond those needed
MAX_LANDMARKS = 10_000  # a fit holds a few square matrices of this side
MIN_PILOT_ROWS, PILOT_CLASS_LANDMARKS = 4000, 20
PILOT_TOL, PILOT_PROGRESS = 0.1, 0.1
FLOAT32_RANGE = 1e15  # costs and targets beyond this, or below its inverse, need float64


class Posed(NamedTuple):
    rows: Indices
    loss: Loss
    landmarks: Indices


@dataclass(frozen=True)
class Problem:
    """`pose` gives the machines of some of the rows, on some landmarks."""

    X: Matrix
    classes: Indices  # all 0 in regression
    weights: Floats
    options: SvmOptions
    n_machines: int
    pose: Callable[[Indices, Indices], Iterator[Posed]]
    unit: float = 1.0  # of the targets


def solve_machines(problem: Problem, control: Control) -> Iterator[tuple[Indices, Solution]]:
    """Each machine's rows and solution. One that starts after the deadline gets a single step."""
    X, options, deadline = problem.X, problem.options, Deadline(control.time_limit)
    if (options.landmarks or 0) > MAX_LANDMARKS:
        raise InvalidProblemError(
            f"landmarks can be at most {MAX_LANDMARKS:,}. For an exact fit, leave it out."
        )
    with own_threads(control.threads) as threads:
        points = Points(sample(X), options.kernel, centre_of(X, options.kernel), threads)
        data = TrainingRows(X, control.backend(points, threads), threads)
        for size in (options.C * problem.weights.max(), problem.unit):
            data.fits_float32 &= bool(1 / FLOAT32_RANGE < size < FLOAT32_RANGE)
        landmarks = _choose(problem, data, deadline, lambda share: control.report(PILOT_PROGRESS * share))

        def report(share: float) -> None:
            control.report(PILOT_PROGRESS + (1 - PILOT_PROGRESS) * share)

        yield from _solve(problem, data, problem.pose(data.order, landmarks), deadline, report)


def _solve(
    problem: Problem,
    data: TrainingRows,
    machines: Iterator[Posed],
    deadline: Deadline,
    report: Callable[[float], None],
) -> Iterator[tuple[Indices, Solution]]:
    def report_machine(number: int, share: float) -> None:
        report((number + share) / problem.n_machines)

    basis, last = None, None
    for number, (rows, loss, landmarks) in enumerate(machines):
        if basis is None or landmarks is not last:
            basis, last = Basis(data, landmarks), landmarks
        machine = LandmarkMachine(basis, rows, loss, problem.options, deadline)
        yield rows, drive([machine], data.threads, partial(report_machine, number))[0]


def _choose(
    problem: Problem, data: TrainingRows, deadline: Deadline, report: Callable[[float], None]
) -> Indices:
    count, n_classes = problem.options.landmarks or 0, int(problem.classes.max()) + 1
    importance = class_importance(problem.classes, problem.weights)[data.order]
    places, chances = weighted_sample(importance, max(PILOT_ROWS * count, MIN_PILOT_ROWS, 50 * n_classes))
    rows, importance = data.order[places], importance[places] / chances
    classes = problem.classes[rows]
    # A row's first copy in its class stands for the others.
    _, firsts, copies = np.unique(first_copies(problem.X[rows]) * n_classes + classes, True, True)

    def draw(importance: Floats, count: int) -> Indices:
        totals = np.asarray(np.bincount(copies, importance), float)
        return rows[firsts[draw_landmarks(totals, classes[firsts], count)]]

    if deadline.passed or len(firsts) <= count:
        return draw(importance, count)
    pilot = replace(problem, options=replace(problem.options, tol=PILOT_TOL))
    landmarks = draw(importance, min(max(count // PILOT_DIVISOR, PILOT_CLASS_LANDMARKS * n_classes), count))
    sorter, needs = np.argsort(rows), np.zeros(len(rows))
    for own, solution in _solve(pilot, data, problem.pose(rows, landmarks), deadline, report):
        pulls = np.abs(solution.beta) / problem.weights[own]
        needs[sorter[np.searchsorted(rows, own, sorter=sorter)]] += pulls
    importance *= needs / (needs.mean() or 1) + LEAST_NEED
    drawn = draw(importance, count + min(int(SPARE_SHARE * count), MAX_SPARE))
    order, drawn_classes = pivoted(data, drawn).order, problem.classes[drawn]
    if n_classes > 2:  # two compact classes would lose the landmarks that their machine needs
        order = by_turns(order, drawn_classes)
    return drawn[leading(order, drawn_classes, count)]
