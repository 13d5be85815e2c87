"""Counterfactual explanations (Wachter, Mittelstadt and Russell 2017): the nearest row of another class.

Distance is Euclidean in the prepared features. A linear machine has a closed form, which may lie outside the
training range. Otherwise a local search tries only valid points and predicts each with the whole model, so it
can stop at any time with the nearest one so far. Gradients are optional.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeAlias

import numpy as np

from svmd.solver.explain.neighbourhood import Neighbourhood
from svmd.solver.matrices import Floats, Mask, slices

# Whether each point's class changed, and the old class's margin against each rival: (points, rivals).
Predict: TypeAlias = Callable[[Floats], tuple[Mask, Floats]]
Gradient: TypeAlias = Callable[[Floats], Floats]

OVERSHOOT = 1e-6  # share of the way to the boundary; a point exactly on it may round to either side
MIN_OVERSHOOT = 1e-9  # in units of f
MAX_POINTS = 20_000  # predicted in one search
MAX_STEPS = 40  # of greedy editing, and of shrinking
MAX_DIRECTIONS = 5  # line searches in one descent
STEP_SIZES = np.geomspace(1e-4, 1, 16)  # of a line search, as shares of the longest valid step
REFINEMENTS, REFINEMENT_GRID = 4, np.linspace(0, 1, 8)[1:]  # each round narrows the step to a seventh
GRID_POINTS, GRID_CELLS = 9, 1 << 23  # values to try for each number, unless the grid is larger than this
MAX_STARTS = 3  # rows of other classes to shrink towards the origin
MIN_PROGRESS = 1e-5  # shrinking stops below this relative gain


def project(x: Floats, w: Floats, f: float) -> Floats:
    """Just past x − f·w/‖w‖², the closest point on a linear machine's boundary. f = 0 counts as negative."""
    excess = OVERSHOOT * abs(f) + MIN_OVERSHOOT
    crossed: Floats = x - (f + (excess if f > 0 else -excess)) / (w @ w) * w
    return crossed


class _BudgetExhaustedError(Exception):
    pass


class CounterfactualSearch:
    def __init__(self, space: Neighbourhood, predict: Predict, deadline: float, batch: int) -> None:
        """The `deadline` is by time.monotonic, and is checked after each `batch` of points."""
        self._space, self._predict, self._deadline, self._batch = space, predict, deadline, batch
        self._n_evaluated, self._nearest = 0, np.inf
        self.found: list[Floats] = []  # the counterfactuals, each nearer than the one before
        self.finished = self._gradient_free = False

    def run(self, gradients: list[Gradient | None], others: Floats) -> None:
        """There is a gradient for each rival. `others` are rows of other classes, nearest first."""
        space, self._gradient_free = self._space, not any(gradients)
        with suppress(_BudgetExhaustedError):
            starts = np.array([space.closest_to(row) for row in others]).reshape(-1, len(space.origin))
            starts = starts[self._evaluate(starts)[0]][:MAX_STARTS]
            towards = others.sum(axis=0) / max(len(others), 1) - space.origin
            for rival, gradient in enumerate(gradients):
                self._edit_greedily(rival, gradient, towards)
            if len(space.origin) * GRID_POINTS * min(len(space.low), 64) <= GRID_CELLS:
                self._evaluate(space.single_feature_grid(towards, GRID_POINTS))
            for start in [*self.found[-1:], *starts]:
                self._shrink(start)
            for rival, gradient in enumerate(gradients):
                if gradient and self.found:
                    self._follow_gradient(self.found[-1], rival, gradient)
            if self.found:
                self._shrink(self.found[-1])
            self.finished = True

    def _edit_greedily(self, rival: int, gradient: Gradient | None, towards: Floats) -> None:
        """Changes the best category or word, one at a time. After each, tries to finish with the numbers."""
        point, margin = self._space.origin, np.inf
        for _ in range(MAX_STEPS):
            if gradient:
                self._follow_gradient(point, rival, gradient)
            edits = self._space.edits(point, -gradient(point) if gradient else towards)
            if not len(edits):
                return
            changed, margins = self._evaluate(edits)
            best = margins[:, rival].argmin()
            if changed.any():
                self._shrink(edits[changed][self._space.distances(edits[changed]).argmin()])
            if margins[best, rival] >= margin or self._space.distances(edits[best]) >= self._nearest:
                return
            point, margin = edits[best], margins[best, rival]

    def _follow_gradient(self, point: Floats, rival: int, gradient: Gradient) -> None:
        """Moves only the numbers. The nearest boundary point lies along the gradient at that point."""
        numbers, direction = self._space.numbers, np.zeros(len(self._space.low))
        for _ in range(MAX_DIRECTIONS):
            downhill = -gradient(point)[numbers]
            if not 0 < (length := np.linalg.norm(downhill)) < np.inf:
                return
            averaged = direction + downhill / length  # averaging damps oscillation
            averaged /= np.linalg.norm(averaged) or 1
            if np.allclose(averaged, direction, atol=1e-3):
                return
            direction = averaged
            point = self._line_search(point, direction, rival)

    def _line_search(self, point: Floats, direction: Floats, rival: int) -> Floats:
        """The first point of another class along `direction`, or else the one of lowest margin."""
        space, own = self._space, self._space.origin[self._space.numbers]
        room = np.where(direction > 0, space.high - own, own - space.low).clip(min=0)
        lengths = STEP_SIZES * (room / np.abs(direction).clip(min=np.abs(direction).max() / 100 or 1)).max()
        points = space.with_numbers(point, own + lengths[:, None] * direction)
        changed, margins = self._evaluate(points)
        best: Floats = points[changed.argmax() if changed.any() else margins[:, rival].argmin()]
        lower = 0.0
        for _ in range(REFINEMENTS):
            if not changed.any():
                break
            first = int(changed.argmax())
            lower = lengths[first - 1] if first else lower
            lengths = lower + (lengths[first] - lower) * REFINEMENT_GRID
            points = space.with_numbers(point, own + lengths[:, None] * direction)
            changed = self._evaluate(points)[0]
            best = points[changed.argmax()] if changed.any() else best
        return best

    def _shrink(self, point: Floats) -> None:
        """Undoes as much of a counterfactual as keeps its class changed. Random moves replace a gradient."""
        space, random = self._space, np.random.default_rng(0)
        for _ in range(MAX_STEPS):
            points = space.reversions(point)
            if self._gradient_free and len(space.low) > 1:
                points = np.concatenate([points, space.perturbations(point, random)])
            points = points[space.distances(points) < (1 - MIN_PROGRESS) * space.distances(point)]
            points = points[self._evaluate(points)[0]]
            if not len(points):
                return
            point = points[space.distances(points).argmin()]

    def _evaluate(self, points: Floats) -> tuple[Mask, Floats]:
        if not len(points):
            return np.empty(0, bool), np.empty((0, 0))
        results = []
        for part in slices(len(points), self._batch):
            # The first batch always runs, so even a row with no time left can get a counterfactual.
            if self._n_evaluated >= MAX_POINTS or (self._n_evaluated and time.monotonic() > self._deadline):
                raise _BudgetExhaustedError
            self._n_evaluated += part.stop - part.start
            results.append(self._predict(points[part]))
            distances = np.where(results[-1][0], self._space.distances(points[part]), np.inf)
            if distances.min() < self._nearest:
                self._nearest = distances.min()
                self.found.append(points[part][distances.argmin()].copy())
        changed, margins = map(np.concatenate, zip(*results, strict=True))
        return changed, margins
