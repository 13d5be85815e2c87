"""The fast paths of serving must answer as the general ones do."""

import json
import random

import numpy as np
import pytest

NAMES = ["a", "b", "c"]
ODD_CELLS = [None, True, "1.5", "n/a", "far", [1], {}, 10**400, 1e308, -1e9, float("nan"), float("inf")]


@pytest.fixture(scope="module")
def models(server):
    X = np.random.default_rng(0).normal(size=(60, 3))
    y = np.digitize(X.sum(axis=1), [-1, 1]).tolist()
    records = [
        dict(zip(NAMES, x, strict=True)) | {"y": label} for x, label in zip(X.tolist(), y, strict=True)
    ]
    matrix = {"X": X.tolist(), "y": [label > 0 for label in y], "feature_names": NAMES}
    return [server.train(body)["id"] for body in (matrix, {"records": records, "target": "y"})]


def some_request(draw, models):
    def cell():
        return draw.choice(ODD_CELLS if draw.random() < 0.05 else [draw.gauss(), draw.randint(-2, 2)])

    rows = [[cell() for _ in range(draw.choice([3] * 20 + [0, 2, 4]))] for _ in range(draw.choice([1, 1, 3]))]
    records = [dict(zip(NAMES, row, strict=False)) for row in rows]
    if draw.random() < 0.3:  # a batch, long enough to be read straight into an array
        rows = [[draw.gauss() for _ in NAMES] for _ in range(100)] + rows
    body = {"model_id": draw.choice(models)} | draw.choice([{"X": rows}, {"records": records}])
    slips = [
        {"model_id": "absent"},
        {"X": []},
        {"X": rows, "records": records},
        {"x": 1},
        {"include_pairs": 1},
    ]
    slips += [{"records": None}, {"model_id": "["}, {"model_id": 1}, {"X": [*rows, [[1], [2], [3]]]}]
    body |= draw.choice(slips + [{}, {"include_pairs": True}] * 10)
    text = json.dumps(body)
    twice = text[:-1] + ', "X": [[1, 2, 3]]}'
    return {
        "content": draw.choice([text] * 20 + [text[:-1], "", "[" * 100, f"\ufeff{text}", twice]),
        "headers": {
            "content-type": draw.choice(["application/json"] * 20 + ["text/csv"]),
            "x-request-id": "1",
        },
    }


def test_the_shortcut_gives_the_bytes_that_the_route_gives(server, models):
    draw, statuses = random.Random(0), set()
    for _ in range(400):
        request = some_request(draw, models)
        short, long = (server.http.post(path, **request) for path in ("/predict", "/predict?&"))
        assert long.request.url.query  # any query string, even an empty one, skips the shortcut
        del short.headers["date"], long.headers["date"]
        assert (short.status_code, short.headers.raw) == (long.status_code, long.headers.raw)
        assert short.content == long.content
        statuses.add(short.status_code)
    assert statuses == {200, 400, 404, 415, 422}


def test_plain_numbers_are_read_as_their_text_is(server, models):
    draw = random.Random(1)
    for _ in range(30):
        values = [[draw.choice([draw.gauss(), draw.randint(-50, 50)]) for _ in NAMES] for _ in range(2)]
        rows, model = values[: draw.choice([1, 2])], draw.choice(models)
        plain = [dict(zip(NAMES, row, strict=True)) for row in rows]
        texts = [{name: f"{value:.17e}" for name, value in record.items()} for record in plain]
        expected = server.predict_records(model, texts)
        assert server.predict_records(model, plain) == server.predict(model, rows) == expected


def test_plain_categories_are_read_as_their_other_spellings_are(server):
    draw = random.Random(2)
    choices = {"plan": ["Basic", "Gold", "No plan"], "member": [True, False], "zone": [1, 2.5, "East"]}

    def record():
        return {"age": draw.randint(18, 80)} | {name: draw.choice(each) for name, each in choices.items()}

    records = [record() for _ in range(200)] + [record() | {"plan": "Rare"}]
    labelled = [each | {"y": draw.choice("abc")} for each in records]
    model = server.train({"records": labelled, "target": "y", "categorical": list(choices)})["id"]
    for plain in (records[:1], records[-1:], records, [record() | {"age": 1e6}]):
        padded = [{name: f" {value} " for name, value in each.items()} for each in plain]
        assert server.predict_records(model, plain) == server.predict_records(model, padded)
