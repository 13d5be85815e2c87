"""What the report shows of a two-class model's held-out scores: the curve, its chosen point, reliability."""

from dataclasses import dataclass

import numpy as np

from svmd.app.diagnostics.held_out import held_out_curve
from svmd.app.diagnostics.inspection.classifier import InspectedClassifier
from svmd.app.learning.decisions.curve import Curve
from svmd.solver.matrices import Floats, Mask

MAX_BINS, MIN_BIN_ROWS = 10, 20  # of the reliability chart


@dataclass(frozen=True)
class Point:
    recall: float
    precision: float | None  # None if no row is predicted as positive
    false_positive_rate: float


@dataclass(frozen=True)
class Reliability:
    """Rows in bins of about equal size, by their probability of the positive class, or else by f."""

    is_probability: bool
    means: Floats
    frequencies: Floats  # of the positive class
    cut: float  # the threshold, on the scale of `means`


@dataclass(frozen=True)
class Thresholds:
    curve: Curve
    share: float  # of the rows that are positive
    chosen: Point
    default: Point  # at f = 0
    reliability: Reliability


def thresholds(inspected: InspectedClassifier) -> Thresholds | None:
    points, held, model = held_out_curve(inspected), inspected.held_out_rows, inspected.model
    if points is None or held is None or held.values is None:
        return None
    values, is_positive, cut = held.values, held.y == model.positive, model.boundary.cut
    chosen, default = (_point((values > each) == model.positive, is_positive) for each in (cut, 0))
    if model.scores and model.scores.nested:  # each outer fold has settings, and a scale of f, of its own
        chosen = _point(held.predictions == model.positive, is_positive)
    scores = np.append(values, cut)
    if calibration := inspected.calibration:
        scores = calibration.sigmoids.probabilities(scores[:, None])[:, model.positive]
    reliability = Reliability(bool(calibration), *_binned(scores[:-1], is_positive), float(scores[-1]))
    return Thresholds(points, float(is_positive.mean()), chosen, default, reliability)


def _point(flagged: Mask, is_positive: Mask) -> Point:
    precision = float(is_positive[flagged].mean()) if flagged.any() else None
    return Point(float(flagged[is_positive].mean()), precision, float(flagged[~is_positive].mean()))


def _binned(scores: Floats, is_positive: Mask) -> tuple[Floats, Floats]:
    """Equal scores share a bin."""
    n_bins = min(max(len(scores) // MIN_BIN_ROWS, 2), MAX_BINS)
    places = np.sort(scores).searchsorted(scores) * n_bins // len(scores)
    _, bins, sizes = np.unique(places, return_inverse=True, return_counts=True)
    return np.bincount(bins, scores) / sizes, np.bincount(bins, is_positive) / sizes
