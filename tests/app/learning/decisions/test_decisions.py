"""A decision, from the request to every way of predicting."""

import base64
import io
import json
from functools import reduce
from operator import getitem

import numpy as np
import onnxruntime
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import f1_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.svm import SVC

from tests.support.archives import closed, opened
from tests.support.exchanging import export, imported, try_import
from tests.support.live import problem
from tests.support.replies import messages


def rows(n=600, seed=0, signal=1.5):
    """The rare class, 0, is the earlier one."""
    random = np.random.default_rng(seed)
    y = (random.random(n) > 0.2).astype(int)
    X = (random.normal(size=(n, 2)) + signal * y[:, None] * [1, 0]).astype(np.float32)
    return {"X": X.tolist(), "y": y.tolist()}


BODY = rows() | {"positive_class": "0"}
NEW = rows(3000, seed=1)


@pytest.mark.parametrize(
    "options",
    [
        {"kernel": "linear", "probability": True},
        {"multiclass": "ovr", "class_weight": "balanced"},
        {"algorithm": "logistic_regression"},
        {"algorithm": "adaboost", "rounds": 10},
    ],
)
def test_every_way_of_predicting_obeys_the_rule(server, options):
    model = server.train(BODY, min_recall=0.9, **options)
    decision, X, y = model["decision"], np.array(NEW["X"]), np.array(NEW["y"])
    reply, cut = server.predict(model["id"], NEW["X"]), decision["decision_value"]
    labels, f = reply["predictions"], np.array(reply["decision_values"])
    assert (decision["positive_class"], decision["rule"], decision["recall"] >= 0.9) == (
        0,
        "min_recall",
        True,
    )
    assert labels == (f > cut).tolist() != (f > 0).tolist()
    assert "label_not_most_probable" not in messages(reply)
    for recall in (np.mean(f[y == 0] <= cut), model["validation"]["per_class"][0]["recall"]):
        assert recall == pytest.approx(0.9, abs=0.09)
    assert model["scores"]["metrics"]["recall"] == model["validation"]["per_class"][0]["recall"]
    assert model["training_accuracy"] == np.mean(
        np.equal(server.predict(model["id"], BODY["X"])["predictions"], BODY["y"])
    )

    moved = int(np.argmax((f > 0) != labels))
    one = server.predict(model["id"], [NEW["X"][moved]])
    assert (one["predictions"], one["distances"]) == ([0], pytest.approx([reply["distances"][moved]]))
    file = "x0,x1\n" + "".join(f"{a},{b}\n" for a, b in NEW["X"])
    assert [int(row["prediction"]) for row in server.predict_file(model["id"], file, "a.csv")] == labels
    tensor = {"name": "X", "datatype": "FP64", "shape": X.shape, "data": X.ravel().tolist()}
    inferred = server.http.post(f"/v2/models/{model['id']}/infer", json={"inputs": [tensor]}).json()
    assert inferred["outputs"][0]["data"] == labels
    copy = imported(server, export(server, model))
    assert (copy["decision"], server.predict(copy["id"], NEW["X"])["predictions"]) == (decision, labels)
    if "rounds" not in options:
        session = onnxruntime.InferenceSession(export(server, model, "onnx"))
        names = ["predictions", "distances", "inside_margin"]
        for name, found in zip(names, session.run(names, {"X": X.astype(np.float32)}), strict=True):
            assert_allclose(found, reply[name], atol=1e-8, err_msg=name)
    if "kernel" in options:
        response = server.http.get(f"/models/{model['id']}/export?format=libsvm")
        assert json.loads(response.headers["Svmd-Warnings"])[0]["code"] == "decision_in_intercept"
        again = server.predict(imported(server, response.content)["id"], NEW["X"])
        assert again["predictions"] == labels
        assert_allclose(again["probabilities"], reply["probabilities"], atol=1e-6)


@pytest.mark.parametrize("positive", [0, 1])
def test_a_threshold_is_a_probability_of_the_positive_class(server, positive):
    reply = server.predict(server.train(BODY, threshold=0.3, positive_class=str(positive))["id"], NEW["X"])
    wanted = np.array(reply["probabilities"])[:, positive] >= 0.3
    assert 0 < wanted.mean() < 1
    assert (np.equal(reply["predictions"], positive) == wanted).all()


def test_tuning_and_held_out_values_are_about_the_positive_class(server):
    options = {"tune": True, "metric": "f1", "C_grid": [1], "gamma_grid": [0.5]}
    model, unasked = (server.train(body, **options) for body in (BODY, rows()))
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    f = cross_val_predict(SVC(gamma=0.5), BODY["X"], BODY["y"], cv=folds, method="decision_function")
    for each, positive in ((model, 0), (unasked, 1)):
        expected = pytest.approx(f1_score(BODY["y"], f > 0, pos_label=positive), abs=0.01)
        assert each["tuning"]["best"]["score"] == each["scores"]["metrics"]["f1"] == expected
        assert ("positive_class_is_larger" in messages(each)) == positive
    assert (model["decision"]["rule"], unasked["decision"]) == (None, None)
    header = opened(file := export(server, model))["model.json"]
    assert header["format"] == 1
    assert "held_out.npz" not in opened(file)
    held_out = np.load(io.BytesIO(base64.b64decode(header["held_out"])))
    assert_allclose(held_out["values"], f, atol=0.1)  # a search solves its cells roughly
    own, copied = (server.get(f"/models/{each['id']}/curve") for each in (model, imported(server, file)))
    assert own["items"] == copied["items"]


@pytest.mark.parametrize(
    "options",
    [
        {"groups": [str(row // 4) for row in range(60)]},
        {"folds": 60},
        {"tune": True, "outer_folds": 2, "metric": "average_precision", "C_grid": [1, 4], "gamma_grid": [1]},
        {"X": None, "y": None, "target": "y", "time_column": "day"},
    ],
)
def test_a_rule_is_met_on_any_folds(server, options):
    body = rows(60, signal=3)
    if "target" in options:
        body["records"] = [{"day": at, "x": x[0], "y": body["y"][at]} for at, x in enumerate(body["X"])]
    model = server.train(body | options, positive_class="0", min_recall=0.8)
    recall = model["decision"]["recall"]
    assert recall >= 0.8 or recall == model["scores"]["metrics"]["recall"]
    assert "held-out rows of '0'" in messages(model)["decision_rough"]
    held = server.get(f"/models/{model['id']}/held-out", limit=100)["items"]
    assert (len(held) < 60) == ("target" in options)
    assert all(each["label"] == body["y"][each["row"]] for each in held)
    right = np.mean([each["prediction"] == each["label"] for each in held])
    assert model["scores"]["metrics"]["accuracy"] == pytest.approx(right)
    assert imported(server, export(server, model))["scores"] == model["scores"]


def test_a_comparison_is_about_the_positive_class(server):
    body = rows() | {"families": ["logistic_regression"], "metric": "f1", "folds": 2}
    body["y"] = list(map(bool, body["y"]))
    named, unasked = (
        server.http.post("/compare?wait=100", json=body | more).json()["comparison"]
        for more in ({"positive_class": "False"}, {})
    )
    assert named["families"][0]["scores"]["f1"] < 0.7 < 0.85 < unasked["families"][0]["scores"]["f1"]
    assert ["positive_class_is_larger" in messages(each) for each in (named, unasked)] == [False, True]
    assert named["train_request"]["positive_class"] == "False"


def test_accuracy_that_a_rule_gives_up_is_no_fault_of_the_model(server):
    good, noise = (
        server.train(BODY | rows(signal=each), kernel="linear", class_weight="balanced", min_recall=1)
        for each in (1.5, 0)
    )
    assert good["validation"]["accuracy"] < good["validation"]["baseline_accuracy"]
    assert ["near_baseline" in messages(each) for each in (good, noise)] == [False, True]


def test_a_lopsided_rule_is_not_blamed_on_the_fit(server):
    model = server.train(BODY, loss="squared_hinge", C=0.01, min_recall=0.9)
    findings = server.get(f"/models/{model['id']}/diagnostics")["findings"]
    assert {each["code"]: each["severity"] for each in findings}["many_support_vectors"] == "note"
    found = messages(server.train(BODY, kernel="linear", threshold=1e-9))
    for code in ("predicts_one_class", "class_missed"):
        assert "whether threshold asks too much" in found[code]


def test_a_rule_that_only_luck_meets_is_not_believed(server):
    model = server.train(rows(300, seed=7, signal=0.4), positive_class="0", min_precision=0.4)
    assert "on the rows that chose it" in messages(model)["decision_rough"]
    assert model["decision"]["precision"] == model["scores"]["metrics"]["precision"] < 0.35


def test_a_model_of_two_scores_is_neither_cut_nor_doubted_by_rounding(server):
    body = rows(signal=3)
    body["X"] = [[float(a > 1.5), b] for a, b in body["X"]]  # the second column gets a weight of nearly 0
    model = server.train(body, kernel="linear", positive_class="0", min_recall=0.5)
    reply = server.predict(model["id"], body["X"])
    assert_allclose(np.abs(reply["decision_values"]), 1, atol=1e-3)
    assert reply["predictions"] == [a for a, _ in body["X"]]
    assert not any(reply["inside_margin"])
    inner = body["X"][np.abs(reply["decision_values"]).argmin()]
    assert server.predict(model["id"], [inner])["inside_margin"] == [False]
    plain = server.train(body, kernel="linear", folds=5)
    assert [each["decision_value"] for each in server.get(f"/models/{plain['id']}/curve")["items"]] == [1, -1]


@pytest.mark.parametrize(
    ("options", "code", "words"),
    [
        ({"threshold": 0.5, "miss_cost": 2}, "option_does_not_apply", "Give only one"),
        ({"min_recall": 0.9, "y": [0, 1, 2] * 200}, "option_does_not_apply", "min_recall is for two classes"),
        ({"miss_cost": 2, "task": "regression", "positive_class": None}, "option_does_not_apply", "task="),
        ({"positive_class": "2"}, "invalid_value", "Choose from '0', '1'"),
        ({"miss_cost": 2, "y": [0] + [1] * 599}, "invalid_value", "too few to split"),
        ({"min_precision": 0.9} | rows(signal=0), "unreachable_target", "Ask for at most 0."),
        ({"miss_cost": 2, "time_limit": 1e-9}, "no_held_out_rows", "Raise time_limit"),
    ],
)
def test_a_rule_that_cannot_be_met_is_refused(server, options, code, words):
    assert words in problem(server.http.post("/train?wait=100", json=BODY | options), 422, code)["detail"]


def test_a_damaged_decision_is_not_imported(server):
    file = export(server, server.train(BODY, miss_cost=5, kernel="linear"))
    assert opened(file)["model.json"]["format"] == 2
    decision = ("model.json", "summary", "decision")
    for (*parents, key), value, reason in [
        (("model.json", "format"), 1, "holds no decision rule"),
        ((*decision, "positive_class"), False, "none of its classes"),
        ((*decision, "rule"), None, "a cut but no rule"),
        ((*decision, "rule"), "luck", "does not know the rule"),
        ((*decision, "rule"), "min_recall", "min_recall is out of range"),
        (("held_out.npz", "y"), np.full(600, 2), "y holds a value"),
        (("held_out.npz", "values"), np.full(600, np.nan), "values holds a value"),
    ]:
        reduce(getitem, parents, tree := opened(file))[key] = value
        assert reason in problem(try_import(server, closed(tree)), 422, "invalid_model_file")["detail"]
