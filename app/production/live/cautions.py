"""Warnings on live scores: few labels, labels on an unfair sample of rows, and a score that fell."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from svmd.app.data.tables.labels import Label, quote_label
from svmd.app.errors import Notice, counted
from svmd.app.learning.metrics.scored import Estimates, Predictions
from svmd.app.learning.tasks.anomaly import LABELS
from svmd.app.models.log.entries import Answer
from svmd.app.models.schemas import Model
from svmd.app.production.live.scores import LiveScores
from svmd.solver.diagnostics.bounds.bound import held_out_limit

FEW_ROWS, FEW_OF_A_CLASS = 100, 10
MOSTLY_LABELLED = 0.9
# Labelled rows are unlike the rest if some share differs by this much, and chance is this unlikely a cause.
BIAS_GAP, BIAS_CHANCE = 0.1, 0.001
QUANTILES = (0.1, 0.25, 0.5, 0.75, 0.9)
# A fall is reported only beyond these, since the score from training has an error of its own.
ACCURACY_FALL, RMSE_RISE = 0.02, 1.1
TAIL, Z = 0.025, 1.96  # of a 95% interval
MIN_RMSE_ROWS = 10  # on fewer, no fall is reported


def too_few(model: Model, scores: LiveScores) -> Iterator[Notice]:
    scored = scores.scored
    if len(scored) < FEW_ROWS:
        message = f"The scores rest on only {counted(len(scored), 'labelled row')}."
        if isinstance(scored, Predictions) and "accuracy" in scores.metrics:
            low, high = _accuracy_interval(scored)
            message += f" The accuracy may be anywhere from {low:.0%} to {high:.0%}."
        yield Notice(code="few_labels", message=message)
    elif isinstance(scored, Predictions):
        classes = model.classes or LABELS[::-1]
        sizes = np.bincount(scored.y, minlength=len(classes))[: len(classes)]
        if sizes.min() < FEW_OF_A_CLASS:
            message = (
                f"The label {quote_label(classes[sizes.argmin()])} has only "
                f"{counted(int(sizes.min()), 'row')}, so the scores say little of how well it is found."
            )
            yield Notice(code="few_labels", message=message)


def partly_labelled(n_labelled: int, n_predictions: int) -> Iterator[Notice]:
    if n_labelled < MOSTLY_LABELLED * n_predictions:
        message = (
            f"Only {n_labelled:,} of {n_predictions:,} predictions have a label. The scores hold for the "
            "rest only if these were chosen at random, and not if one outcome is known sooner than another."
        )
        yield Notice(code="partly_labelled", message=message)


def biased(model: Model, labelled: Sequence[Answer], others: Sequence[Answer]) -> Iterator[Notice]:
    """Compares what was predicted for labelled rows and for the others. It cannot see every bias."""
    if not others:
        return
    traits = list(_traits(model, labelled, others))
    sizes = np.array([len(labelled), len(others)])
    shares = np.array([counts for _, counts in traits]) / sizes
    gaps = np.abs(shares[:, 0] - shares[:, 1])
    # Hoeffding's bound, which unlike a normal approximation holds for few rows and rare classes.
    chances = 2 * len(traits) * np.exp(-2 * gaps**2 / (1 / sizes).sum())
    if gaps[worst := int(gaps.argmax())] >= BIAS_GAP and chances[worst] < BIAS_CHANCE:
        message = (
            f"The labelled rows are not a fair sample: {shares[worst, 0]:.0%} of them were "
            f"{traits[worst][0]}, against {shares[worst, 1]:.0%} of the unlabelled. The scores describe the "
            "labelled rows alone."
        )
        yield Notice(code="biased_labels", message=message)


def _traits(model: Model, *groups: Sequence[Answer]) -> Iterator[tuple[str, list[int]]]:
    """What a prediction may be, in words, and how many of each group were that."""
    if model.task == "regression":
        values = [np.array([answer.prediction for answer in group], float) for group in groups]
        for cut in np.quantile(np.concatenate(values), QUANTILES):
            yield f"predicted above {cut:.4g}", [int((each > cut).sum()) for each in values]
        return
    tallies = [Counter[Label](answer.prediction for answer in group) for group in groups]
    for label in model.classes or LABELS:
        yield f"predicted {quote_label(label)}", [tally[label] for tally in tallies]
    yield "inside the margin", [sum(bool(answer.inside_margin) for answer in group) for group in groups]


def unknown_labels(model: Model, scores: LiveScores) -> Iterator[Notice]:
    if model.classes and (count := int((scores.scored.y >= len(model.classes)).sum())):
        message = f"The model lacks the label of {counted(count, 'scored row')}. They count as errors."
        yield Notice(code="unknown_labels", message=message)


def score_fell(model: Model, scores: LiveScores) -> Iterator[Notice]:
    """If even the good end of the live score's 95% interval is clearly worse than the score from training."""
    trained, scored = model.scores.metrics if model.scores else {}, scores.scored
    if isinstance(scored, Predictions) and "accuracy" in trained:
        name, fell = "accuracy", _accuracy_interval(scored)[1] < trained["accuracy"] - ACCURACY_FALL
    elif isinstance(scored, Estimates) and "rmse" in trained and "rmse" in scores.metrics:
        name, fell = "rmse", _least_rmse(scored) > RMSE_RISE * trained["rmse"]
    else:
        return
    if fell:
        message = (
            f"The {name} is {scores.metrics[name]:.3g}, against {trained[name]:.3g} in cross-validation."
        )
        yield Notice(code="score_fell", message=message)


def _accuracy_interval(scored: Predictions) -> tuple[float, float]:
    """Clopper and Pearson's."""
    right = int((scored.winners == scored.y).sum())
    wrong = len(scored) - right
    return 1 - held_out_limit(wrong, len(scored), TAIL), held_out_limit(right, len(scored), TAIL)


@np.errstate(over="ignore", invalid="ignore")
def _least_rmse(scored: Estimates) -> float:
    """The lower end of its interval."""
    if len(scored) < MIN_RMSE_ROWS:
        return 0.0
    squares = scored.residuals**2
    return float(np.sqrt(max(0.0, squares.mean() - Z * squares.std() / np.sqrt(len(squares)))))
