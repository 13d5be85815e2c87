"""Reads the column that marks anomalies, in whichever convention it uses."""

import numpy as np

from svmd.app.data.columns.booleans import BOOLEANS, are_booleans
from svmd.app.data.columns.categories import category_key
from svmd.app.diagnostics.evaluation.labels import MAX_NAMED, SentLabels
from svmd.app.errors import Notice, ProblemError, listing, quote
from svmd.solver.matrices import Indices

ANOMALY_WORDS = {"anomaly", "anomalous", "abnormal", "outlier", "novelty", "fraud", "attack"}
NORMAL_WORDS = {"normal", "inlier", "ok", "benign"}


def read_marks(sent: SentLabels, anomaly_label: str | None) -> tuple[Indices, list[Notice]]:
    """1 for an anomaly, 0 for a normal row, and −1 for one with no usable mark."""
    present = zip(sent.spellings, sent.labels, strict=True)
    keys = [None if label is None else category_key(spelling) for spelling, label in present]
    sizes: dict[str, int] = {}
    counts = np.bincount(sent.codes[sent.codes >= 0], minlength=len(keys)).tolist()
    for key, count in zip(keys, counts, strict=True):
        if key is not None and count:
            sizes[key] = sizes.get(key, 0) + count
    if not sizes:
        return _unmarked(sent, "No row is marked. Name the column of marks in target, or send y with X")
    if anomaly_label is not None:
        anomalous, why = {category_key(anomaly_label)}, "as anomaly_label says"
    elif (found := _convention(sizes)) is not None:
        anomalous, why = found
    elif len(sizes) == 1:
        return _unmarked(
            sent, f"Every mark is {_quoted(set(sizes))}, which may mean either. Send anomaly_label"
        )
    else:
        detail = (
            f"The marks are {_quoted(set(sizes))}, and it is not clear which means an anomaly. Name it in "
            "anomaly_label, or use anomaly and normal, 1 and 0, or true and false."
        )
        raise ProblemError("unknown_labels", detail, field=sent.field)
    y = np.array([-1 if key is None else key in anomalous for key in (*keys, None)], np.intp)[sent.codes]
    sides = {"an anomaly": sizes.keys() & anomalous, "normal": sizes.keys() - anomalous}
    if sides["an anomaly"] <= {"anomaly"} and sides["normal"] <= {"normal"}:
        return y, []  # the model's own words need no warning
    read = " and ".join(f"{_quoted(marks)} as {meaning}" for meaning, marks in sides.items() if marks)
    message = f"Read {read}, {why}. That marks {np.count_nonzero(y == 1):,} of {sum(sizes.values()):,} rows."
    if anomaly_label is None:
        message += " If that is wrong, send anomaly_label."
    elif not sides["an anomaly"]:
        message += f" None is marked {quote(anomaly_label)}: check its spelling."
    return y, [Notice(code="marks_read", message=message)]


def _convention(sizes: dict[str, int]) -> tuple[set[str], str] | None:
    """The marks that mean an anomaly, and the reason. A lone 1 has none, since conventions differ on it."""
    keys = set(sizes)
    if keys == {"1"}:
        return None
    if "-1" in keys and keys <= {"-1", "1"}:
        return {"-1"}, "as scikit-learn does"
    if are_booleans(keys):
        return {key for key in keys if BOOLEANS[key]}, "by the usual convention"
    if keys & NORMAL_WORDS:
        return keys - NORMAL_WORDS, "by their meaning"
    if keys & ANOMALY_WORDS and len(keys - ANOMALY_WORDS) <= 1:
        return keys & ANOMALY_WORDS, "by their meaning"
    if len(keys) == len(set(sizes.values())) == 2:
        return {min(keys, key=sizes.__getitem__)}, "since anomalies are the rarer"
    return None


def _unmarked(sent: SentLabels, reason: str) -> tuple[Indices, list[Notice]]:
    message = f"Only the share of rows that are flagged is known. {reason}."
    return np.full(len(sent.codes), -1), [Notice(code="no_marks", message=message)]


def _quoted(keys: set[str]) -> str:
    return listing([quote(key) for key in sorted(keys)], MAX_NAMED)
