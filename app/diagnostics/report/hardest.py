"""Ranks a classifier's machines by difficulty."""

from dataclasses import dataclass

import numpy as np

from svmd.app.data.tables.labels import Label
from svmd.app.diagnostics.inspection.classifier import InspectedOneVsOne, InspectedOneVsRest
from svmd.solver.matrices import Floats, Indices
from svmd.solver.one_vs_one import machines_by_class

LISTED_MACHINES = 10


@dataclass(frozen=True)
class Difficulty:
    machine: int
    negative_class: Label
    positive_class: Label
    n_rows: int
    confused: float | None  # the share of rows that cross-validation gave to the machine's other side
    wrong: float  # the share of training rows on the wrong side
    slack: float  # the mean of max(0, 1 − y·f(x))


def hardest_pairs(inspected: InspectedOneVsOne) -> list[Difficulty]:
    """By confusion in cross-validation, then errors in training, then slack, then mean margin."""
    classes, margins, validation = inspected.classes, inspected.machines.margins, inspected.model.validation
    machines: Indices = machines_by_class(len(classes))[0]
    sizes = np.bincount(inspected.y, minlength=len(classes))
    negative, positive = np.triu_indices(len(classes), 1)
    n_rows = sizes[negative] + sizes[positive]

    sums = np.zeros((3, len(n_rows)))
    for own, own_machines in enumerate(machines):
        t: Floats = margins[inspected.y == own]
        sums[:, own_machines] += [(t <= 0).sum(axis=0), np.maximum(1 - t, 0).sum(axis=0), t.sum(axis=0)]
    wrong, slack, mean_margin = sums / n_rows

    confused = np.zeros(len(n_rows))
    if validation:
        counts = np.array(validation.confusion_matrix)
        scored = counts.sum(axis=1)
        n_scored = np.maximum(scored[negative] + scored[positive], 1)
        confused = (counts + counts.T)[negative, positive] / n_scored
    slack = slack.round(3)  # smaller differences come from the solver's tolerance
    order = np.lexsort((mean_margin, -slack, -wrong, -confused))
    return [
        Difficulty(
            machine=at,
            negative_class=classes[negative[at]],
            positive_class=classes[positive[at]],
            n_rows=int(n_rows[at]),
            confused=float(confused[at]) if validation else None,
            wrong=float(wrong[at]),
            slack=float(slack[at]),
        )
        for at in order[:LISTED_MACHINES].tolist()
    ]


def hardest_classes(inspected: InspectedOneVsRest) -> list[Difficulty]:
    """As `hardest_pairs`, but each figure is on the class's own rows, which the rest far outnumber."""
    found, validation = [], inspected.model.validation
    for own, label in enumerate(inspected.classes):
        rows = inspected.machines.rows(own)
        t = rows.functional_margin[inspected.y[rows.rows] == own]
        recall = validation.per_class[own].recall if validation else None
        wrong, slack = float(np.mean(t <= 0)), float(np.maximum(1 - t, 0).mean())
        found.append(
            Difficulty(own, None, label, len(t), None if recall is None else 1 - recall, wrong, slack)
        )
    return sorted(found, key=lambda each: (-(each.confused or 0), -each.wrong, -each.slack))[:LISTED_MACHINES]
