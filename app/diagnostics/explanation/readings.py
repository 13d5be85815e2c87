"""How each kind of model's answer is explained: by which machine, against which rivals, and in what words."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import singledispatch

import numpy as np

from svmd.app.data.tables.labels import Label
from svmd.app.diagnostics.explanation.machine import MachineView, RivalBoundary
from svmd.app.diagnostics.explanation.schemas import Contribution
from svmd.app.diagnostics.explanation.summary import (
    describe_rule,
    summarise_anomaly,
    summarise_class,
    summarise_number,
)
from svmd.app.diagnostics.inspection.anomaly import InspectedAnomaly
from svmd.app.diagnostics.inspection.classifier import (
    InspectedClassifier,
    InspectedOneVsOne,
    InspectedOneVsRest,
)
from svmd.app.diagnostics.inspection.model import InspectedModel
from svmd.app.diagnostics.inspection.regression import InspectedRegression
from svmd.app.learning.tasks.answers import Answers
from svmd.solver.one_vs_one import machines_by_class

SEARCHED_RIVALS = 3  # the closest classes, whose boundaries the search tries to cross


@dataclass(frozen=True)
class Reading:
    prediction: Label
    machine: MachineView  # the one whose f is split among the columns
    towards: int  # the sign of f that favours the prediction
    sides: dict[int, Label]  # what each sign favours
    summarise: Callable[[float, list[Contribution]], str]  # from the baseline and the contributions
    boundaries: list[RivalBoundary]  # to cross for another answer, closest first
    rival: Label = None
    positive_class: Label = None


@singledispatch
def read_answer(model: InspectedModel, answers: Answers) -> Reading:
    """`answers` are those of one row."""
    raise NotImplementedError


@read_answer.register
def _one_vs_one(model: InspectedOneVsOne, answers: Answers) -> Reading:
    winner, values = int(answers.predictions[0]), model.machine_values(answers)[0]
    machines, signs = (each[winner] for each in machines_by_class(len(model.classes)))
    norms = model.pair_norms[machines]
    closest = np.argsort(values[machines] * signs / np.where(norms > 0, norms, 1), kind="stable")
    offset = _signed_cut(model, winner)
    boundaries = [
        RivalBoundary(at + (at >= winner), [(int(signs[at]), MachineView(model, int(machines[at])))], offset)
        for at in closest[:SEARCHED_RIVALS].tolist()
    ]
    return _class_reading(model, answers, boundaries)


@read_answer.register
def _one_vs_rest(model: InspectedOneVsRest, answers: Answers) -> Reading:
    winner, scores = int(answers.predictions[0]), model.machine_values(answers)[0]
    rivals = [other for other in np.argsort(-scores, kind="stable").tolist() if other != winner]
    own, offset = MachineView(model, winner), 2 * _signed_cut(model, winner)  # f is half the difference
    boundaries = [
        RivalBoundary(at, [(1, own), (-1, MachineView(model, at))], offset) for at in rivals[:SEARCHED_RIVALS]
    ]
    return _class_reading(model, answers, boundaries)


def _signed_cut(model: InspectedClassifier, winner: int) -> float:
    """Only a model of two classes has a cut other than 0."""
    return (1 if winner else -1) * model.model.boundary.cut


def _class_reading(model: InspectedClassifier, answers: Answers, boundaries: list[RivalBoundary]) -> Reading:
    winner, decision, rule = int(answers.predictions[0]), model.model.decision, ""
    if decision and decision.rule and answers.decision_values is not None:
        rule = f" {describe_rule(decision, float(answers.decision_values[0]))}"
    classes, (towards, machine) = model.classes, boundaries[0].terms[0]
    prediction, rival = classes[winner], classes[boundaries[0].rival]
    negative, positive = model.pairs[machine.number]
    return Reading(
        prediction=prediction,
        machine=machine,
        towards=towards,
        sides={1: classes[positive], -1: None if negative is None else classes[negative]},
        summarise=lambda _, contributions: summarise_class(prediction, rival, contributions) + rule,
        boundaries=boundaries,
        rival=rival,
        positive_class=classes[positive],
    )


@read_answer.register
def _anomaly(model: InspectedAnomaly, answers: Answers) -> Reading:
    winner, score = int(answers.predictions[0]), float(model.machine_values(answers)[0, 0])
    labels, machine, towards = model.answerer.labels or [], MachineView(model, 0), 2 * winner - 1
    return Reading(
        prediction=labels[winner],
        machine=machine,
        towards=towards,
        sides={-1: labels[0], 1: labels[1]},
        summarise=lambda _, contributions: summarise_anomaly(score, contributions),
        boundaries=[RivalBoundary(1 - winner, [(towards, machine)])],
        rival=labels[1 - winner],
        positive_class=labels[1],
    )


@read_answer.register
def _regression(model: InspectedRegression, answers: Answers) -> Reading:
    prediction = float(answers.predictions[0])
    return Reading(
        prediction=prediction,
        machine=MachineView(model, 0),
        towards=1,
        sides={-1: "lower", 1: "higher"},
        summarise=lambda baseline, contributions: summarise_number(prediction, baseline, contributions),
        boundaries=[],
    )
