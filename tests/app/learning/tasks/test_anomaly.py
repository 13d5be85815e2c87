import numpy as np
import pytest
from sklearn.svm import OneClassSVM

from tests.support.live import problem

X = np.random.default_rng(0).normal(size=(300, 6)).round(4)
BODY = {"task": "anomaly", "X": X.tolist()}


def test_the_values_are_scikit_learns_and_no_more_than_nu_are_flagged(server):
    model = server.train(BODY)
    reply = server.predict(model["id"], X.tolist())
    values = np.array(reply["decision_values"])
    assert values == pytest.approx(OneClassSVM(nu=0.05, tol=1e-6).fit(X).decision_function(X), abs=3e-3)
    assert reply["predictions"] == np.where(values < 0, "anomaly", "normal").tolist()
    assert np.mean(values < 0) <= model["parameters"]["nu"] == 0.05
    assert model["classes"] is model["parameters"]["C"] is reply["inside_margin"] is None
    pairs = server.http.post(
        "/predict", json={"model_id": model["id"], "X": [[0] * 6], "include_pairs": True}
    )
    assert problem(pairs, 422, "wrong_task")["field"] == "include_pairs"


def test_a_file_needs_no_target_and_flagged_rows_are_counted(server):
    file = "load,site\n" + "".join(
        f"{500 + 20 * a:.1f},{'north' if b > 0 else 'south'}\n" for a, b in X[:, :2]
    )
    model = server.train_file(file, "loads.csv", task="anomaly", nu=0.1)
    assert (model["target"], model["features"]) == (None, ["load", "site"])
    rows = server.predict_file(model["id"], "load,site\n500,north\n900,north\n", "new.csv")
    assert [row["prediction"] for row in rows] == ["normal", "anomaly"]
    assert list(rows[0])[2:] == ["prediction", "decision_value", "distance"]
    lines = [line for line in server.http.get("/metrics").text.splitlines() if model["id"] in line]
    assert {line.split("{")[0]: float(line.split()[-1]) for line in lines} == {
        "svmd_predicted_rows_total": 2,
        "svmd_anomaly_rows_total": 1,
        "svmd_anomaly_ratio": 0.5,
    }


def test_columns_can_be_chosen_and_weigh_the_rows(server):
    records = [{"load": a, "code": int(b > 0), "fault": c > 2, "w": 2} for a, b, c in X[:, :3].tolist()]
    choices = {"ignore": ["fault"], "categorical": ["code"], "numeric": ["load"], "weight_column": "w"}
    model = server.train({"task": "anomaly", "records": records} | choices)
    assert [column["role"] for column in model["columns"]] == ["feature", "feature", "ignored", "weight"]


def test_a_constant_column_is_watched_only_if_it_is_named(server):
    body = {"task": "anomaly", "records": [{"load": load, "errors": 0} for load in X[:, 0].tolist()]}
    dropped, kept = server.train(body), server.train(body, numeric=["errors"])
    row = [{"load": 0.5, "errors": 9}]
    assert [warning["code"] for warning in dropped["warnings"]] == ["column_dropped"]
    assert server.predict_records(dropped["id"], row)["predictions"] == ["normal"]
    assert server.predict_records(kept["id"], row)["predictions"] == ["anomaly"]


def test_a_libsvm_file_needs_no_labels(server):
    file = "".join(f"1:{a} 2:{b}\n" for a, b in X[:, :2])
    model = server.train_file(file, "rows.libsvm", task="anomaly")
    assert server.predict(model["id"], [[9, 9]])["predictions"] == ["anomaly"]
    labelled = server.train_file("1 1:0\n1 1:1\n-1 1:9\n", "rows.libsvm", task="anomaly")
    assert [warning["code"] for warning in labelled["warnings"]] == ["labels_ignored"]


def test_folds_show_a_boundary_that_hugs_the_training_rows(server):
    smooth, tight = (server.train(BODY, folds=3, gamma=gamma) for gamma in (0.01, 2))
    assert smooth["scores"]["metrics"]["flagged"] < 0.1 < 0.5 < tight["scores"]["metrics"]["flagged"]
    assert [[each["code"] for each in model["warnings"]] for model in (smooth, tight)] == [
        [],
        ["gamma_too_large", "flags_too_many"],
    ]


def test_a_kernel_that_cannot_enclose_the_rows_is_warned_of(server):
    model = server.train(BODY, kernel="linear", scale="standard")
    assert "open_region" in [warning["code"] for warning in model["warnings"]]
    assert server.predict(model["id"], [[9] * 6])["decision_values"] == pytest.approx([0], abs=0.1)


def test_the_labels_of_a_dataset_made_from_x_and_y_are_no_feature(server):
    rows = {"X": [[0, 1], [1, 3], [2, 2], [4, 1]], "y": [0, 0, 1, 1]}
    model = server.train(
        {"dataset_id": server.http.post("/datasets", json=rows).json()["id"]}, task="anomaly"
    )
    assert model["features"] == ["x0", "x1"]
    assert [warning["code"] for warning in model["warnings"]] == ["labels_ignored"]
