"""No shape of request stalls the server or takes much memory. The figures are in the benchmark."""

import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

from benchmarks.large_requests import MB, SHAPES, TIMES_ALLOWED, measure, send, train_models
from benchmarks.service import Service
from tests.support.live import Server, endless

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads peak memory from /proc")


def as_service(server):
    return Service(server.url, server.process.pid, server.http)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Its database has the models."""
    folder = tmp_path_factory.mktemp("large")
    with closing(Server(folder)) as trainer:
        train_models(as_service(trainer.ready()))
    return folder


@pytest.fixture(scope="module")
def service(folder):
    with closing(Server(folder, workers=0)) as server:
        yield as_service(server.ready())
        assert "Traceback" not in server.log()


@pytest.mark.parametrize("name", [name for name in SHAPES if not name.startswith("file")])
def test_a_json_body_takes_little_memory(service, name):
    result = measure(service, SHAPES[name], megabytes=3)
    assert result.fits_memory, result


def test_the_shortest_strings_need_no_fixed_allowance(service):
    """At 3 MB the fixed allowance would hide 30 times the size."""
    result = measure(service, SHAPES["v2, strings"], megabytes=8)
    assert result.added_mb <= TIMES_ALLOWED * result.size_mb, result


def test_evaluating_millions_of_short_rows_takes_little_memory(folder):
    """On a new server, since memory that an earlier request freed would hide part of the peak."""
    with closing(Server(folder, workers=0)) as server:
        result = measure(as_service(server.ready()), SHAPES["evaluate, rows of one"], megabytes=16)
    assert result.fits_memory, result


def test_a_small_prediction_is_answered_while_a_large_one_is_stuck(service):
    shape = SHAPES["predict, rows of two"]
    body = shape.text(2 * MB)
    send(service, shape, body)
    (helper,) = psutil.Process(service.pid).children()
    with ThreadPoolExecutor(1) as thread:
        helper.suspend()
        try:
            large = thread.submit(send, service, shape, body)
            for _ in range(200):
                assert service.post("/predict", json={"model_id": "one", "X": [[1]]})["predictions"] == [1]
            assert not large.done()
        finally:
            helper.resume()
        large.result()


def test_a_node_keeps_its_job_while_it_takes_a_large_body(launch):
    server = launch(node_timeout_seconds=3).ready()
    train_models(as_service(server))
    job_id = server.submit(endless())
    trainer = server.wait_until_fitting(job_id)
    other = launch(node_timeout_seconds=3).ready()
    send(as_service(server), shape := SHAPES["predict, rows of two"], shape.text(34 * MB))
    assert server.trainers() == [trainer]
    assert job_id not in other.log()
    assert server.log().count("Job started") == 4  # the three models, and this job once
