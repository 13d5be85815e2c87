"""Poses the machines of a fit on landmarks, and gathers them into an ordinary kernel model."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from svmd.solver.certificate import Certificate
from svmd.solver.control import Control
from svmd.solver.errors import InvalidProblemError
from svmd.solver.kernels.functions import Linear
from svmd.solver.kernels.points import centre_of
from svmd.solver.landmarks.certify import Solution
from svmd.solver.landmarks.fit import Posed, Problem, solve_machines
from svmd.solver.landmarks.loss import SQUARED_RIDGE, Loss
from svmd.solver.matrices import Floats, Indices, Mask, Matrix
from svmd.solver.model import ExpansionFit, ExpansionModel, SvmFit, SvmModel
from svmd.solver.one_vs_one import class_pairs, rival_column
from svmd.solver.options import SvmOptions
from svmd.solver.svm.predict import training_winners


def uses_landmarks(options: SvmOptions, weights: Floats) -> bool:
    """Whether the fit is restricted. It is exact if every row would be a landmark.

    A linear fit is always exact, since it already takes time in proportion to the rows.
    """
    restricts = options.landmarks is not None and options.landmarks < np.count_nonzero(weights)
    return bool(restricts) and not isinstance(options.kernel, Linear)


def fit_pairs(X: Matrix, y: Indices, options: SvmOptions, weights: Floats, control: Control) -> SvmFit:
    """One against one. A machine has the landmarks of its two classes, as it would their support vectors."""
    n_classes = int(y.max()) + 1
    pairs = class_pairs(n_classes)
    if n_classes > max(options.landmarks or 0, 2):
        raise InvalidProblemError(f"Each class needs a landmark, so landmarks must be at least {n_classes}.")

    def pose(rows: Indices, landmarks: Indices) -> Iterator[Posed]:
        places = [np.flatnonzero(y[rows] == own) for own in range(n_classes)] if n_classes > 2 else []
        for a, b in pairs:
            own = rows[np.sort(np.concatenate([places[a], places[b]]))] if places else rows
            loss = _class_loss(y[own] == b, weights[own], options)
            yield Posed(own, loss, landmarks[(y[landmarks] == a) | (y[landmarks] == b)])

    row_alphas, margins = np.zeros((2, len(y), n_classes - 1))
    found = _Expansions()
    solutions = solve_machines(Problem(X, y, weights, options, len(pairs), pose), control)
    for (rows, solution), (a, b) in zip(solutions, pairs, strict=True):
        later = y[rows] == b
        cells = rows, np.where(later, rival_column(b, a), rival_column(a, b))
        row_alphas[cells], margins[cells] = np.abs(solution.beta), np.where(later, solution.f, -solution.f)
        found.add(solution)

    support = found.support_rows()
    alphas = np.zeros((len(support), n_classes - 1))
    for (landmarks, betas), (a, b) in zip(found.terms, pairs, strict=True):
        later = y[landmarks] == b
        columns = np.where(later, rival_column(b, a), rival_column(a, b))
        alphas[np.searchsorted(support, landmarks), columns] = np.where(later, betas, -betas)
    model = SvmModel(
        **found.fields(X, options), n_classes=n_classes, support_classes=y[support], alphas=alphas
    )
    winners = partial(training_winners, model, X, y, margins, control)
    return SvmFit(model, options, y, weights, margins, found.certificates, winners, row_alphas=row_alphas)


def fit_each_class(
    X: Matrix, y: Indices, options: SvmOptions, weights: Floats, control: Control
) -> ExpansionFit:
    """One against the rest. Every machine has all the landmarks."""
    n_classes = int(y.max()) + 1

    def pose(rows: Indices, landmarks: Indices) -> Iterator[Posed]:
        for own in range(n_classes):
            yield Posed(rows, _class_loss(y[rows] == own, weights[rows], options), landmarks)

    return _expansion(Problem(X, y, weights, options, n_classes, pose), control)


def fit_values(
    X: Matrix, targets: Floats, options: SvmOptions, weights: Floats, control: Control
) -> ExpansionFit:
    """ε-regression."""
    counted = targets[weights > 0]
    # If the tube can hold every row then it does so from the start, and w = 0 is proved at once.
    low, high = float(counted.min()), float(counted.max())
    middle = (low + high) / 2 if high - low <= 2 * options.epsilon else float(np.median(counted))
    unit = float((counted - middle).std()) or 1.0
    del counted

    def pose(rows: Indices, landmarks: Indices) -> Iterator[Posed]:
        loss = Loss(targets[rows] - middle, options.C * weights[rows], epsilon=options.epsilon, unit=unit)
        yield Posed(rows, loss, landmarks)

    fit = _expansion(Problem(X, np.zeros(len(targets), np.int8), weights, options, 1, pose, unit), control)
    model = replace(fit.model, intercepts=fit.model.intercepts + middle)
    return replace(fit, model=model, values=fit.values + middle)


def _class_loss(positive: Mask, weights: Floats, options: SvmOptions) -> Loss:
    signs = 2 * positive.astype(np.int8) - 1
    return Loss(signs, options.C * weights, signs, ridge=SQUARED_RIDGE if options.squared else 0.0)


def _expansion(problem: Problem, control: Control) -> ExpansionFit:
    row_betas, values = np.zeros((2, len(problem.weights), problem.n_machines))
    found = _Expansions()
    for machine, (rows, solution) in enumerate(solve_machines(problem, control)):
        row_betas[rows, machine], values[rows, machine] = solution.beta, solution.f
        found.add(solution)
    support = found.support_rows()
    betas = np.zeros((len(support), problem.n_machines))
    for machine, (landmarks, own) in enumerate(found.terms):
        betas[np.searchsorted(support, landmarks), machine] = own
    model = ExpansionModel(**found.fields(problem.X, problem.options), betas=betas)
    return ExpansionFit(model, problem.options, problem.weights, values, found.certificates, row_betas)


class _Expansions:
    """What the model keeps of each machine."""

    def __init__(self) -> None:
        self.terms: list[tuple[Indices, Floats]] = []
        self.certificates: list[Certificate] = []
        self._intercepts: list[float] = []

    def add(self, solution: Solution) -> None:
        self.terms.append((solution.landmarks, solution.coefficients))
        self.certificates.append(solution.certificate)
        self._intercepts.append(solution.intercept)

    def support_rows(self) -> Indices:
        return np.unique(np.concatenate([landmarks for landmarks, _ in self.terms]))

    def fields(self, X: Matrix, options: SvmOptions) -> dict[str, Any]:
        support = self.support_rows()
        return {
            "kernel": options.kernel,
            "centre": centre_of(X, options.kernel),
            "support_vectors": X[support],
            "support_rows": support,
            "intercepts": np.array(self._intercepts),
            "weight_norms": np.array([each.weight_norm for each in self.certificates], float),
            "linear_weights": None,
        }
