"""A large request, which a helper process handles, gets the same reply as a small one."""

import gzip
import json
import random

import pytest

from tests.support.large_bodies import MEBIBYTE, padded, post
from tests.support.live import LINE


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
