"""Chooses the methods that solve a linear machine, and goes on to the next when one falls short.

Wide or sparse rows go to the conjugate gradients, with one extra row whose ridge is the intercept's penalty.
Narrow rows go to the interior point for the hinge, and to a primal Newton method for the squared hinge.
"""

import math
from collections.abc import Callable, Generator
from dataclasses import replace
from functools import partial
from typing import TypeAlias, cast

import numpy as np

from svmd.solver.certificate import StopReason
from svmd.solver.kernels.backend import Gram
from svmd.solver.kernels.repeated import RepeatedGram
from svmd.solver.linear.interior_point import PenalisedInteriorPoint
from svmd.solver.linear.l1 import L1InteriorPoint
from svmd.solver.linear.newton import PrimalNewton
from svmd.solver.linear.problem import LinearProblem, better, joined
from svmd.solver.matrices import Floats, Indices, Precision
from svmd.solver.newton_system import MAX_FACTORED
from svmd.solver.qp.certify import Solution
from svmd.solver.qp.descent import Descent
from svmd.solver.qp.newton_cg import MAX_STEPS, newton_cg
from svmd.solver.qp.problem import Dual
from svmd.solver.svm.methods import EASY_COST, MAX_INTERIOR_FEATURES, NARROW_FEATURES, FitContext

Steps: TypeAlias = Generator[None, None, Solution]
Method: TypeAlias = Callable[[LinearProblem, Solution, float], Steps]  # takes a start and a limit of steps

TRIAL_STEPS, TRIAL_L1_STEPS = 60, 150  # a first try with Newton gets about the interior point's time
MAX_NEWTON_STEPS = 10_000


class LinearMachine:
    """`pose` is called when the machine starts, and only `keep_rows` keeps β and the margins when it ends.

    So the memory that a fit needs does not grow with its rows times its classes.
    """

    def __init__(self, context: FitContext, pose: Callable[[], LinearProblem], *, keep_rows: bool) -> None:
        self._context, self._pose, self._keep_rows = context, pose, keep_rows
        self._method: Descent | PrimalNewton | PenalisedInteriorPoint | L1InteriorPoint | None = None
        self._done = 0.0

    @property
    def progress(self) -> float:
        return max(self._done, self._method.progress if self._method else 0.0)

    def solve(self) -> Steps:
        context, problem = self._context, self._pose()
        best, steps = problem.origin(), 0
        for method in self._methods(problem):
            if steps >= context.options.max_iter or context.deadline.passed:
                break
            found = yield from method(problem, best, context.options.max_iter - steps)
            best, steps = better(found, best), steps + found.certificate.iterations
            self._done = self.progress
            if best.certificate.converged:
                break
        self._method = None
        if not steps:
            best = better(best, problem.intercept_only())
        reason: StopReason = "time_limit" if context.deadline.passed else "precision"
        best = best.stopped("max_iter" if steps >= context.options.max_iter else reason, steps)
        return best if self._keep_rows else replace(best, beta=np.empty(0), margins=np.empty(0))

    def _methods(self, problem: LinearProblem) -> list[Method]:
        X, dual = problem.data.X, problem.dual
        rows, features = X.shape
        narrow, newton = features <= NARROW_FEATURES, self._newton
        if problem.l1:
            trial: list[Method] = [] if narrow else [partial(newton, limit=TRIAL_L1_STEPS)]
            return [*trial, self._l1_interior_point, newton]
        methods: list[Method]
        if features > MAX_INTERIOR_FEATURES:
            methods = [newton]
        elif dual.options.squared or features > MAX_FACTORED:
            methods = [partial(newton, limit=TRIAL_STEPS), self._interior_point]
        else:
            methods = [self._interior_point, newton]
        # The active set is quickest when many rows can be free, as with text, but it need not converge.
        many_free = not narrow and (features > rows or not isinstance(X, np.ndarray))
        easy = dual.costs.mean() * np.mean(self._context.points.norms**2) <= EASY_COST
        return [self._newton_cg, *methods] if many_free and (easy or features > MAX_FACTORED) else methods

    def _newton(
        self, problem: LinearProblem, start: Solution, max_steps: float, limit: float = MAX_NEWTON_STEPS
    ) -> Steps:
        self._method = PrimalNewton(problem, self._context, start, min(max_steps, limit))
        return self._method.solve()

    def _l1_interior_point(self, problem: LinearProblem, start: Solution, max_steps: float) -> Steps:
        self._method = L1InteriorPoint(problem, self._context, start, max_steps)
        return self._method.solve()

    def _interior_point(self, problem: LinearProblem, _: Solution, max_steps: float) -> Steps:
        dual = replace(problem.dual, options=replace(problem.dual.options, max_iter=max_steps))
        self._method = PenalisedInteriorPoint(replace(problem, dual=dual), self._context)
        return self._method.solve()

    def _newton_cg(self, problem: LinearProblem, _: Solution, max_steps: float) -> Steps:
        context, backend, rows = self._context, self._context.backend, problem.rows
        n_rows = problem.data.X.shape[0]
        gram = backend if len(rows) == n_rows else RepeatedGram(backend, np.arange(n_rows))
        dual = _anchored(problem.dual, problem.data.constant)
        self._method = descent = Descent(
            cast("Gram", _AnchoredGram(gram)), backend.rounding, np.append(rows, 0), dual, context.deadline
        )
        steps = 0
        # The certificate rests on the gap, which is under tol long before the KKT violation is.
        for _step in newton_cg(
            descent,
            np.append(backend.diagonal(rows), 0),
            max_steps=int(min(max_steps, MAX_STEPS)),
            violation=math.sqrt(dual.options.tol) / 10,
        ):
            steps += 1
            yield None
        return problem.certify(descent.beta[:-1]).stopped("precision", steps)


def _anchored(dual: Dual, constant: float) -> Dual:
    """With one more row, the anchor, whose β is −Σβ of the others. That frees them from Σβ = 0.

    The anchor is a row of zeros, and its ridge adds −½(constant·Σβ)², which is the intercept's penalty.
    """
    box = 2 * float((dual.high - dual.low).sum())
    y, cost, low, high, ridge, linear = np.array([[1, 0, -box, box, constant**2, 0]], float).T
    unlimited = replace(dual, options=replace(dual.options, max_iter=math.inf))  # it would count CG steps
    return joined(unlimited, Dual(dual.options, y, cost, low, high, ridge, linear))


class _AnchoredGram:
    """The last row is the anchor. It is never at a bound, so it is never shrunk away."""

    def __init__(self, source: Gram) -> None:
        self._source = source

    def scores(self, rows: Indices, precision: Precision = np.float64) -> Callable[[Floats], Floats]:
        score = self._source.scores(rows[:-1], precision)
        return lambda beta: np.append(score(beta[:-1]), 0)
