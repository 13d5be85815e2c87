"""Which sections each kind of model's report has, and what they show."""

from functools import singledispatch
from typing import Any

from svmd.app.diagnostics.inspection.anomaly import InspectedAnomaly
from svmd.app.diagnostics.inspection.classifier import (
    InspectedClassifier,
    InspectedOneVsOne,
    InspectedOneVsRest,
)
from svmd.app.diagnostics.inspection.model import InspectedModel
from svmd.app.diagnostics.inspection.regression import InspectedRegression
from svmd.app.diagnostics.report.estimates import held_out_estimates, training_estimates
from svmd.app.diagnostics.report.hardest import hardest_classes, hardest_pairs
from svmd.app.diagnostics.report.panel import panel_of
from svmd.app.diagnostics.report.tables import confusion, heat_map
from svmd.app.diagnostics.report.thresholds import thresholds
from svmd.app.diagnostics.report.unusual import unusual_rows
from svmd.app.diagnostics.report.worst import WORST_ROWS, worst_rows

Contents = dict[str, Any]

MAX_PANELS = 3  # the hardest machines get charts
LISTED_MACHINES = 45  # for a model without training rows
MAX_WORDED_CLASSES = 200


@singledispatch
def task_contents(inspected: InspectedModel) -> Contents:
    raise NotImplementedError


@task_contents.register
def _one_vs_one(inspected: InspectedOneVsOne) -> Contents:
    hardest = hardest_pairs(inspected)
    machines = [each.machine for each in hardest]
    return _classifier(inspected, machines, "hardest_pairs") | {"hardest": hardest}


@task_contents.register
def _one_vs_rest(inspected: InspectedOneVsRest) -> Contents:
    hardest = hardest_classes(inspected)
    # With two classes, each machine is the other's mirror image.
    machines = [1] if inspected.n_machines == 2 else [each.machine for each in hardest]
    return _classifier(inspected, machines, "hardest_classes", "telling_words") | {
        "hardest": hardest,
        "telling_words": [
            (label, inspected.telling_words(*linear))
            for machine, label in enumerate(inspected.classes[:MAX_WORDED_CLASSES])
            if inspected.preparation.encoding.words and (linear := inspected.machines.weights(machine))
        ],
    }


def _classifier(inspected: InspectedClassifier, machines: list[int], *sections: str) -> Contents:
    sections += ("rounds", "thresholds", "margins", "margin_loss", "confusion", "tuning", "weights")
    return _common(inspected, machines, *sections, "worst_rows", "bounds", "picture") | {
        "confusion": confusion(inspected.model),
        "worst": worst_rows(inspected),
        "thresholds": thresholds(inspected),
    }


@task_contents.register
def _regression(inspected: InspectedRegression) -> Contents:
    sections = ("predictions", "residuals", "curve", "tuning", "weights", "worst_estimates")
    return _common(inspected, [0], *sections) | {
        "trained": training_estimates(inspected),
        "held_out": held_out_estimates(inspected),
    }


@task_contents.register
def _anomaly(inspected: InspectedAnomaly) -> Contents:
    return _common(inspected, [0], "scores", "unusual", "region", "weights") | {
        "unusual": unusual_rows(inspected)
    }


def _common(inspected: InspectedModel, machines: list[int], *sections: str) -> Contents:
    return {
        "sections": ("findings", *sections, "certificate", "training"),
        "panels": [panel_of(inspected, machine) for machine in machines[:MAX_PANELS]],
        "worst_count": WORST_ROWS,
        "heat_map": heat_map(inspected.model),
    }


def contents_without_rows(inspected: InspectedModel) -> Contents:
    machines = inspected.diagnostics(slice(LISTED_MACHINES)).machines
    panels = [{"machine": machine} for machine in machines[:MAX_PANELS]]
    return {"sections": ("machines", "weights", "training"), "machines": machines, "panels": panels}
