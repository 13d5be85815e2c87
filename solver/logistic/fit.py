"""L2-regularised logistic regression, with one certified machine for each pair of classes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from svmd.solver.certificate import Certificate
from svmd.solver.checks import as_arrays, check_data, check_options
from svmd.solver.control import Control, Deadline
from svmd.solver.errors import KernelOverflowError
from svmd.solver.kernels.functions import Linear
from svmd.solver.logistic.newton import LogisticNewton, Solved, Stack
from svmd.solver.matrices import Floats, Indices, Matrix, entries_per_row, stored_values
from svmd.solver.model import SvmModel
from svmd.solver.newton_system import ALWAYS_FACTORED
from svmd.solver.options import SvmOptions
from svmd.solver.qp.driver import drive
from svmd.solver.svm.methods import weights_are_explicit
from svmd.solver.svm.predict import training_winners
from svmd.solver.threads import own_threads

LINEAR = Linear()
STACK_ENTRIES = 1 << 18  # small machines are solved together, as one array of about this size
STACKS_PER_BATCH = 16  # limits memory: a stack holds its machines' w until its batch ends
MAX_SQUARE = 1e140  # limits feature² × summed costs, since the dual objective squares that again


@dataclass(frozen=True)
class LogisticFit:
    """w = Σyαx, so `model` has a linear SVM's form. It stores w, or the rows and α if w is far larger."""

    model: SvmModel
    y: Indices
    margins: Floats  # (rows, classes − 1): y·f(x) against each other class, in class order
    certificates: list[Certificate]
    winners: Indices


def fit_logistic(
    X: Matrix,
    y: Indices,
    C: float = 1.0,
    tol: float = 1e-3,
    weights: Floats | None = None,
    control: Control | None = None,
) -> LogisticFit:
    """`y` numbers the classes from 0, and `weights` multiply C row by row. Raises a SolverError."""
    control = control or Control()
    deadline = Deadline(control.time_limit)
    X, y, weights = as_arrays(X, y, weights)
    check_options(SvmOptions(LINEAR, C, tol))
    check_data(X, y, weights, C)
    largest = max(stored_values(X).max(initial=0), -stored_values(X).min(initial=0))
    if largest > math.sqrt(MAX_SQUARE / max(C * weights.sum(), 1)):
        raise KernelOverflowError("The features are so large that the fit overflows. Scale them, or lower C.")

    machines = _Machines(X, y.astype(np.intp), C * weights)
    groups, done = machines.groups(deadline), 0

    def report(before: int, size: int, share: float) -> None:
        control.report((before + size * share) / machines.count)

    with own_threads(control.threads) as threads, np.errstate(over="ignore", invalid="ignore"):
        while batch := list(islice(groups, STACKS_PER_BATCH)):
            stacks, size = [machines.stack(group) for group in batch], sum(map(len, batch))
            methods = [
                LogisticNewton(X, stack, tol, machines.as_rows, threads, deadline, first=not done + at)
                for at, stack in enumerate(stacks)
            ]
            for result in zip(
                batch, stacks, drive(methods, threads, partial(report, done, size)), strict=True
            ):
                machines.record(*result)
            done += size
    model = machines.model()
    winners = training_winners(model, X, machines.y, machines.margins, control)
    return LogisticFit(model, machines.y, machines.margins, machines.certificates(), winners)


class _Machines:
    """Groups the machines into stacks, and gathers their results. A group is an array of machine numbers."""

    def __init__(self, X: Matrix, y: Indices, costs: Floats) -> None:
        self._X, self.y, self._costs = X, y, costs
        self._sizes, self._by_class = np.bincount(y), np.argsort(y, kind="stable")
        self._starts = np.cumsum(self._sizes) - self._sizes
        self._negative, self._positive = np.triu_indices(len(self._sizes), 1)
        self.count = count = len(self._negative)
        self.as_rows = not weights_are_explicit(X, count)
        self._weights = None if self.as_rows else np.zeros((count, X.shape[1]))
        self._alphas, self.margins = np.zeros((2, len(y), len(self._sizes) - 1))
        self._intercepts = np.zeros(count)
        self._certificates: dict[int, Certificate] = {}

    def groups(self, deadline: Deadline) -> Iterator[Indices]:
        """Machines of similar size go together, since each is padded to the largest."""
        heights = self._sizes[self._negative] + self._sizes[self._positive]
        order = np.argsort(-heights, kind="stable")
        hessian_rows = min(self._X.shape[1], ALWAYS_FACTORED)
        while len(order):
            entries = heights[order[0]]
            # After the deadline a stack fits only intercepts, so it can hold many more machines.
            if len(order) == self.count or not deadline.passed:
                entries = (entries + hessian_rows) * (entries_per_row(self._X) + 1)
            group, order = np.split(order, [max(int(STACK_ENTRIES / entries), 1)])
            yield group

    def stack(self, group: Indices) -> Stack:
        negative, positive = self._negative[group, None], self._positive[group, None]
        first, heights = self._sizes[negative], self._sizes[negative] + self._sizes[positive]
        places = np.arange(heights.max())
        y = np.where(places < first, -1.0, 1.0) * (places < heights)
        # Padding repeats a machine's first row, and so brings in no feature of its own.
        at = np.where(
            y > 0, self._starts[positive] + places - first, self._starts[negative] + places * (y < 0)
        )
        rows = self._by_class[at]
        return Stack(rows, y, self._costs[rows] * np.abs(y))

    def record(self, group: Indices, stack: Stack, solved: Solved) -> None:
        rows, y, _ = stack
        columns = np.where(y > 0, self._negative[group, None], self._positive[group, None] - 1)
        real = y != 0
        cells = rows[real], columns[real]
        self._alphas[cells], self.margins[cells] = solved.alphas[real], solved.margins[real]
        self._intercepts[group] = solved.intercepts
        self._certificates.update(zip(group.tolist(), solved.certificates, strict=True))
        if self._weights is None:
            return
        if not solved.features:
            self._weights[group] = solved.weights
        for machine, features, w in zip(group, solved.features, solved.weights, strict=False):
            self._weights[machine, features] = w[: len(features)]

    def certificates(self) -> list[Certificate]:
        return [self._certificates[machine] for machine in range(self.count)]

    def model(self) -> SvmModel:
        rows = np.flatnonzero(self._alphas.any(axis=1) & self.as_rows)
        return SvmModel(
            kernel=LINEAR,
            n_classes=len(self._sizes),
            centre=np.zeros(self._X.shape[1]),
            support_vectors=self._X[rows],
            support_rows=rows,
            support_classes=self.y[rows],
            alphas=self._alphas[rows],
            intercepts=self._intercepts,
            weight_norms=np.array([certificate.weight_norm for certificate in self.certificates()], float),
            linear_weights=self._weights,
        )
