"""A dataset of a model's labelled logged rows, and training on it with the model's own."""

import pytest

from tests.support.live import problem
from tests.support.logged import feedback, serve
from tests.support.replies import codes

CSV = "key;size;kind;weight;won\n" + "".join(
    f"K{n:04};{n},5;{'ab'[n % 2]};{1 + n % 3};{'yes' if n > 29 else 'no'}\n" for n in range(60)
)


def from_feedback(server, reference):
    response = server.http.post("/datasets", json={"feedback": reference})
    assert response.status_code == 200, response.text
    return response.json()


def retrained(server, model, original):
    both = [original.json()["id"], from_feedback(server, model["id"])["id"]]
    return server.train({"like": model["id"], "dataset_ids": both})


@pytest.mark.also_on_postgres
def test_feedback_has_the_training_columns_and_joins_with_them(launch):
    server = launch().ready()
    original = server.upload("/datasets/file", CSV, "won.csv")
    model = server.train({"dataset_id": original.json()["id"]}, target="won", weight_column="weight")
    records = [{"Size": n + 0.25, "kind": "b", "won": "guess", "note": "x"} for n in range(12)]
    ids, _ = serve(server, model["id"], records=records)
    feedback(server, model["id"], ids[1:], ["no"] * 10 + ["yes"])
    dataset = from_feedback(server, model["id"])
    assert dataset["preview"]["columns"] == ["key", "size", "kind", "weight", "won"]
    assert dataset["preview"]["rows"] == [
        [None, f"{n}.25", "b", "1", "yes" if n == 11 else "no"] for n in range(1, 12)
    ]
    notes = " ".join(warning["message"] for warning in dataset["warnings"])
    assert all(name in notes for name in ("'key'", "'weight'", "'note'"))
    joined = retrained(server, model, original)
    assert (joined["n_rows"], joined["features"], joined["classes"]) == (71, ["size", "kind"], ["no", "yes"])


@pytest.mark.parametrize(
    ("options", "labels"),
    [({}, [1, 0]), ({"task": "regression"}, [0.5, 2]), ({"task": "anomaly"}, ["normal", "normal"])],
)
def test_feedback_on_a_matrix_joins_with_it(server, options, labels):
    rows = {"X": [[n, n % 3] for n in range(8)]} | ({} if "normal" in labels else {"y": [0, 1] * 4})
    original = server.http.post("/datasets", json=rows)
    model = server.train(rows, **options)
    ids, _ = serve(server, model["id"], X=[[9, 1]])
    more, _ = serve(server, model["id"], "named", X=[[2, 10]], feature_names=["x1", "x0"])
    feedback(server, model["id"], ids + more, labels)
    dataset = from_feedback(server, model["id"])
    assert dataset["preview"]["columns"] == ["x0", "x1", "y"]
    assert [list(map(float, row[:2])) for row in dataset["preview"]["rows"]] == [[9, 1], [10, 2]]
    evaluation = server.http.post(f"/models/{model['id']}/evaluate", json={"dataset_id": dataset["id"]})
    assert evaluation.json()["n_rows"] == 2
    joined = retrained(server, model, original)
    assert (joined["n_rows"], joined["features"]) == (10, ["x0", "x1"])


def test_feedback_on_a_libsvm_file_is_sparse(server):
    original = server.upload("/datasets/file", "1 2:1 7:1\n-1 2:-1\n1 2:2\n-1 7:-2\n", format="libsvm")
    model = server.train({"dataset_id": original.json()["id"]})
    ids, _ = serve(server, model["id"], records=[dict.fromkeys(model["features"], 0) | {"7": 3}])
    feedback(server, model["id"], ids, [1])
    dataset = from_feedback(server, model["id"])
    assert (dataset["sparse"], dataset["preview"]["columns"]) == (True, ["label", "7"])
    assert retrained(server, model, original)["n_rows"] == 5


def test_feedback_on_a_libsvm_regression_joins_with_it(server):
    original = server.upload("/datasets/file", "0.5 1:1\n1.5 1:2\n2.5 1:3\n4 1:5\n")
    model = server.train({"dataset_id": original.json()["id"]}, task="regression")
    ids, _ = serve(server, model["id"], X=[[1], [2]])
    feedback(server, model["id"], ids, [0.7, 2])
    assert retrained(server, model, original)["n_rows"] == 6


@pytest.mark.parametrize("n_rows", [1, 2])
def test_feedback_on_a_matrix_gives_a_vector_column_its_lists(server, n_rows):
    records = [{"size": n % 4, "place": [n + 0.5, n % 3], "y": n % 2} for n in range(12)]
    original = server.http.post("/datasets", json={"records": records})
    model = server.train({"dataset_id": original.json()["id"]}, target="y")
    ids, _ = serve(server, model["id"], X=[[0.5, 1.5, 2.5], [3.5, 4.5, 5.5]][:n_rows])
    feedback(server, model["id"], ids, [0, 1][:n_rows])
    rows = from_feedback(server, model["id"])["preview"]["rows"]
    assert rows == [["0.5", "[1.5, 2.5]", "0"], ["3.5", "[4.5, 5.5]", "1"]][:n_rows]
    assert retrained(server, model, original)["n_rows"] == 12 + n_rows


def test_feedback_leaves_out_features_that_an_imported_model_lacks(server):
    exported = server.http.get(f"/models/{server.train()['id']}/export?format=libsvm")
    model = server.upload("/models/import", exported.content).json()
    ids, _ = serve(server, model["id"], X=[[1.5, 2.5, 3.5]])
    feedback(server, model["id"], ids, model["classes"][:1])
    assert from_feedback(server, model["id"])["preview"]["rows"][0][:-1] == ["1.5", "2.5"]


def test_a_name_covers_its_versions_of_one_task_and_gives_an_id_once(server):
    for options, prefix in [({"task": "regression"}, "other"), ({}, "row"), ({}, "row")]:
        model = server.train(name="covered", **options)
        ids, _ = serve(server, model["id"], prefix, X=[[n, n] for n in range(5 - model["version"])])
        feedback(server, model["id"], ids, [1] * len(ids))
    server.train(name="covered", task="anomaly", y=None)
    dataset = from_feedback(server, "covered")
    assert (dataset["n_rows"], codes(dataset)) == (3, ["rows_skipped"])
    assert from_feedback(server, "covered@1")["n_rows"] == 4


def test_feedback_that_cannot_be_a_dataset_is_refused(server):
    def refusal(status, code, **body):
        return problem(server.http.post("/datasets", json=body), status, code)["field"]

    model_id = server.train()["id"]
    serve(server, model_id, X=[[0, 0]])
    assert refusal(422, "no_labelled_rows", feedback=model_id) == "feedback"
    assert refusal(404, "model_not_found", feedback="absent") == "feedback"
    assert refusal(422, "option_does_not_apply", feedback=model_id, X=[[1]]) == "X"
