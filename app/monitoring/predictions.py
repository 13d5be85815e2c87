"""Each model's share of rows inside its margin, or flagged as anomalies. A rise is a sign of data drift."""

from collections.abc import Iterator

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from svmd.app.prediction.counters import COUNTERS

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
    for model, (rows, _) in counts.items():
        predicted.add_metric(model[: len(LABELS)], rows)
    yield predicted
    for task, (stem, where) in WATCHED.items():
        total = CounterMetricFamily(f"{stem}_rows", f"Rows predicted {where}.", labels=LABELS)
        share = GaugeMetricFamily(f"{stem}_ratio", f"The share of rows predicted {where}.", labels=LABELS)
        for model, (rows, watched) in counts.items():
            if model.task == task:
                total.add_metric(model[: len(LABELS)], watched)
                share.add_metric(model[: len(LABELS)], watched / max(rows, 1))
        yield from (total, share)
