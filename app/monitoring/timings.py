"""How many requests were answered, and how fast. Only the event loop adds, so there is no lock to pay for."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from math import inf

from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.utils import floatToGoString

BUCKETS = (0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30, 120, inf)
BUCKET_NAMES = list(map(floatToGoString, BUCKETS))


@dataclass(slots=True)
class _Route:
    by_status: defaultdict[int, int] = field(default_factory=lambda: defaultdict(int))
    by_bucket: list[int] = field(default_factory=lambda: [0] * len(BUCKETS))
    seconds: float = 0


_routes: defaultdict[tuple[str, str], _Route] = defaultdict(_Route)


def count_request(method: str, route: str, status: int, seconds: float) -> None:
    counts = _routes[method, route]
    counts.by_status[status] += 1
    counts.by_bucket[bisect_left(BUCKETS, seconds)] += 1
    counts.seconds += seconds


def request_metrics() -> Iterator[Metric]:
    """Any thread may call it."""
    labels = ["method", "route"]
    requests = CounterMetricFamily("svmd_http_requests", "Requests answered.", labels=[*labels, "status"])
    latency = HistogramMetricFamily(
        "svmd_http_request_duration_seconds",
        "From a request's headers to the end of its reply.",
        labels=labels,
    )
    for route, counts in _routes.copy().items():
        for status, count in counts.by_status.copy().items():
            requests.add_metric([*route, str(status)], count)
        buckets = zip(BUCKET_NAMES, accumulate(counts.by_bucket), strict=True)
        latency.add_metric(route, list(buckets), counts.seconds)
    yield from (requests, latency)
