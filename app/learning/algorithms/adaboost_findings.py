"""The warnings and findings that only a boosted model can have."""

from collections.abc import Iterator

import numpy as np

from svmd.app.errors import Finding, Notice
from svmd.app.learning.algorithms.findings import TrainingRows
from svmd.app.learning.algorithms.interface import Fitted
from svmd.solver.boosting.fit import BoostFit
from svmd.solver.boosting.stopping import HELD_OUT_ONE_IN, StoppingSplit
from svmd.solver.matrices import Floats, Indices

MORE_TIME = "Raise time_limit, or lower rounds or depth."
OVERFIT_GAP = 0.05  # fits_noise: training accuracy is at least this far above cross-validated accuracy
MIN_ROWS = 100  # for fits_noise. With fewer, such a gap may be chance


def out_of_time_warnings(fit: BoostFit) -> list[Notice]:
    count, total = fit.stop_reasons.count("time_limit"), len(fit.stop_reasons)
    message = f"{count} of {total} machines ran out of time and keep their rounds so far. {MORE_TIME}"
    return [Notice(code="not_converged", message=message)] if count else []


def stopping_skipped(y: Indices, weights: Floats, split: StoppingSplit | None) -> list[Notice]:
    """Warns of the classes that early stopping cannot hold out, in `split` or else in a shuffle."""
    sizes = np.bincount(y[weights > 0])
    if split:
        lacking = len(sizes) - len(np.intersect1d(y[split[0]], y[split[1]]))
        message = (
            f"Early stopping holds out one of the folds, and {lacking} of the {len(sizes)} classes are "
            "absent from it or from its training rows. Their machines were trained without early stopping."
        )
    else:
        lacking = int(np.count_nonzero(sizes < HELD_OUT_ONE_IN))
        message = (
            f"Early stopping needs {HELD_OUT_ONE_IN} rows of a class, and {lacking} of the {len(sizes)} "
            "classes have fewer. Their machines were trained without it."
        )
    return [Notice(code="early_stopping_skipped", message=message)] if lacking else []


def adaboost_findings(fitted: Fitted, rows: TrainingRows) -> list[Finding]:
    reasons, rounds = np.array(fitted.diagnostics.facts["stop_reasons"]), fitted.predictor.arrays["rounds"]
    no_votes = np.add.reduceat(fitted.diagnostics.arrays["vote"], np.cumsum(rounds) - rounds) == 0
    return [
        *_out_of_time(rounds[reasons == "time_limit"], len(rounds), fitted.parameters["rounds"]),
        *_no_edge(int(no_votes[reasons == "no_edge"].sum()), len(rounds), fitted.parameters["depth"]),
        *_fits_noise(fitted, rows),
    ]


def _out_of_time(kept: Indices, n_machines: int, asked: int) -> Iterator[Finding]:
    """An alarm if some machine has under half of the rounds that were asked for."""
    if not len(kept):
        return
    yield Finding(
        code="not_converged",
        severity="note" if 2 * kept.min() >= asked else "alarm",
        message="Boosting stopped at the time limit, before its last round.",
        evidence=f"{len(kept):,} of {n_machines:,} machines were cut short. The shortest has "
        f"{kept.min():,} of {asked:,} rounds.",
        advice=MORE_TIME,
    )


def _no_edge(no_votes: int, n_machines: int, depth: int) -> Iterator[Finding]:
    if not no_votes:
        return
    yield Finding(
        code="no_edge",
        severity="alarm",
        message="Boosting could not start, because its first tree was no better than chance.",
        evidence=f"In {no_votes:,} of {n_machines:,} machines the tree of depth {depth} got half of the "
        "weight wrong, so f is 0 everywhere.",
        advice="Raise depth if the class depends on features together, as in XOR. "
        "Otherwise add features that tell the classes apart.",
    )


def _fits_noise(fitted: Fitted, rows: TrainingRows) -> Iterator[Finding]:
    trained, held_out = float((fitted.winners == rows.y)[rows.counted].mean()), rows.held_out_accuracy
    if held_out is None or rows.count < MIN_ROWS or trained - held_out < OVERFIT_GAP:
        return
    remedy = "Lower" if fitted.parameters["early_stopping"] else "Set early_stopping=true, or lower"
    yield Finding(
        code="fits_noise",
        severity="note",
        message="Boosting has learnt details of its training rows that do not hold on others.",
        evidence=f"Training accuracy is {trained:.1%}, and cross-validated accuracy {held_out:.1%}. "
        "Each round gives more weight to the rows that are still wrong, mislabelled ones among them.",
        advice=f"{remedy} learning_rate, depth or rounds, and compare the cross-validated scores.",
    )
