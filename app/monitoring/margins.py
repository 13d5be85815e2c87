"""Each model's share of predictions inside its margin. A rising share is a sign of data drift."""

from collections.abc import Iterator

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from svmd.app.prediction.counters import COUNTERS, ModelLabels


def margin_metrics() -> Iterator[Metric]:
    labels = ModelLabels._fields
    predicted = CounterMetricFamily(
        "svmd_predicted_rows", "Rows predicted, for recently used models.", labels=labels
    )
    inside_margin = CounterMetricFamily(
        "svmd_inside_margin_rows", "Rows predicted inside the margin.", labels=labels
    )
    share = GaugeMetricFamily(
        "svmd_inside_margin_ratio", "The share of predicted rows inside the margin.", labels=labels
    )
    for model, (rows, inside) in COUNTERS.counts().items():
        predicted.add_metric(model, rows)
        inside_margin.add_metric(model, inside)
        share.add_metric(model, inside / max(rows, 1))
    yield from (predicted, inside_margin, share)
