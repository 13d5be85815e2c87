"""Large bodies: their helper processes, their shared budget, and clients that stall."""

import gzip
import io
import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import polars as pl
import psutil
import pytest

from tests.support.large_bodies import MEBIBYTE, padded, post
from tests.support.live import LINE, Server, eventually, is_gone, problem, wait_until_gone
from tests.support.postgres import on_both_databases


def helpers(node):
    return [each for each in node.descendants() if not is_gone(each) and "svmd.app.helper" in each.cmdline()]


def has_room(server, length):
    with start_request(server, length, b"", "Expect: 100-continue\r\n") as client:
        return client.recv(100).startswith(b"HTTP/1.1 100")


def start_request(server, length, sent, header=""):
    url = server.http.base_url
    client = socket.create_connection((url.host, url.port), timeout=60)
    head = f"POST /predict HTTP/1.1\r\nHost: {url.host}\r\nContent-Type: application/json\r\n"
    client.sendall(f"{head}{header}Content-Length: {length}\r\n\r\n".encode() + sent)
    return client


@pytest.fixture(scope="module")
def model(server):
    return server.train(probability=False)["id"]


@on_both_databases
def test_a_request_that_waits_for_its_job_holds_no_helper(launch):
    server = launch(workers=0, helper_processes=1).ready()
    with ThreadPoolExecutor(1) as thread:
        waiting = thread.submit(post, server, "/train?wait=100", padded(LINE))
        (job,) = eventually(lambda: server.get("/jobs")["items"])
        assert post(server, "/datasets", padded(LINE)).status_code == 200
        assert not waiting.done()
        server.http.post(f"/jobs/{job['id']}/cancel").raise_for_status()
        assert waiting.result().headers["Location"] == f"/jobs/{job['id']}"


def test_a_stalled_client_loses_its_share_of_the_budget(server, model):
    settings = {"max_pending_bytes": 4 * MEBIBYTE, "transfer_timeout_seconds": 3}
    large = padded({"model_id": model, "X": LINE["X"]})
    with closing(Server(server.folder, workers=0, **settings)) as limited:
        assert post(
            limited.ready(), "/predict", padded({"model_id": model, "X": [[0, 0]]}, 9 << 20)
        ).is_success
        with start_request(limited, 5 * MEBIBYTE, b" " * 3 * MEBIBYTE) as uploader:
            eventually(lambda: not has_room(limited, len(large)))
            refusal = post(limited, "/predict", large)
            assert "SVMD_MAX_PENDING_BYTES" in problem(refusal, 503, "server_busy")["detail"]
            assert int(refusal.headers["Retry-After"]) > 0
            assert limited.predict(model, [[3, 3]])["predictions"] == [1]
            assert uploader.recv(4096).startswith(b"HTTP/1.1 408")
        assert post(limited, "/predict", large).is_success

        body = json.dumps({"model_id": model, "X": [[0.5, 1]] * 400_000}).encode()
        with start_request(limited, len(body), body) as reader:
            assert reader.recv(100).startswith(b"HTTP/1.1 200")
            problem(post(limited, "/predict", large), 503, "server_busy")
            eventually(lambda: has_room(limited, len(large)))
        assert "Traceback" not in limited.log()


def test_a_client_that_has_its_reply_holds_none_of_the_budget(server, model):
    large = padded({"model_id": model, "X": LINE["X"]})
    with closing(Server(server.folder, workers=0, max_pending_bytes=MEBIBYTE)) as limited:
        limited.ready()
        for _ in range(100):
            assert post(limited, "/predict", large).is_success
            assert has_room(limited, len(large))


def test_a_helper_is_replaced_when_it_dies_and_ends_with_its_server(server, model):
    large = padded({"model_id": model, "X": LINE["X"]})
    with closing(Server(server.folder, workers=0)) as node, ThreadPoolExecutor(1) as thread:
        node.ready().predict(model, LINE["X"])
        assert not helpers(node)
        pending = thread.submit(post, node, "/predict", large)
        eventually(lambda: helpers(node))[0].kill()  # while it starts
        problem(pending.result(), 500, "out_of_memory")

        assert post(node, "/predict", large).is_success
        (idle,) = helpers(node)
        idle.kill()
        eventually(lambda: idle.status() == psutil.STATUS_ZOMBIE and idle.num_threads() == 1)
        assert post(node, "/predict", large).json()["predictions"] == LINE["y"]

        running = helpers(node)
        node.process.kill()
        wait_until_gone(running)


def test_a_short_request_that_expands_goes_to_a_helper(server):
    file = gzip.compress(b"text,y\n" + (b"a" * 999 + b",0\n" + b"b" * 999 + b",1\n") * 10_000)
    with closing(Server(server.folder, workers=0)) as node:
        dataset = node.ready().upload("/datasets/file", file, name="expands").json()
        assert (dataset["name"], dataset["n_rows"]) == ("expands", 20_000)
        (helper,) = helpers(node)
        helper.kill()
        eventually(lambda: helper.status() == psutil.STATUS_ZOMBIE and helper.num_threads() == 1)
        reply = node.http.post("/train", json={"dataset_id": dataset["id"], "target": "absent"})
        problem(reply, 422, "unknown_column")
        assert helpers(node)


def test_a_helper_that_has_grown_much_is_stopped(server):
    """The file is small, and its table takes 1 GB."""
    file = io.BytesIO()
    pl.DataFrame(
        {str(number): pl.zeros(6_300_000, pl.Int8, eager=True) for number in range(20)}
    ).write_parquet(file)
    with closing(Server(server.folder, workers=0)) as node:
        problem(node.ready().upload("/train/file", file.getvalue(), target="absent"), 422, "unknown_column")
        assert not helpers(node)
        assert post(node, "/datasets", padded(LINE)).status_code == 200
        assert helpers(node)
