"""Which sections each kind of model's report has, and what they show."""

from functools import singledispatch
from typing import Any

from svmd.app.diagnostics.inspection.anomaly import InspectedAnomaly
from svmd.app.diagnostics.inspection.classifier import InspectedOneVsOne, InspectedOneVsRest
from svmd.app.diagnostics.inspection.model import InspectedModel
from svmd.app.diagnostics.inspection.regression import InspectedRegression
from svmd.app.diagnostics.report.estimates import held_out_estimates, training_estimates
from svmd.app.diagnostics.report.pairs import WORST_ROWS, hardest_classes, hardest_pairs, pair_details
from svmd.app.diagnostics.report.tables import confusion, heat_map
from svmd.app.diagnostics.report.thresholds import thresholds
from svmd.app.diagnostics.report.unusual import unusual_rows
from svmd.app.diagnostics.report.worst import worst_rows

Contents = dict[str, Any]

PAIRS_IN_FULL = 3  # the hardest machines get charts
LISTED_MACHINES = 45  # for a model without training rows
MAX_WORDED_CLASSES = 200
CLASSIFIER_SECTIONS = (
    *(
        "rounds",
        "thresholds",
        "margins",
        "margin_loss",
        "confusion",
        "tuning",
        "weights",
        "worst_rows",
        "bounds",
    ),
    *("picture", "certificate", "training"),
)


@singledispatch
def task_contents(inspected: InspectedModel) -> Contents:
    raise NotImplementedError


@task_contents.register
def _one_vs_one(inspected: InspectedOneVsOne) -> Contents:
    hardest = hardest_pairs(inspected)
    return _common(inspected, [pair.machine for pair in hardest], "hardest_pairs", *CLASSIFIER_SECTIONS) | {
        "hardest": hardest,
        "confusion": confusion(inspected.model),
        "worst": worst_rows(inspected),
        "thresholds": thresholds(inspected),
    }


@task_contents.register
def _one_vs_rest(inspected: InspectedOneVsRest) -> Contents:
    hardest, sections = hardest_classes(inspected), ("hardest_classes", "telling_words", *CLASSIFIER_SECTIONS)
    # With two classes, each machine is the other's mirror image.
    machines = [1] if inspected.n_machines == 2 else [each.machine for each in hardest]
    return _common(inspected, machines, *sections) | {
        "hardest": hardest,
        "confusion": confusion(inspected.model),
        "worst": worst_rows(inspected),
        "thresholds": thresholds(inspected),
        "telling_words": [
            (label, inspected.telling_words(*linear))
            for machine, label in enumerate(inspected.classes[:MAX_WORDED_CLASSES])
            if inspected.preparation.encoding.words and (linear := inspected.machines.weights(machine))
        ],
    }


@task_contents.register
def _regression(inspected: InspectedRegression) -> Contents:
    sections = ("predictions", "residuals", "curve", "tuning", "weights", "worst_estimates")
    return _common(inspected, [0], *sections, "certificate", "training") | {
        "trained": training_estimates(inspected),
        "held_out": held_out_estimates(inspected),
    }


@task_contents.register
def _anomaly(inspected: InspectedAnomaly) -> Contents:
    sections = ("scores", "unusual", "region", "weights", "certificate", "training")
    return _common(inspected, [0], *sections) | {"unusual": unusual_rows(inspected)}


def _common(inspected: InspectedModel, machines: list[int], *sections: str) -> Contents:
    return {
        "sections": ("findings", *sections),
        "pairs": [pair_details(inspected, machine) for machine in machines[:PAIRS_IN_FULL]],
        "worst_count": WORST_ROWS,
        "heat_map": heat_map(inspected.model),
    }


def contents_without_rows(inspected: InspectedModel) -> Contents:
    machines = inspected.diagnostics(slice(LISTED_MACHINES)).machines
    pairs = [{"machine": machine} for machine in machines[:PAIRS_IN_FULL]]
    return {"sections": ("machines", "weights", "training"), "machines": machines, "pairs": pairs}
