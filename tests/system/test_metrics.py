"""Metrics of work on other nodes, and without a database."""

import pytest

from tests.support.live import LINE, Worker, endless, eventually
from tests.support.metrics import scrape, value
from tests.support.postgres import on_both_databases


@on_both_databases
def test_an_api_reports_the_work_of_other_nodes(launch):
    api = launch(workers=0).ready()
    jobs = [api.submit(LINE), api.submit(LINE)]
    assert (value(api, "svmd_jobs_queued"), value(api, "svmd_live_workers")) == (2, 0)
    assert value(api, "svmd_oldest_queued_job_seconds") > 0

    worker = launch(Worker)
    models = [api.get(f"/jobs/{job}", wait=100)["model"] for job in jobs]
    running = api.submit(endless())
    api.wait_until_running(running)
    assert [value(api, f"svmd_{name}") for name in ("jobs_queued", "jobs_running", "live_workers")] == [
        0,
        1,
        1,
    ]
    api.http.post(f"/jobs/{running}/cancel")
    api.http.post(f"/jobs/{running}/cancel")
    api.http.delete(f"/models/{models[0]['id']}")
    api.sql("DELETE FROM jobs WHERE status = 'succeeded'")

    ended = [
        value(api, "svmd_jobs_ended_total", status=each) for each in ("succeeded", "failed", "cancelled")
    ]
    assert ended == [2, 0, 1]
    seconds = [model["fit_seconds"] for model in models]
    assert value(api, "svmd_fit_seconds_sum", algorithm="svm") == pytest.approx(sum(seconds))
    buckets = [each for each in scrape(api) if each.name == "svmd_fit_seconds_bucket"]
    assert buckets[-1].labels["le"] == "+Inf"
    assert all(each.value == sum(s <= float(each.labels["le"]) for s in seconds) for each in buckets)

    worker.process.terminate()
    eventually(lambda: value(api, "svmd_live_workers") == 0)


def test_metrics_outlast_the_database(launch):
    server = launch(workers=0).ready()
    assert value(server, "svmd_database_up") == 1
    server.sql("ALTER TABLE nodes RENAME TO gone")
    assert (value(server, "svmd_database_up"), value(server, "svmd_jobs_queued")) == (0, None)
    assert value(server, "svmd_http_requests_total", route="/metrics", status="200") == 3
