"""Rows that are sent with ids are kept with their answers, within bounds."""

import signal
import sqlite3
import time
from contextlib import closing

import numpy as np
import pytest

from svmd.app.prediction.matrix_body import read_matrix_body
from tests.support.large_bodies import padded, post
from tests.support.live import LINE, eventually, problem
from tests.support.logged import erase, feedback, logged, stored
from tests.support.metrics import value

PETS = [{"kg": n + 0.5, "coat": "ab"[n % 2], "pet": "cat" if n < 10 else "dog"} for n in range(20)]


def by_id(rows, field="rows"):
    return dict(zip(rows.ids, getattr(rows, field), strict=True))


def numbered(count):
    return [f"r{n}" for n in range(count)]


@pytest.mark.also_on_postgres
def test_rows_with_ids_are_logged_as_they_were_sent_and_answered(server):
    model = server.train({"records": PETS, "target": "pet"}, probability=True)["id"]
    ids = ["plain", 'nul\0 "quote" \\ tab\t line\n é 😀', "'; DROP TABLE log_rows; --", "\1" * 256]
    records = [
        {"kg": 1, "coat": "a"},
        {"kg": None, "coat": "b\0\t\n", "spare": [1, {"deep": 10**30}]},
        {"KG": "18.5", "coat": "new"},
        {"kg": 19.25, "coat": "b"},
    ]
    server.predict_records(model, records)
    reply = server.predict_records(model, records, ids=ids)
    rows = logged(server, model)
    assert by_id(rows) == dict(zip(ids, records, strict=True))
    assert (set(rows.model_ids), set(rows.labels)) == ({model}, {None})
    served = zip(*map(reply.get, ("predictions", "decision_values", "inside_margin", "probabilities")))  # noqa: B905
    assert by_id(rows, "answers") == {key: (*each, None, None) for key, each in zip(ids, served, strict=True)}
    assert feedback(server, model, ids, ["cat"] * 4)["matched"] == 4


@pytest.mark.also_on_postgres
@pytest.mark.parametrize(("n_rows", "size"), [(1, 0), (30, 0), (600, 0), (4500, 0), (4500, 3 << 20)])
@pytest.mark.parametrize("named", [False, True])
def test_a_matrix_is_logged_on_every_path(server, n_rows, size, named):
    model = server.train(scale="standard")["id"]
    X, ids = np.random.default_rng(0).normal(size=(n_rows, 2)).tolist(), [f"[{n}]" for n in range(n_rows)]
    body = {"model_id": model, "X": X, "ids": ids} | ({"feature_names": ["x1", "x0"]} if named else {})
    if n_rows == 600:
        assert read_matrix_body(padded(body, 0))[0].ids == ids
    predictions = post(server, "/predict", padded(body, size)).json()["predictions"]
    rows = logged(server, model)
    assert by_id(rows) == {
        key: {"x1": x[0], "x0": x[1]} if named else x for key, x in zip(ids, X, strict=True)
    }
    answers = by_id(rows, "answers")
    assert [answers[key].prediction for key in ids] == predictions
    labelled = post(server, "/feedback", padded({"model_id": model, "ids": ids, "labels": predictions}, size))
    assert labelled.json() == {"matched": n_rows, "unmatched": 0, "warnings": []}


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"ids": ["a", "b"]}, "length_mismatch"),
        ({"ids": [7]}, "invalid_value"),
        ({"ids": [""]}, "invalid_value"),
        ({"ids": ["x" * 257]}, "invalid_value"),
        ({"ids": ["a"], "X": [[0]]}, "wrong_feature_count"),
    ],
)
def test_a_refused_prediction_logs_nothing(server, fields, code):
    model = server.train()["id"]
    problem(server.http.post("/predict", json={"model_id": model, "X": [[0, 0]]} | fields), 422, code)
    assert len(logged(server, model)) == 0


@pytest.mark.parametrize(
    "options",
    [
        {"target": "pet", "probability": True},
        {"target": "age", "task": "regression", "coverage": 0.8},
        {"task": "anomaly"},
    ],
)
def test_a_single_row_is_logged_as_it_is_in_a_batch(server, options):
    records = [pet | {"age": n % 7 + pet["kg"]} for n, pet in enumerate(PETS)]
    model = server.train({"records": records}, **options)["id"]
    row = records[3] | {"spare": ["\0\t\n", {"deep": 10**4000}]}
    server.predict_records(model, [row, row], ids=["first", "second"])
    server.predict_records(model, [row], ids=["alone\t"])
    post(server, "/predict", padded({"model_id": model, "records": [row], "ids": ["in a helper"]}))
    rows = logged(server, model)
    assert by_id(rows) == dict.fromkeys(["first", "second", "alone\t", "in a helper"], row)
    for answer in rows.answers:
        assert list(answer) == [pytest.approx(each) for each in rows.answers[0]]


def test_a_bad_id_is_reported_with_its_row(server):
    body = {"model_id": server.train()["id"], "X": [[0, 0]] * 3, "ids": ["a", "b", ""]}
    found = problem(server.http.post("/predict", json=body), 422, "invalid_value")
    assert (found["row"], found["detail"].startswith("ids at row 2 is ''")) == (2, True)


@pytest.mark.also_on_postgres
def test_a_log_is_deleted_with_its_model(server):
    first, second = (server.train(name="shortlived")["id"] for _ in range(2))
    for model in (first, second):
        server.predict(model, [[0, 0]], ids=["shortlived"])
    feedback(server, "shortlived", ["shortlived"], [0])
    server.predict(first, [[0, 0]], ids=["still buffered"])
    server.http.delete(f"/models/{first}").raise_for_status()
    assert logged(server, "shortlived").model_ids == [second]
    server.http.delete(f"/models/{second}").raise_for_status()
    for table in ("log_rows", "log_sizes"):
        assert server.sql(f"SELECT * FROM {table} WHERE model_id IN ('{first}', '{second}')") == []
    assert server.sql("SELECT * FROM log_changes WHERE id = 'shortlived'") == []


@pytest.mark.also_on_postgres
def test_a_log_is_bounded_by_size_and_by_age(launch):
    server = launch(prediction_log_bytes=30_000, prediction_log_retention_seconds=3).ready()
    quiet, busy = server.train()["id"], server.train()["id"]
    server.predict(quiet, [[0, 0]], ids=["oldest"])
    for ids in np.reshape(numbered(300), (6, 50)).tolist():
        server.predict(busy, [[0, 0]] * 50, ids=ids)
    logged(server, busy)
    eventually(lambda: server.sql("SELECT sum(n_bytes) FROM log_rows")[0][0] <= 30_000)
    assert set(numbered(300)[200:]) < set(stored(server, busy).ids) < set(numbered(300)[150:])
    assert stored(server, quiet).ids == ["oldest"]
    sums = server.sql("SELECT model_id, sum(n_bytes) FROM log_rows GROUP BY model_id")
    assert sorted(server.sql("SELECT * FROM log_sizes")) == sorted(sums)
    eventually(lambda: not server.sql("SELECT id FROM log_rows"))
    assert server.sql("SELECT * FROM log_sizes") == []


def test_a_locked_database_delays_no_prediction_and_drops_are_counted(launch, tmp_path):
    server = launch(prediction_log_buffer_bytes=5000, database_timeout_seconds=0.5, log_level="debug").ready()
    model = server.train({"records": PETS, "target": "pet"})["id"]
    secret = [{"kg": 1, "coat": "secret coat"}]
    server.predict_records(model, secret)
    with closing(sqlite3.connect(tmp_path / "svmd.db", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        for n in range(40):  # each would take the busy timeout, and fail, if it wrote
            server.predict_records(model, secret, ids=[f"secret id {n}"])
        server.wait_for_log("The database failed")
        assert 0 < value(server, "svmd_log_buffer_bytes") <= 5000
    n_kept = len(logged(server, model))
    assert 0 < n_kept < 40
    eventually(lambda: value(server, "svmd_log_written_rows_total") == n_kept)
    assert value(server, "svmd_log_dropped_rows_total") == 40 - n_kept

    large = {"model_id": model, "records": secret * 500, "ids": numbered(500)}
    assert post(server, "/predict", padded(large)).status_code == 200
    assert len(logged(server, model)) + value(server, "svmd_log_dropped_rows_total") == 540
    server.process.send_signal(signal.SIGTERM)
    server.process.wait(60)
    assert "rows were predicted, but left out of the prediction log" in server.log()
    assert "secret" not in server.log()


@pytest.mark.also_on_postgres
def test_a_clean_shutdown_writes_the_buffer(launch):
    server = launch().ready()
    model = server.train()["id"]
    server.predict(model, [[0, 0]] * 20_000, ids=numbered(20_000))
    server.process.send_signal(signal.SIGTERM)
    server.process.wait(60)
    assert server.sql("SELECT count(*) FROM log_rows") == [(20_000,)]


@pytest.mark.also_on_postgres
def test_labels_and_erasures_reach_the_buffer_of_another_replica(launch):
    first, second = launch(api_keys="full", predict_keys="limited"), launch(workers=0)
    model = second.ready().train(LINE, name="late")["id"]
    first.ready().http.headers["Authorization"] = "Bearer limited"
    first.predict("late", [[0, 0], [3, 3]], ids=["a", "b"])
    assert feedback(second, "late", ["a"], [0])["matched"] == 1
    first.predict("late", [[0, 0]], ids=["c"])
    assert erase(second, ["b", "c"]) == {"erased": 2, "unmatched": 0}
    for path in ("/feedback", "/log/erase"):
        problem(first.http.post(path, json={}), 403, "predict_only_key")

    # The replica freezes just after a write, so that its next rows are in its buffer and it holds no lock.
    def freeze_with_rows(ids):
        first.predict("late", [[0, 0]] * len(ids), ids=ids)
        first.process.send_signal(signal.SIGSTOP)

    first.predict("late", [[0, 0]], ids=["written"])
    eventually(lambda: "written" in stored(second, model).ids)
    time.sleep(0.03)
    freeze_with_rows(["labelled", "erased"])
    feedback(second, "late", ["labelled", "erased", "not yet predicted"], [0, 0, 0])
    feedback(second, "late@1", ["labelled"], [1])
    erase(second, ["erased"])
    first.process.send_signal(signal.SIGCONT)
    first.predict("late", [[0, 0]] * 2, ids=["not yet predicted", "b"])
    first.http.headers["Authorization"] = "Bearer full"
    expected = {"a": 0, "written": None, "labelled": 1, "not yet predicted": None, "b": None}
    assert by_id(logged(first, model), "labels") == expected
    assert second.sql("SELECT label FROM log_changes WHERE id = 'erased'") == [(None,)]


def test_a_file_is_logged_by_its_id_column(server):
    model = server.train({"records": PETS, "target": "pet"})["id"]
    file = "Tag;KG;coat;note\n007;1,5;a;x\n8;1.018,25;b;\n"
    server.predict_file(model, file, "pets.csv")
    for bad, code in ((file + ";1;a;y\n", "invalid_value"), (file.replace("Tag", "key"), "unknown_column")):
        problem(server.upload("/predict/file", bad, "pets.csv", model_id=model, id_column="tag"), 422, code)
    assert len(logged(server, model)) == 0
    reply = server.predict_file(model, file, "pets.csv", id_column="tag")
    rows = logged(server, model)
    assert by_id(rows) == {
        "007": {"kg": 1.5, "coat": "a", "note": "x"},
        "8": {"kg": 1018.25, "coat": "b", "note": None},
    }
    assert [answer.prediction for answer in rows.answers] == [row["prediction"] for row in reply]


def test_a_logged_date_does_not_depend_on_the_options_of_its_file(server):
    records = [{"born": f"2024-{n % 12 + 1:02}-20", "pet": "cat" if n % 12 < 6 else "dog"} for n in range(36)]
    model = server.train({"records": records, "target": "pet"})["id"]
    server.predict_file(model, "key,born\na,01/02/2024\n", "pets.csv", id_column="key", date_order="dmy")
    assert logged(server, model).rows == [{"born": "2024-02-01T00:00:00"}]
