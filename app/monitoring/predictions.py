"""Each model's share of rows in each class, inside its margin, or flagged. A change is a sign of drift."""

from collections.abc import Iterator

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from svmd.app.prediction.counters import COUNTERS, MAX_CLASSES, OTHER_CLASSES, Counts, ModelLabels

LABELS = ("model_id", "name", "version")
# For each task that watches some rows: the stem of its metrics' names, and what those rows are.
WATCHED = {
    "classification": ("svmd_inside_margin", "inside the margin"),
    "anomaly": ("svmd_anomaly", "as anomalies"),
}


def prediction_metrics() -> Iterator[Metric]:
    counts = COUNTERS.counts()
    predicted = CounterMetricFamily(
        "svmd_predicted_rows", "Rows predicted, for recently used models.", labels=LABELS
    )
    for model, (rows, *_) in counts.items():
        predicted.add_metric(model[: len(LABELS)], rows)
    yield predicted
    yield from _class_metrics(counts)
    for task, (stem, where) in WATCHED.items():
        total = CounterMetricFamily(f"{stem}_rows", f"Rows predicted {where}.", labels=LABELS)
        share = GaugeMetricFamily(f"{stem}_ratio", f"The share of rows predicted {where}.", labels=LABELS)
        for model, (rows, watched, _) in counts.items():
            if model.task == task:
                total.add_metric(model[: len(LABELS)], watched)
                share.add_metric(model[: len(LABELS)], watched / max(rows, 1))
        yield from (total, share)


def _class_metrics(counts: dict[ModelLabels, Counts]) -> tuple[Metric, Metric]:
    labels = (*LABELS, "class")
    total = CounterMetricFamily(
        "svmd_predicted_class_rows",
        f"Rows predicted as each class. A model of over {MAX_CLASSES} has its last ones as {OTHER_CLASSES}.",
        labels=labels,
    )
    share = GaugeMetricFamily(
        "svmd_predicted_class_ratio", "The share of rows predicted as each class.", labels=labels
    )
    for model, (rows, _, by_class) in counts.items():
        for label, count in zip(model.classes, by_class, strict=True):
            total.add_metric([*model[: len(LABELS)], label], count)
            share.add_metric([*model[: len(LABELS)], label], count / max(rows, 1))
    return total, share
