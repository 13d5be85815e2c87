import numpy as np
import pytest
from sklearn.datasets import load_diabetes, load_iris
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC, NuSVC

from tests.support.live import problem

X, y = load_iris(return_X_y=True)
IRIS = {"X": X.tolist(), "y": y.tolist(), "tol": 1e-6}
TWO = IRIS | {"X": X[50:].tolist(), "y": y[50:].tolist()}
FOLDS = StratifiedKFold(3, shuffle=True, random_state=0)


def test_one_against_the_rest_is_scikit_learns(server):
    model = server.train(IRIS, multiclass="ovr", folds=3, probability=True)
    reply, peer = server.predict(model["id"], X.tolist()), OneVsRestClassifier(SVC(tol=1e-6))
    np.testing.assert_allclose(reply["class_scores"], peer.fit(X, y).decision_function(X), atol=1e-3)
    assert reply["predictions"] == peer.predict(X).tolist()
    assert np.mean(np.argmax(reply["probabilities"], axis=1) == y) > 0.93
    accuracy = np.mean(cross_val_predict(peer, X, y, cv=FOLDS) == y)
    assert (
        model["scores"]["metrics"]["accuracy"] == model["validation"]["accuracy"] == pytest.approx(accuracy)
    )
    assert model["scores"]["baseline"] == pytest.approx(
        {
            "accuracy": 1 / 3,
            "balanced_accuracy": 1 / 3,
            "f1": 1 / 6,
            "auc": 0.5,
            "precision": 1 / 9,
            "recall": 1 / 3,
        }
    )
    (row,) = server.predict_file(model["id"], "x0,x1,x2,x3\n5.1,3.5,1.4,0.2\n", "new.csv")
    assert [float(row[f"score_{own}"]) for own in range(3)] == pytest.approx(reply["class_scores"][0])


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_with_two_classes_both_schemes_give_one_answer(server, kernel):
    options = {"kernel": kernel, "class_weight": {"1": 3}}
    models = [server.train(TWO, multiclass=scheme, **options) for scheme in ("ovo", "ovr")]
    pairs, rest = (server.predict(model["id"], X.tolist()) for model in models)
    assert pairs["class_scores"] is None
    for name in ("predictions", "decision_values", "distances"):
        assert rest[name] == pytest.approx(pairs[name], abs=1e-3)


def test_a_distance_is_from_the_plane_on_which_two_classes_tie(server):
    model = server.train(IRIS, multiclass="ovr", kernel="linear")
    reply = server.predict(model["id"], [[0] * 4, *np.eye(4).tolist(), X[60].tolist()])
    origin, *axes, scores = np.array(reply["class_scores"])
    w = (axes - origin).T
    expected = min((scores[1] - scores[rival]) / np.linalg.norm(w[1] - w[rival]) for rival in (0, 2))
    assert reply["distances"][-1] == pytest.approx(expected, rel=1e-4)


def test_tuning_scores_one_against_the_rest(server):
    model = server.train(IRIS, multiclass="ovr", kernel="linear", tune=True, folds=3, C_grid=[0.01])
    held = cross_val_predict(OneVsRestClassifier(SVC(kernel="linear", C=0.01, tol=1e-6)), X, y, cv=FOLDS)
    assert model["tuning"]["best"]["score"] == pytest.approx(np.mean(held == y), abs=0.015)


def test_nu_takes_the_place_of_c(server):
    model = server.train(TWO, nu=0.3)
    expected = NuSVC(nu=0.3, tol=1e-8).fit(X[50:], y[50:]).decision_function(X)
    assert server.predict(model["id"], X.tolist())["decision_values"] == pytest.approx(expected, abs=2e-3)
    assert (model["parameters"]["nu"], model["parameters"]["C"]) == (0.3, None)
    tuned = server.train(TWO, nu=0.3, tune=True, folds=3, gamma_grid=[0.1, 1000])["tuning"]["best"]
    assert (tuned["C"], tuned["gamma"]) == (None, 0.1)


def test_an_infeasible_nu_is_refused_with_the_largest_that_fits(server):
    refused = server.http.post("/train", json={"X": X[:60].tolist(), "y": y[:60].tolist(), "nu": 0.5})
    assert "at most 0.3333" in problem(refused, 422, "infeasible_nu")["detail"]
    in_a_fold = server.http.post(
        "/train", json={"X": X[:60].tolist(), "y": y[:60].tolist(), "nu": 0.333, "folds": 3}
    )
    assert "those of a fold" in problem(in_a_fold, 422, "infeasible_nu")["detail"]


def test_a_measurement_given_as_classes_names_regression_from_every_source(server):
    X, y = (each[:60] for each in load_diabetes(return_X_y=True))
    lines = "".join(f"{target:g} 1:{row[0]}\n" for target, row in zip(y, X, strict=True))
    models = [server.train({"X": X.tolist(), "y": (y / unit).tolist()}) for unit in (1, 7)]
    fractions = "".join(f"{number % 15 + 0.5} 1:{number}\n" for number in range(20))
    models += [server.train({"X": X.tolist(), "y": list(map(str, y))})]
    for model in [*models, *(server.train_file(text, "rows.libsvm") for text in (lines, fractions))]:
        assert (
            "task=regression" in {each["code"]: each["message"] for each in model["warnings"]}["many_classes"]
        )
    table = {
        "records": [{"age": row[0], "y": target} for target, row in zip(y, X, strict=True)],
        "target": "y",
    }
    assert (
        "task=regression"
        in problem(server.http.post("/train", json=table), 422, "continuous_target")["detail"]
    )
    assert server.train({"X": X.tolist(), "y": [*range(15)] * 4})["warnings"] == []


@pytest.mark.parametrize(
    "body",
    [{"X": [[0], [1]], "y": [1, 1]}, {"records": [{"a": 0, "y": 1}, {"a": 1, "y": 1}], "target": "y"}],
)
def test_a_single_class_suggests_anomalies(server, body):
    assert "task=anomaly" in problem(server.http.post("/train", json=body), 422, "one_class")["detail"]


def test_a_libsvm_file_of_one_class_is_blamed_and_not_y(server):
    refused = problem(server.upload("/train/file", "1 1:0\n1 1:1\n", "rows.libsvm"), 422, "one_class")
    assert refused["field"] == "file"
    assert refused["detail"].startswith("Every label in this file is '1'")
    assert "task=anomaly" in refused["detail"]
