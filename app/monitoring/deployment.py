"""The metrics of the whole deployment. They come from the database, as workers have no port to scrape."""

from collections.abc import Iterator

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.utils import floatToGoString
from sqlalchemy import Connection

from svmd.app.db.database import now
from svmd.app.jobs import nodes, store, totals
from svmd.app.jobs.schemas import UNFINISHED

ENDED = ("succeeded", "failed", "cancelled")


def deployment_metrics(connection: Connection) -> list[Metric]:
    workers = GaugeMetricFamily("svmd_live_workers", "Nodes that take jobs.", len(nodes.live_ids(connection)))
    return [workers, *_queue(connection), _finished_jobs(connection), _fit_times(connection)]


def _queue(connection: Connection) -> Iterator[Metric]:
    found = {row.status: row for row in store.unfinished_by_status(connection)}
    for status in UNFINISHED:
        jobs = found[status].jobs if status in found else 0
        yield GaugeMetricFamily(f"svmd_jobs_{status}", f"Jobs that are {status}.", jobs)
    waited = (now(connection) - found["queued"].oldest).total_seconds() if "queued" in found else 0
    yield GaugeMetricFamily("svmd_oldest_queued_job_seconds", "The age of the oldest queued job.", waited)


def _finished_jobs(connection: Connection) -> Metric:
    metric = CounterMetricFamily("svmd_jobs_ended", "Jobs that have ended.", labels=["status"])
    counts = {row.label: row.events for row in totals.read(connection, totals.FINISHED)}
    for status in ENDED:
        metric.add_metric([status], counts.get(status, 0))
    return metric


def _fit_times(connection: Connection) -> Metric:
    metric = HistogramMetricFamily("svmd_fit_seconds", "The fit_seconds of each model.", labels=["algorithm"])
    rows = totals.read(connection, totals.FITS)
    for algorithm in sorted({row.label for row in rows}):
        own = [row for row in rows if row.label == algorithm]
        buckets = [
            (floatToGoString(bound), sum(row.events for row in own if row.bucket <= bound))  # type: ignore[no-untyped-call]
            for bound in totals.FIT_BUCKETS
        ]
        metric.add_metric([algorithm], buckets, sum(row.seconds for row in own))
    return metric
