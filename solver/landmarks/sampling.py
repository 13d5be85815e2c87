"""Samples of rows that stand for all of them. They are the same every time."""

import numpy as np

from svmd.solver.matrices import Floats, Indices


def weighted_sample(importance: Floats, size: int) -> tuple[Indices, Floats]:
    """At most `size` places, each with a chance in proportion to its importance, and those chances."""
    places = np.flatnonzero(importance)
    if len(places) <= size:
        return places, np.ones(len(places))
    # Priority sampling (Duffield et al., 2007): the first row left out sets the chances.
    priorities = np.random.default_rng(0).random(len(places))
    priorities /= importance[places]
    threshold = np.partition(priorities, size)[size]
    places = places[priorities < threshold]
    return places, np.minimum(importance[places] * threshold, 1)


def class_importance(classes: Indices, weights: Floats) -> Floats:
    """Mostly the row's weight, but with a part that every class shares equally, so that none is missed."""
    totals = np.bincount(classes, weights)
    per_weight = 0.8 / totals.sum() + 0.2 / (len(totals) * np.where(totals > 0, totals, 1))
    importance: Floats = weights * per_weight[classes]
    return importance


def draw_landmarks(importance: Floats, classes: Indices, count: int) -> Indices:
    """At most `count` places, drawn by importance without replacement, with one of each class first."""
    places = np.flatnonzero(importance)
    places = places[np.argsort(np.random.default_rng(1).exponential(size=len(places)) / importance[places])]
    return leading(places, classes, count)


def by_turns(places: Indices, classes: Indices) -> Indices:
    """Keeps the order within each class, and gives every class its share of any first part."""
    turns = np.empty(len(places))
    for own in np.unique(classes[places]):
        members = np.flatnonzero(classes[places] == own)
        turns[members] = np.arange(len(members)) / len(members)
    return places[np.argsort(turns, kind="stable")]


def leading(places: Indices, classes: Indices, count: int) -> Indices:
    """The first `count` places, sorted, except that the first of each class comes before all others."""
    later = np.ones(len(places), bool)
    later[np.unique(classes[places], return_index=True)[1]] = False
    return np.sort(places[np.argsort(later, kind="stable")[:count]])
