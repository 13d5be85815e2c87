"""Large bodies: their helper processes, their shared budget, and clients that stall."""

import gzip
import json
import random
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

from tests.support.live import LINE, Server, eventually, is_gone, problem, wait_until_gone

MEBIBYTE = 1 << 20
JSON = {"Content-Type": "application/json"}


def padded(body, size=2 * MEBIBYTE):
    """The same JSON, with white space after its commas."""
    text = body if isinstance(body, str) else json.dumps(body)
    return text.replace(", ", "," + " " * (size // text.count(", ") + 1)).encode()


def post(server, path, content, **headers):
    return server.http.post(path, content=content, headers=JSON | headers)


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


def test_a_request_gets_the_same_reply_at_every_size(server, model):
    draw, statuses = random.Random(0), set()
    for _ in range(40):
        rows = [[draw.gauss(), draw.randint(0, 3)] for _ in range(draw.choice([2, 40]))]
        draw.choice(rows)[1:] = draw.choice([[1]] * 6 + [[], [None], ["2,5"], ["far"], [[1, {}]], [True]])
        records = [dict(zip(["x0", "x1"], row, strict=False)) for row in rows]
        y = [draw.choice([0, 1] * 50 + [None, "a"]) for _ in rows]
        labelled = [record | {"y": label} for record, label in zip(records, y, strict=True)]
        tensor = {"name": "X", "datatype": "FP64", "shape": [len(rows), 2], "data": rows}
        path, body = draw.choice(
            [
                ("/predict", {"model_id": model, "X": rows}),
                ("/predict?&", {"model_id": model, "records": records}),
                (f"/v2/models/{model}/infer", {"id": "1", "inputs": [tensor]}),
                (f"/models/{model}/evaluate", {"X": rows, "y": y}),
                (f"/models/{model}/evaluate", {"records": labelled, "target": "y"}),
                (f"/models/{model}/explain", {"records": records[:2]}),
                ("/datasets", {"records": labelled}),
                ("/datasets", {"X": rows, "y": y}),
            ]
        )
        key = {"Idempotency-Key": str(draw.random())}  # so a dataset is stored once, by the large request
        large, small = (post(server, path, padded(body, size), **key) for size in (2 * MEBIBYTE, 0))
        assert (large.status_code, large.content) == (small.status_code, small.content), (path, body)
        assert large.headers["content-type"] == small.headers["content-type"]
        statuses.add(small.status_code)
    assert statuses == {200, 422}


@pytest.mark.parametrize("repeats", [5_000, 60_000])
def test_a_long_reply_repeats_the_short_one(server, model, repeats):
    short = server.predict(model, LINE["X"], include_pairs=True)
    long = server.predict(model, LINE["X"] * repeats, include_pairs=True)
    assert long.keys() == short.keys()
    for name in ("predictions", "inside_margin"):
        assert long[name] == short[name] * repeats
    assert long["distances"][-4:] == pytest.approx(short["distances"])
    assert len(long["pair_decision_values"]) == len(long["decision_values"]) == 4 * repeats

    tensor = {"name": "X", "datatype": "FP64", "shape": [4 * repeats, 2], "data": LINE["X"] * repeats}
    outputs = [{"name": "predictions"}, {"name": "inside_margin", "parameters": {"binary_data": True}}]
    body = gzip.compress(json.dumps({"inputs": [tensor], "outputs": outputs}).encode())
    reply = post(server, f"/v2/models/{model}/infer", body, **{"Content-Encoding": "gzip"})
    length = int(reply.headers["Inference-Header-Content-Length"])
    assert json.loads(reply.content[:length])["outputs"][0]["data"] == long["predictions"]
    assert list(map(bool, reply.content[length:])) == long["inside_margin"]


@pytest.mark.parametrize("size", [MEBIBYTE // 2, 2 * MEBIBYTE])
def test_a_large_training_waits_for_its_job_and_its_name_is_seen_at_once(server, size):
    for labels in ([0, 0, 1, 1], [1, 1, 0, 0]):
        body = LINE | {"y": labels, "name": "large", "sample_weight": [1, 1, 1, 1]}
        job = post(server, "/train?wait=100", padded(body, size)).json()
        assert job == server.get(f"/jobs/{job['id']}")
        rows = {"model_id": "large", "X": LINE["X"]}
        assert post(server, "/predict", padded(rows)).json()["predictions"] == labels
        assert server.predict("large", LINE["X"])["predictions"] == labels
    counted = f'svmd_predicted_rows_total{{model_id="{job["model_id"]}"'
    (line,) = (line for line in server.http.get("/metrics").text.splitlines() if line.startswith(counted))
    assert line.endswith(" 8.0")


@pytest.mark.also_on_postgres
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
