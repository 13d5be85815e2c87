"""The rules. Each turns labelled values of f into a cut, above which a row is of the later class."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import logit

from svmd.app.errors import ProblemError
from svmd.app.learning.decisions.curve import Curve, curve
from svmd.app.learning.options import Options, pick
from svmd.solver.matrices import Floats, Indices, Mask
from svmd.solver.probability.platt import Sigmoids, fit_sigmoids

# A precision counts only if it rests on this many rows, or on this share of the positive rows if that is
# fewer. The top few rows of any ranking may all be positive by luck.
MIN_FLAGGED, MIN_FLAGGED_SHARE = 20, 0.25


@dataclass(frozen=True)
class Rule(ABC):
    name: ClassVar[str]  # its option
    greatest: ClassVar[float] = 1.0  # that its value may be
    value: float
    positive: int

    @abstractmethod
    def cut(self, y: Indices, values: Floats, weights: Floats) -> float:
        """The rows must be of both classes. If they cannot meet the rule, this comes as near as they can."""

    def final_cut(self, y: Indices, values: Floats, weights: Floats, sigmoids: Sigmoids | None) -> float:
        """The cut to serve, given the model's own `sigmoids`. Raises if the rows cannot meet the rule."""
        return self.cut(y, values, weights)


class Threshold(Rule):
    name = "threshold"

    def cut(self, y: Indices, values: Floats, weights: Floats) -> float:
        return self.final_cut(y, values, weights, fit_sigmoids(y, (values * (2 * y - 1))[:, None], weights))

    def final_cut(self, y: Indices, values: Floats, weights: Floats, sigmoids: Sigmoids | None) -> float:
        assert sigmoids is not None
        log_odds = (2 * self.positive - 1) * logit(self.value)
        return float((log_odds - sigmoids.offsets[0]) / sigmoids.slopes[0])


class CurveRule(Rule):
    @abstractmethod
    def choose(self, points: Curve) -> int:
        """The position of the best point, or −1 to predict no row as positive."""

    def cut(self, y: Indices, values: Floats, weights: Floats) -> float:
        """Midway to the next value, so that rounding cannot split a tie. At either end, 1 beyond it."""
        points, sign = curve(y, values, self.positive), 2 * self.positive - 1
        inner, at = points.decision_values, self.choose(points)
        padded = np.concatenate([[inner[0] + 2 * sign], inner, [inner[-1] - 2 * sign]])
        low, high = sorted(padded[at + 1 : at + 3].tolist())
        return min(low / 2 + high / 2, math.nextafter(high, -math.inf))  # they may be adjacent floats


class MinRecall(CurveRule):
    name = "min_recall"

    def choose(self, points: Curve) -> int:
        return _best(points.recall >= self.value, points.precision, points.recall)


class MinPrecision(CurveRule):
    name = "min_precision"

    def choose(self, points: Curve) -> int:
        precision, trusted = points.precision, points.hits + points.false_alarms >= _rows_needed(points)
        reached = precision >= min(self.value, precision[trusted].max())
        return _best(trusted & reached, points.recall, precision)

    def final_cut(self, y: Indices, values: Floats, weights: Floats, sigmoids: Sigmoids | None) -> float:
        points = curve(y, values, self.positive)
        if (precision := points.precision[at := self.choose(points)]) < self.value:
            best = math.floor(1000 * precision) / 1000  # rounded down, so that it can be asked for
            detail = (
                f"min_precision is {self.value:g}, but the best precision on held-out rows is {best:g}, at a "
                f"recall of {points.recall[at]:.3g}. Only a threshold that passes at least "
                f"{_rows_needed(points)} of them counts. Ask for at most {best:g}, or improve the model, "
                "as with tune=true and metric=average_precision."
            )
            raise ProblemError("unreachable_target", detail, field=self.name)
        return self.cut(y, values, weights)


class MissCost(CurveRule):
    name = "miss_cost"
    greatest = math.inf

    def choose(self, points: Curve) -> int:
        savings = self.value * points.hits - points.false_alarms  # against predicting no row as positive
        return int(savings.argmax()) if savings.max() > 0 else -1


RULES: dict[str, type[Rule]] = {rule.name: rule for rule in (Threshold, MinRecall, MinPrecision, MissCost)}


def rules_given(options: Options) -> dict[str, float]:
    return {name: value for name, value in pick(options, RULES).items() if value is not None}


def rule_of(options: Options, positive: int) -> Rule | None:
    return next((RULES[name](value, positive) for name, value in rules_given(options).items()), None)


def _rows_needed(points: Curve) -> int:
    return min(MIN_FLAGGED, math.ceil(MIN_FLAGGED_SHARE * int(points.hits[-1])))


def _best(allowed: Mask, first: Floats, then: Floats) -> int:
    return int(np.lexsort((then, first, allowed))[-1])
