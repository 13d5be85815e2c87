"""A model with a vector column, through every route that takes or gives one."""

import json

import numpy as np
import onnxruntime
import pytest

from tests.support.archives import unzipped
from tests.support.exchanging import ask_everything, blobs, export, imported, libsvm_text
from tests.support.live import problem

X, Y = blobs([1, 2, 3], n=90, width=12)
TOWNS = ["Oslo", "Lima"] * 45
ALONE = [{"v": x, "y": y} for x, y in zip(X.tolist(), Y, strict=True)]
NUMERIC = [{"v": x[:11], "size": x[11] * 9, "y": y} for x, y in zip(X.tolist(), Y, strict=True)]
MIXED = [row | {"town": town} for row, town in zip(NUMERIC, TOWNS, strict=True)]
MIXED[3] = MIXED[3] | {"v": None}


@pytest.fixture(scope="module")
def numeric(server):
    return server.train({"records": NUMERIC, "target": "y"})


@pytest.fixture(scope="module")
def mixed(server):
    return server.train({"records": MIXED, "target": "y", "folds": 3, "kernel": "linear"})


def test_a_column_scores_as_its_numbers_do_as_x(server):
    matrix = server.train({"X": X.tolist(), "y": Y, "folds": 3})
    dataset = server.http.post("/datasets", json={"records": ALONE}).json()
    assert (dataset["columns"][0]["kind"], dataset["warnings"]) == ("vector", [])
    source = {"dataset_id": dataset["id"], "target": "y", "folds": 3}
    assert server.train(source, scale="none")["scores"] == matrix["scores"]
    accuracies = [model["scores"]["metrics"]["accuracy"] for model in (server.train(source), matrix)]
    assert accuracies[0] == pytest.approx(accuracies[1], abs=0.03)


def test_every_way_to_predict_agrees(server, mixed):
    expected = server.predict_records(mixed["id"], MIXED)["predictions"]
    assert np.mean(np.equal(expected, Y)) > 0.9
    lines = [f'{row["town"]},"{np.array(row["v"]) if row["v"] else ""}",{row["size"]}' for row in MIXED]
    scored = server.predict_file(mixed["id"], "\n".join(["town,v,size", *lines]))
    assert [int(row["prediction"]) for row in scored] == expected

    base = f"/v2/models/{mixed['id']}"
    assert server.get(base)["inputs"][0] == {"name": "v", "datatype": "FP64", "shape": [-1, 11]}
    columns = {name: [row[name] for row in MIXED] for name in ("v", "size", "town")}
    columns["v"][3] = [None] * 11
    inputs = [
        {"name": name, "datatype": kind, "shape": list(np.shape(columns[name])), "data": columns[name]}
        for name, kind in (("v", "FP32"), ("size", "FP64"), ("town", "BYTES"))
    ]
    assert server.http.post(f"{base}/infer", json={"inputs": inputs}).json()["outputs"][0]["data"] == expected
    inputs[0] |= {"shape": [99, 10], "data": [0] * 990}
    assert "[rows, 11]" in server.http.post(f"{base}/infer", json={"inputs": inputs}).json()["error"]

    session = onnxruntime.InferenceSession(export(server, mixed, "onnx"))
    feeds = {name: np.array(cells, object if name == "town" else float) for name, cells in columns.items()}
    assert session.run(["predictions"], feeds)[0].tolist() == expected


def test_a_wrong_length_or_a_bare_number_is_refused(server, numeric):
    for cell, code in (([1, 2], "ragged_rows"), (3, "invalid_value")):
        body = {"model_id": numeric["id"], "records": [{"v": cell, "size": 1}]}
        assert "11" in problem(server.http.post("/predict", json=body), 422, code)["detail"]


def test_an_exported_copy_answers_every_route(server, mixed):
    archive = export(server, mixed)
    headers = [json.loads(data) for name, data in unzipped(archive).items() if name.endswith(".json")]
    assert [header["format"] for header in headers] == [2]
    copy = imported(server, archive)
    replies = ask_everything(server, copy, {"records": MIXED}, {})
    assert {page: reply.status_code for page, reply in replies.items()} == dict.fromkeys(replies, 200)
    assert replies["evaluate"].json()["metrics"]["accuracy"] == mixed["training_accuracy"]
    first = server.get(f"/models/{copy['id']}/inputs")["items"][0]
    assert (first["kind"], first["length"]) == ("vector", 11)
    assert first["typical"] in [row["v"] for row in MIXED]


def test_an_explanation_treats_the_column_as_one(server, numeric, mixed):
    flat = [*NUMERIC[0]["v"], NUMERIC[0]["size"]]
    for model, rows in ((mixed, {"records": MIXED[2:4]}), (numeric, {"X": [flat]})):
        reply = server.http.post(f"/models/{model['id']}/explain", json=rows)
        for found in reply.json()["explanations"]:
            shares, flip = found["contributions"], found["flip"]
            assert sorted(each["column"] for each in shares) == sorted(model["features"])
            total = sum(each["contribution"] for each in shares)
            assert total == pytest.approx(found["decision_value"] - found["baseline"], abs=1e-3)
            assert [change["column"] for change in flip["changes"]].count("v") == 1
            assert "v moved by a distance of" in found["summary"]
            changed = {"X": [flip["x"]]} if "X" in rows else {"records": [flip["record"]]}
            again = server.http.post("/predict", json={"model_id": model["id"]} | changed).json()
            assert again["predictions"] == [flip["prediction"]] != [found["prediction"]]


def test_libsvm_numbers_the_components_in_place(server, numeric):
    flat = [[*row["v"], row["size"]] for row in NUMERIC]
    expected = server.predict_records(numeric["id"], NUMERIC)["predictions"]
    copy = imported(server, export(server, numeric, "libsvm"), export(server, numeric, "libsvm-range"))
    for model in (numeric, copy):
        assert server.predict(model["id"], flat)["predictions"] == expected
        scored = server.predict_file(model["id"], libsvm_text(flat, Y))
        assert [int(row["prediction"]) for row in scored] == expected


def test_the_report_of_an_anomaly_model_of_points(server):
    model = server.train({"records": [{"v": x} for x in X[:, :2].tolist()], "task": "anomaly", "nu": 0.2})
    report = server.http.get(f"/models/{model['id']}/report")
    assert "as a whole" in report.text
    assert "v[1]" in report.text


def test_lists_in_y_are_multi_label(server):
    reply = server.http.post("/train", json={"X": [[0], [1]], "y": [["a", "b"], ["a"]]})
    assert "multi-label" in problem(reply, 422, "invalid_label")["detail"]
