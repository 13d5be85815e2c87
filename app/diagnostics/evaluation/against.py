"""Compares two models that were scored on the same rows, leaving out those that either was trained on."""

from functools import partial

import numpy as np

from svmd.app.diagnostics.evaluation.evaluated import Evaluated
from svmd.app.diagnostics.evaluation.overlap import dependence_kind
from svmd.app.diagnostics.evaluation.paired import MIN_ROWS, Gain, paired_gain
from svmd.app.diagnostics.evaluation.schemas import Against, Evaluation
from svmd.app.errors import Notice, ProblemError, counted, listing, quote
from svmd.app.learning.metrics.scored import Predictions
from svmd.app.models.schemas import Model
from svmd.solver.matrices import Indices, Mask

COMPARED = {  # by task. The first is the default
    "classification": (
        *("accuracy", "balanced_accuracy", "auc", "log_loss"),
        *("average_precision", "precision", "recall", "f1"),
    ),
    "regression": ("r2", "rmse", "mae"),
    "anomaly": ("auc", "average_precision", "precision", "recall", "f1"),
}
POSITIVE_CLASS_METRICS = ("average_precision", "precision", "recall", "f1")
# With no proven overlap, rows that match a training row are left out only up to this share. More are taken
# for repeats that the data has anyway.
FEW_SEEN = 0.1
REMEDY = "Compare them on rows that neither was trained on, such as the newest."


def check_comparable(own: Model, other: Model, metric: str | None) -> None:
    """Refuses what is wrong whatever the rows are, before they are read."""
    if own.task != other.task:
        detail = (
            f"This model's task is {own.task}, and that of {other.title} is {other.task}, so no score "
            "compares them. Name a model of the same task."
        )
        raise ProblemError("wrong_task", detail, field="against")
    if metric not in (None, *COMPARED[own.task]):
        detail = (
            f"metric is {quote(metric or '')}. For {own.task}, choose from {listing(COMPARED[own.task])}."
        )
        raise ProblemError("invalid_value", detail, field="metric")


def compare(own: Evaluated, other: Evaluated, metric: str | None, groups: Indices | None) -> Evaluation:
    """The evaluation of `own`, with `against`. `groups` has a number for each row as sent."""
    evaluation, theirs = own.evaluation, other.evaluation
    inherited = [
        Notice(code=each.code, message=f"For {other.model.title}: {each.message}")
        for each in theirs.warnings
        if each not in evaluation.warnings and each != other.reuse
    ]
    _, own_rows, other_rows = np.intersect1d(own.rows, other.rows, assume_unique=True, return_indices=True)
    own, other = own.take(own_rows), other.take(other_rows)
    name = _choose_metric(own, other, metric)
    gain, n_rows, warnings = _fair_gain(own, other, name, groups)
    against = Against(
        model_id=theirs.model_id,
        metrics=theirs.metrics,
        metric=name,
        n_rows=n_rows,
        difference=gain.difference if gain else None,
        low=gain.low if gain else None,
        high=gain.high if gain else None,
        verdict=_verdict(gain),
    )
    warnings += [*evaluation.warnings, *_other_target(own.model, other.model), *inherited]
    return evaluation.model_copy(update={"against": against, "warnings": warnings})


def _verdict(gain: Gain | None) -> str:
    return "better" if gain and gain.low > 0 else "worse" if gain and gain.high < 0 else "undecided"


def _choose_metric(own: Evaluated, other: Evaluated, asked: str | None) -> str:
    if asked is None:
        tuned = {each.model.tuning.metric for each in (own, other) if each.model.tuning}
        usable = [name for name in tuned if not _obstacle(own, other, name)]
        return usable[0] if len(usable) == 1 else COMPARED[own.model.task][0]
    if obstacle := _obstacle(own, other, asked):
        detail = f"{asked} cannot compare these models: {obstacle}. Choose accuracy or balanced_accuracy."
        raise ProblemError("option_does_not_apply", detail, field="metric")
    return asked


def _obstacle(own: Evaluated, other: Evaluated, name: str) -> str | None:
    """Why the metric would not mean the same for both."""
    a, b = own.scored, other.scored
    if not (isinstance(a, Predictions) and isinstance(b, Predictions)) or name.endswith("accuracy"):
        return None
    if a.n_classes != b.n_classes or not np.array_equal(a.y, b.y):
        return "their classes differ"
    if name in POSITIVE_CLASS_METRICS and a.positive != b.positive:
        return "their positive classes differ"
    if name == "log_loss" and (a.probabilities is None or b.probabilities is None):
        return "both must give probabilities"
    if name == "log_loss" and (a.y >= a.n_classes).any():
        return "some labels are no class of theirs"
    return None


def _fair_gain(
    own: Evaluated, other: Evaluated, name: str, groups: Indices | None
) -> tuple[Gain | None, int, list[Notice]]:
    """The gain without any training rows, the number of rows that it rests on, and warnings."""
    n_rows = len(own.rows)
    if own.scored is None or other.scored is None:
        return None, 0, [_undecided("Without marks nothing says which model is right. Mark the anomalies.")]
    clusters, warnings = _clusters(own, other, groups)
    gain_on = partial(_gain, own, other, name, clusters)
    gain, seen, kept = gain_on(np.ones(n_rows, np.bool_)), own.seen | other.seen, n_rows
    if own.model.id == other.model.id:
        return gain and gain._replace(low=0.0, high=0.0), n_rows, []
    if reused := [each for each in (own, other) if each.reuse]:
        seen = np.logical_or.reduce([each.seen for each in reused])
        who = " and ".join(each.model.title for each in reused)
        fair = gain_on(~seen) if all(each.knows_all_seen for each in reused) else None
        if fair and fair.n_independent >= MIN_ROWS:
            gain, kept = fair, int(np.count_nonzero(~seen))
            warnings.insert(0, _left_out(who, seen))
        else:
            # Training rows flatter a model, so they can show only that it loses.
            gain = _stretched(gain, down=own.reuse is not None, up=other.reuse is not None)
            message = (
                f"These rows include training rows of {who}, and too few are known not to be. The "
                f"difference flatters a model that has seen them, so the verdict cannot favour it. {REMEDY}"
            )
            warnings.insert(0, Notice(code="comparison_flattered", message=message))
    elif _verdict(gain) != "undecided" and 0 < seen.mean() <= FEW_SEEN:
        fair = gain_on(~seen)  # too few matches to prove an overlap may still tip a verdict
        if _verdict(fair) != _verdict(gain):
            gain, kept = fair, int(np.count_nonzero(~seen))
            who = " and ".join(each.model.title for each in (own, other) if each.seen.any())
            warnings.insert(0, _left_out(who, seen))
    if gain is None:
        warnings.append(
            _undecided(f"These rows leave {name} undefined. Send more, or choose another metric.")
        )
    elif gain.n_independent < MIN_ROWS:
        units = counted(gain.n_independent, "row" if gain.n_independent == kept else "group")
        warnings.append(_undecided(f"A verdict needs {MIN_ROWS} independent rows, and this has {units}."))
        gain = _stretched(gain, down=True, up=True)
    return gain, kept, warnings


def _gain(own: Evaluated, other: Evaluated, name: str, clusters: Indices, kept: Mask) -> Gain | None:
    if not len(rows := np.flatnonzero(kept)):
        return None
    return paired_gain(own.take(rows).scored, other.take(rows).scored, name, clusters[rows])


def _stretched(gain: Gain | None, down: bool, up: bool) -> Gain | None:
    """Takes the interval as far as 0, so that a program that reads only its ends reaches the same verdict."""
    if gain is None:
        return None
    return gain._replace(
        low=min(gain.low, 0.0) if down else gain.low, high=max(gain.high, 0.0) if up else gain.high
    )


def _clusters(own: Evaluated, other: Evaluated, groups: Indices | None) -> tuple[Indices, list[Notice]]:
    """Rows that are alike tell less than as many independent ones, so they are resampled together."""
    n_rows, kinds = len(own.rows), {dependence_kind(each.model) for each in (own, other)}
    if groups is not None:
        return groups[own.rows], []
    clusters, messages = np.arange(n_rows), []
    if "time order" in kinds and (length := min(int(np.sqrt(n_rows)), n_rows // (2 * MIN_ROWS))) > 1:
        clusters //= length
        messages.append(
            f"Rows that are close in time are alike, so the interval resamples runs of {length:,} rows. "
            "It is too short unless they were sent in time order, or if likeness lasts longer."
        )
    if "groups" in kinds:
        messages.append(
            "The training rows came in groups, and these name none, so the interval may be too short. "
            "Train with group_column, and send that column."
        )
    return clusters, [Notice(code="dependent_rows", message=message) for message in messages]


def _left_out(who: str, seen: Mask) -> Notice:
    message = (
        f"{np.count_nonzero(seen):,} of {len(seen):,} rows match training rows of {who}. The difference "
        f"and the verdict rest on the other {np.count_nonzero(~seen):,}, but the metrics count all."
    )
    return Notice(code="training_rows_left_out", message=message)


def _undecided(message: str) -> Notice:
    return Notice(code="no_verdict", message=message)


def _other_target(own: Model, other: Model) -> list[Notice]:
    if not (own.target and other.target) or own.target == other.target:
        return []
    message = (
        f"{other.title} was trained to predict {quote(other.target)}, and this model {quote(own.target)}. "
        "Both were scored on this model's labels."
    )
    return [Notice(code="other_target", message=message)]
