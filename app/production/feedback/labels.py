"""Checks late labels as evaluate does, and spells them as the model does."""

import numpy as np

from svmd.app.data.tables.labels import Label, label_text
from svmd.app.diagnostics.evaluation.labels import match_labels, skipped_warnings
from svmd.app.diagnostics.evaluation.marks import read_marks
from svmd.app.diagnostics.evaluation.rows import LabelList
from svmd.app.errors import Notice, ProblemError
from svmd.app.http.validation import refuse_given
from svmd.app.learning.tasks.anomaly import LABELS
from svmd.app.models.schemas import Model
from svmd.app.production.feedback.schemas import FeedbackRequest

FIELD = "labels"

Read = tuple[list[Label | None], list[Notice]]  # None where a row has no label


def read_labels(request: FeedbackRequest, versions: list[Model]) -> Read:
    """The versions have one task. A class that several have is spelt as the first of them spells it."""
    task, sent = versions[0].task, LabelList(request.labels, FIELD)
    if task != "anomaly":
        refuse_given(request, ["anomaly_label"], "only a model of anomalies has marks")
    try:
        if task == "classification":
            return _classes(sent, versions)
        return _numbers(sent) if task == "regression" else _marks(sent, request.anomaly_label)
    except ProblemError as error:
        if (problem := error.problem).field == "y":
            problem.field, problem.detail = FIELD, FIELD + problem.detail.removeprefix("y")
        raise


def _classes(sent: LabelList, versions: list[Model]) -> Read:
    classes: dict[str, Label] = {}
    for version in versions:
        for label in version.classes or ():
            classes.setdefault(label_text(label), label)
    matched = match_labels(sent.spelt(), list(classes.values()))
    labels = [*classes.values(), *matched.unknown, None]
    return [labels[number] for number in matched.y.tolist()], matched.warnings


def _numbers(sent: LabelList) -> Read:
    y, warnings = sent.numbers()
    missing = np.isnan(y)
    return np.where(missing, np.array(None), y).tolist(), warnings + skipped_warnings(missing, FIELD)


def _marks(sent: LabelList, anomaly_label: str | None) -> Read:
    y, warnings = read_marks(sent.spelt(), anomaly_label)
    if (y < 0).all() and any(label is not None for label in sent.labels):
        detail = (
            "These labels could mean an anomaly or a normal row. Write them as anomaly and normal, or name "
            "the one that means an anomaly in anomaly_label."
        )
        raise ProblemError("unknown_labels", detail, field=FIELD)
    labels = [LABELS[1], LABELS[0], None]
    return [labels[mark] for mark in y.tolist()], warnings + skipped_warnings(y < 0, FIELD)
