"""A primal-dual active-set method (Hintermüller, Ito and Kunisch, 2002) with conjugate gradients.

Each step guesses which rows are free, puts the others on their bounds, and moves the free ones towards
their optimum. It needs only products K·v, so it suits problems with too many free rows for a block: linear
models of text, and the squared hinge with a large C. The steps may leave the box and need not converge, so
the result is a starting point, which SMO certifies, or finishes if need be.
"""

import math
from collections.abc import Callable, Generator
from functools import partial
from typing import TypeAlias

import numpy as np

from svmd.solver.matrices import Floats, Indices, Mask
from svmd.solver.qp.descent import Descent
from svmd.solver.qp.problem import feasible

Operator: TypeAlias = Callable[[Floats], Floats]
# For some places among the machine's rows, an approximate inverse of their block of K plus a diagonal.
Preconditioner: TypeAlias = Callable[[Indices, Floats], Operator]

MAX_STEPS = 300
MAX_STALLED_STEPS = 40  # without a new least residual
MAX_CG_STEPS = 60
CG_REDUCTION = 0.2
PRECONDITIONED_REDUCTION = 0.003  # setting up a preconditioner costs as much as several CG steps
TOL_SHARE = 0.45  # for each side of the violation
TRIAL_STEP = 0.7  # of a coordinate step: a row that it would take out of the box is put on that bound
FIRST_DAMPING, MIN_DAMPING, MAX_DAMPING = 0.5, 0.003, 4.0  # shares of the diagonal
FLOAT32_TOL, FLOAT32_COST = 1e-4, 10  # a finer tolerance or a larger C needs float64 products
SHRINK_SHARE = 0.65  # the active rows are chosen again when this share of them would do
SHRINK_BUFFER = 0.1  # of the violation: a row this near to violating stays
LOPSIDED = 5  # a class with under one row in this many is small
GROWTH, MIN_GROWTH = 0.5, 400  # how many rows may join at a step: a share of those that are in, or this many
MAX_RISE = 3  # a residual that grows by more than this factor raises the damping


def newton_cg(
    descent: Descent,
    diagonal: Floats,
    preconditioner: Preconditioner | None = None,
    *,
    max_steps: int = MAX_STEPS,
    violation: float | None = None,
) -> Generator[None, None, None]:
    """Improves `descent.beta`, to a `violation` that defaults to tol. Yields once a step.

    `diagonal` is that of K. A row with 0 inside its box is active from the start.
    """
    dual, state = descent.dual, _Iterate(descent, diagonal, preconditioner)
    state.tolerance = TOL_SHARE * (violation or dual.options.tol)
    # Levenberg-Marquardt damping. The squared hinge starts without, and needs little more than its ridge.
    damping, min_damping = FIRST_DAMPING, MIN_DAMPING
    if dual.options.squared:
        damping, min_damping = 0.0, min(MIN_DAMPING, (dual.ridge / state.all_curvatures).max())
    best, least, last, stalled = descent.beta, math.inf, math.inf, 0
    solved = False
    for step in range(max_steps + 1):
        with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
            state.examine()
            solved, stalled = state.violation < state.tolerance, stalled + 1
            # The start is inside the box, so its residual is not comparable with those that follow.
            if solved or state.residual < least or step == 1:
                best, least, stalled = state.whole_beta(), state.residual, 0
            failed = stalled > MAX_STALLED_STEPS or not state.residual < math.inf
            if solved or failed or descent.spent or step == max_steps:
                break
            if step > 1:
                raised = min(max(3 * damping, min_damping), MAX_DAMPING)
                damping = damping / 2 if state.residual < MAX_RISE * last else raised
            last = state.residual
            state.step(damping)
        descent.progress = max(descent.progress, min(step / 20, 0.9))
        yield
    best = feasible(dual, np.nan_to_num(best))
    if solved or not descent.beta.any() or state.objective(best) > state.objective(descent.beta):
        descent.beta = best


class _Iterate:
    """β, which may be outside the box, and the gradient of the rows that are not shrunk."""

    def __init__(self, descent: Descent, diagonal: Floats, preconditioner: Preconditioner | None) -> None:
        self._descent, self._preconditioner = descent, preconditioner
        curvatures = diagonal + descent.dual.ridge
        self.all_curvatures = np.maximum(curvatures, 1e-3 * curvatures.mean() + 1e-100)
        coarse = descent.dual.options.tol >= FLOAT32_TOL and descent.dual.costs.max() <= FLOAT32_COST
        self._precision = descent.rounding.precision if coarse else np.float64
        self._all_beta = descent.beta.copy()
        self._all_scores = descent.gram.scores(descent.rows, self._precision)
        self._gradient: Floats
        self._capped_residual = self.residual = self.violation = self.tolerance = math.inf
        self._restore()
        lopsided = LOPSIDED * min(map(np.count_nonzero, (self._dual.y > 0, self._dual.y < 0))) < len(diagonal)
        self._growing = lopsided and not self._beta.any()
        free = (self._beta > self._dual.low) & (self._beta < self._dual.high)
        self._gradient -= self._gradient[free].mean() if free.any() else 0

    def whole_beta(self) -> Floats:
        self._all_beta[self._places] = self._beta
        return self._all_beta.copy()

    def objective(self, beta: Floats) -> float:
        return self._descent.dual.objective(beta, self._all_scores(beta))

    def examine(self) -> None:
        """Measures the violation and guesses the free rows. Shrinks rows, or restores them, as is due."""
        self._measure()
        total = len(self._all_beta)
        due = self.violation < max(self.tolerance, self._violation_when_shrunk / 30)
        shrinks = np.count_nonzero(self._wanted()) < SHRINK_SHARE * len(self._beta)
        if len(self._beta) < total and (due or shrinks or self._growing):
            places, gradient = self._places, self._gradient
            self.whole_beta()
            self._restore()
            self._gradient -= np.mean(self._gradient[places] - gradient)  # the intercept
            self._measure()
        if self.violation < self.tolerance:
            self._tighten_for_gap()
        if len(self._beta) == total and self.violation >= self.tolerance:
            kept = np.flatnonzero(self._grown() if self._growing else self._wanted())
            if 1 < len(kept) < SHRINK_SHARE * total:
                self._shrink(kept)

    def step(self, damping: float) -> None:
        dual, beta, free = self._dual, self._beta, self._free
        if np.count_nonzero(free) < 2 or not beta.any():
            free = dual.low < dual.high
        damped = damping * self._curvatures
        precondition = self._precondition(free, dual.ridge + damped)
        spread = precondition(np.ones(len(beta)))
        spread /= spread.sum()
        change = np.where(free, 0, self._bounded - beta)
        change -= (change.sum() + self._shrunk_sum + beta.sum()) * spread
        if change.any():
            beta += change
            self._gradient -= self._scores(change) + dual.ridge * change
        self._conjugate_gradients(precondition, spread, damped, free)

    def _conjugate_gradients(
        self, precondition: Operator, spread: Floats, damped: Floats, free: Mask
    ) -> None:
        """Moves the free rows towards one gradient, keeping Σβ. That gradient is the intercept."""
        descent, added = self._descent, self._dual.ridge + damped
        reduction = min(
            PRECONDITIONED_REDUCTION if self._preconditioner else CG_REDUCTION, self.violation + 0.03
        )
        enough = 0.8 * self.tolerance
        x, residual = np.zeros(len(spread)), self._gradient
        residual -= residual @ spread
        direction = precondition(residual)
        size, weights = residual @ direction, free / self._curvatures
        total_weight = weights.sum()
        # Putting rows on their bounds can raise the residual far above the violation that is to be reduced.
        goal = reduction**2 * min(residual**2 @ weights, self._capped_residual)
        for _ in range(MAX_CG_STEPS):
            product = added * direction
            product += self._scores(direction)
            length = size / (direction @ product)
            if not 0 < length < math.inf:
                break
            descent.steps += 1
            x += length * direction
            residual -= length * product
            residual -= residual @ spread
            scaled = precondition(residual)
            size, before = residual @ scaled, size
            left = residual**2 @ weights if self._preconditioner else size
            close = left < enough**2 * total_weight and np.abs(residual * free).max() < enough
            if left < goal or close or descent.spent:
                break
            direction = scaled + size / before * direction
        self._beta += x
        self._gradient = residual + damped * x

    def _precondition(self, free: Mask, added: Floats) -> Operator:
        """It gives zero for a row that is not free."""
        if not self._preconditioner:
            return partial(np.multiply, free / self._curvatures)
        solve = self._preconditioner(self._places[free], added[free])

        def precondition(v: Floats) -> Floats:
            result = np.zeros(len(v))
            result[free] = solve(v[free])
            return result

        return precondition

    def _measure(self) -> None:
        trial = self._beta + TRIAL_STEP * self._gradient / self._curvatures
        self._bounded = trial.clip(self._dual.low, self._dual.high)
        self._free: Mask = (trial > self._dual.low) & (trial < self._dual.high)
        # A row is never sent from one bound straight to the other, which would make the steps diverge.
        at_bound = (self._beta == self._dual.low) | (self._beta == self._dual.high)
        self._free |= at_bound & (self._bounded != self._beta)
        steps = (self._bounded - self._beta) / TRIAL_STEP
        violations = steps * self._curvatures
        self._capped_residual = float(np.minimum(violations**2, 1) @ (1 / self._curvatures))
        self.violation, self.residual = float(np.abs(violations).max()), float(steps @ violations)

    def _tighten_for_gap(self) -> None:
        """Lowers the tolerance to where the duality gap should pass too."""
        dual, beta, gradient = self._dual, self._beta, self._gradient
        if dual.options.squared:
            gap = dual.costs @ (gradient * self._free) ** 2
        else:
            gap = (gradient * (dual.costs > 0)) @ (np.where(gradient > 0, dual.high, dual.low) - beta)
        allowed = 0.7 * dual.options.tol * (beta @ (dual.linear + gradient)) / 2
        if gap > allowed > 0:
            self.tolerance = 0.7 * self.violation * float(allowed / gap)

    def _wanted(self) -> Mask:
        """The rows that must stay active."""
        buffer = SHRINK_BUFFER * min(self.violation, 1)
        wanted: Mask = self._free | (self._bounded != self._beta) | (np.abs(self._gradient) < buffer)
        return wanted

    def _grown(self) -> Mask:
        """With one small class few rows are free in the end, so the worst violators join a few at a time."""
        y, started = self._dual.y, self._beta.any()
        held: Mask = self._beta != 0 if started else y * y.sum() < 0
        held |= (self._dual.low < 0) & (self._dual.high > 0)
        waiting, room = (
            np.flatnonzero(self._free & ~held),
            max(int(GROWTH * np.count_nonzero(held)), MIN_GROWTH),
        )
        if len(waiting) <= room or np.count_nonzero(held) + room >= SHRINK_SHARE * len(y):
            self._growing = False
            return self._wanted()
        if started:
            held[waiting[np.argpartition(-np.abs(self._gradient[waiting]), room)[:room]]] = True
        else:
            held[waiting[:: len(waiting) // room]] = True
        return held

    def _restore(self) -> None:
        self._places: Indices = np.arange(len(self._all_beta))
        self._dual, self._curvatures, self._scores = self._descent.dual, self.all_curvatures, self._all_scores
        self._beta, self._shrunk_sum, self._violation_when_shrunk = self._all_beta.copy(), 0.0, 0.0
        scores = self._scores(self._beta) if self._beta.any() else self._beta
        self._gradient = self._dual.gradient(self._beta, scores)

    def _shrink(self, kept: Indices) -> None:
        self._all_beta, self._places, self._dual = self._beta, kept, self._dual[kept]
        self._beta, self._gradient = self._beta[kept], self._gradient[kept]
        self._curvatures, self._bounded, self._free = (
            self._curvatures[kept],
            self._bounded[kept],
            self._free[kept],
        )
        self._shrunk_sum = self._all_beta.sum() - self._beta.sum()
        self._violation_when_shrunk = self.violation
        self._scores = self._descent.gram.scores(self._descent.rows[kept], self._precision)
