import gzip
import io
import json
from datetime import date

import polars as pl
import pytest

from tests.support.live import LINE, problem
from tests.support.replies import succeeded

RECORDS = [
    {"size": row % 7 + 10.5 * (row % 2), "colour": ["red", "blue", None][row % 3], "kind": "ab"[row % 2]}
    for row in range(30)
]
LIBSVM = b"+1 1:0.5 4000000:2\n-1 2:1\n+1 1:0.7\n-1 2:3\n"


def upload(server, content, filename="rows.csv", **fields):
    return server.http.post("/datasets/file", files={"file": (filename, content)}, data=fields)


def test_a_dataset_is_stored_listed_trained_on_and_deleted(server):
    dataset = succeeded(server.http.post("/datasets", json={"name": "shapes", "records": RECORDS}))
    path = f"/datasets/{dataset['id']}"
    assert (dataset["name"], dataset["n_rows"], dataset["n_columns"]) == ("shapes", 30, 3)
    shown = [(c["name"], c["kind"], c["n_missing"], c["n_distinct"]) for c in dataset["columns"]]
    assert shown == [
        ("size", "numeric", 0, 14),
        ("colour", "categorical", 10, 2),
        ("kind", "categorical", 0, 2),
    ]
    assert dataset["preview"]["rows"][1:3] == [["11.5", "blue", "b"], ["2.0", None, "a"]]
    assert len(dataset["preview"]["rows"]) == 20
    assert server.get(path) == dataset
    assert server.get("/datasets", limit=1)["items"] == [dataset | {"preview": None}]

    model = server.train({"dataset_id": dataset["id"], "target": "kind"})
    assert model["data_hash"] == server.train({"records": RECORDS, "target": "kind"})["data_hash"]
    total = server.get("/datasets")["total"]
    assert succeeded(server.http.delete(path))["id"] == dataset["id"]
    assert server.get("/datasets")["total"] == total - 1
    assert server.sql(f"SELECT 1 FROM chunks WHERE owner_id = '{dataset['id']}'") == []
    for response in (
        server.http.get(path),
        server.http.delete(path),
        server.http.delete(f"/datasets/{model['id']}"),
        server.http.get("/datasets/%00"),
        server.http.post("/train", json={"dataset_id": dataset["id"], "target": "kind"}),
    ):
        problem(response, 404, "dataset_not_found")
    answer = succeeded(server.http.post("/predict", json={"model_id": model["id"], "records": RECORDS[:2]}))
    assert answer["predictions"] == ["a", "b"]


def test_a_matrix_becomes_columns_with_its_labels_in_y(server):
    dataset = succeeded(server.http.post("/datasets", json=LINE | {"feature_names": ["a", "^b$"]}))
    assert dataset["preview"]["columns"] == ["a", "^b$ ", "y"]
    assert server.train({"dataset_id": dataset["id"], "target": "y"})["classes"] == [0, 1]


def test_a_file_is_named_after_itself_and_read_with_its_options(server):
    content = gzip.compress(b"1,5;a\n2,5;b\n1,5;a\n")
    dataset = succeeded(upload(server, content, "rows.csv.gz", delimiter="semicolon", header="false"))
    assert (dataset["name"], dataset["n_rows"]) == ("rows.csv.gz", 3)
    assert (dataset["columns"][0]["name"], dataset["columns"][0]["kind"]) == ("column_1", "numeric")
    assert succeeded(upload(server, content, name="mine"))["name"] == "mine"


def test_a_preview_is_small_and_holds_only_text(server):
    odd = {"*": ["é" * 5000], "^on$": [date(2024, 3, 1)], "far": [float("inf")]}
    pl.DataFrame(odd | {f"c{i}": [i] for i in range(120)}).write_parquet(file := io.BytesIO())
    dataset = succeeded(upload(server, file.getvalue()))
    assert (len(dataset["columns"]), len(dataset["preview"]["columns"])) == (123, 100)
    assert dataset["preview"]["rows"][0][:3] == ["é" * 200 + "…", "2024-03-01", "inf"]


def test_a_libsvm_file_stays_sparse_and_needs_no_target(server):
    dataset = succeeded(upload(server, LIBSVM, "rows"))
    assert (dataset["sparse"], dataset["n_rows"], dataset["n_columns"]) == (True, 4, 4)
    assert [column["n_distinct"] for column in dataset["columns"]] == [2, 3, 3, 2]
    assert dataset["preview"]["rows"][0] == ["1", "0.5", "0.0", "2.0"]
    assert server.train({"dataset_id": dataset["id"]})["classes"] == [-1, 1]


@pytest.mark.parametrize(
    ("body", "code", "field"),
    [
        ({}, "missing_field", "records"),
        ({"records": []}, "invalid_value", "records"),
        ({"records": [{}]}, "invalid_value", "records"),
        ({"records": [[1]]}, "invalid_value", "records"),
        ({"records": RECORDS, "y": [1]}, "option_does_not_apply", "y"),
        ({"records": RECORDS, "name": "a\0"}, "invalid_value", "name"),
        ({"X": [[1], [1, 2]]}, "ragged_rows", "X"),
        (LINE | {"y": []}, "length_mismatch", "y"),
        (LINE | {"y": [0, 1, "1", 0]}, "invalid_label", "y"),
        (LINE | {"feature_names": ["x", "y"]}, "invalid_value", "feature_names"),
    ],
)
def test_a_bad_request_stores_nothing(server, body, code, field):
    total = server.get("/datasets")["total"]
    assert problem(server.http.post("/datasets", json=body), 422, code)["field"] == field
    assert server.get("/datasets")["total"] == total


def test_a_bad_file_is_a_problem(server):
    problem(upload(server, b""), 422, "empty_file")
    problem(upload(server, b"%PDF-1.7"), 422, "unreadable_file")
    problem(upload(server, LIBSVM, sheet="a"), 422, "option_does_not_apply")


def test_the_example_works(server):
    (example,) = server.get("/openapi.json")["components"]["schemas"]["DatasetRequest"]["examples"]
    assert succeeded(server.http.post("/datasets", json=example))["n_rows"] == len(example["records"])


def parquet(rows):
    pl.DataFrame(rows).write_parquet(file := io.BytesIO())
    return file.getvalue()


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def arff(rows):
    head = "@relation r\n@attribute size real\n@attribute colour {red,blue}\n@attribute kind {a,b}\n@data\n"
    return (head + pl.DataFrame(rows).write_csv(include_header=False, null_value="?")).encode()


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("write", [parquet, json_lines, arff])
def test_every_format_gives_the_answers_of_its_records_on_every_route(server, write, pack):
    content = pack(write(RECORDS))
    expected = server.predict_records(server.train({"records": RECORDS, "target": "kind"})["id"], RECORDS)
    stored = {"dataset_id": succeeded(upload(server, content, "rows"))["id"], "target": "kind"}
    for model in (server.train_file(content, target="kind"), server.train(stored)):
        rows = server.predict_file(model["id"], content)
        assert list(rows[0])[:4] == ["size", "colour", "kind", "prediction"]
        assert [float(row["size"]) for row in rows] == [record["size"] for record in RECORDS]
        assert [float(row["decision_value"]) for row in rows] == pytest.approx(expected["decision_values"])


@pytest.mark.parametrize("write", [parquet, json_lines, lambda rows: pl.DataFrame(rows).write_csv()])
def test_names_that_polars_takes_for_patterns(server, write):
    names = ["^size$", "^.*$", "^kind$"]
    records = [dict(zip(names, record.values(), strict=True)) for record in RECORDS]
    plain = server.predict_records(server.train({"records": RECORDS, "target": "kind"})["id"], RECORDS)
    stored = {"dataset_id": succeeded(upload(server, write(records)))["id"]}
    model = server.train(stored, target="^kind$", numeric=["^size$"])
    answer = server.predict_records(model["id"], records)
    assert answer["decision_values"] == pytest.approx(plain["decision_values"])
    rows = server.predict_file(model["id"], write(records))
    assert list(rows[0])[:3] == names
    assert [row["prediction"] for row in rows] == plain["predictions"]


def test_a_pattern_name_beside_its_padded_twin_and_over_mixed_cells(server):
    records = [{"^a$": [1, "2", 3.5][row % 3], "^a$ ": row % 5, "y": row % 2} for row in range(30)]
    dataset = succeeded(server.http.post("/datasets", json={"records": records}))
    assert [column["n_distinct"] for column in dataset["columns"]] == [3, 5, 2]
    assert len(server.train({"dataset_id": dataset["id"], "target": "y"})["features"]) == 2


@pytest.mark.parametrize(
    "content",
    [b"a,b\n", b"\0\x01\x02" * 50, gzip.compress(json_lines(RECORDS))[:-20], parquet(RECORDS)[:-20], b"[]"],
    ids=["header only", "binary", "cut gzip", "cut parquet", "empty array"],
)
def test_a_file_without_rows_is_refused_on_every_route(server, content):
    routes = {"/datasets/file": {}, "/train/file": {"target": "b"}}
    for path, fields in (routes | {"/predict/file": {"model_id": server.train()["id"]}}).items():
        response = server.upload(path, content, **fields)
        assert response.status_code == 422
        assert response.json()["code"] in ("empty_file", "unreadable_file")


@pytest.mark.parametrize("write", [parquet, json_lines])
def test_nested_and_empty_columns_are_trained_on_and_come_back(server, write):
    content = write([record | {"tags": [row % 3], "none": None} for row, record in enumerate(RECORDS)])
    model = server.train_file(content, target="kind")
    assert model["features"] == ["size", "colour", "tags"]
    assert "nested_values" in [warning["code"] for warning in model["warnings"]]
    row = server.predict_file(model["id"], content)[1]
    assert (row["tags"], row["none"], row["prediction"]) == ("[1]", "", "b")
