import numpy as np
import pytest
from sklearn.datasets import load_iris, load_wine
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC

from tests.support.live import LINE, endless, problem

IRIS_X, IRIS_Y = load_iris(return_X_y=True)
IRIS = {"X": IRIS_X.tolist(), "y": IRIS_Y.tolist()}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"kernel": "linear", "C": 0.5},
        {"kernel": "poly", "degree": 2, "gamma": "auto", "coef0": 1},
        {"gamma": 0.3, "class_weight": "balanced"},
    ],
)
def test_decision_values_are_those_of_scikit_learn(server, options):
    X, y = IRIS_X[70:] - IRIS_X.mean(axis=0), IRIS_Y[70:]
    model = server.train({"X": X.tolist(), "y": y.tolist()}, tol=1e-5, **options)
    oracle = SVC(tol=1e-5, **options).fit(X, y)
    answer = server.predict(model["id"], X.tolist())
    assert answer["decision_values"] == pytest.approx(oracle.decision_function(X), abs=0.01)
    assert answer["predictions"] == oracle.predict(X).tolist()
    assert model["training_accuracy"] == oracle.score(X, y)
    assert model["converged"]


@pytest.mark.parametrize(("scale", "scaler"), [("standard", StandardScaler), ("minmax", MinMaxScaler)])
def test_scaling_is_stored_with_the_model(server, scale, scaler):
    X, y = load_wine(return_X_y=True)
    X = np.column_stack([X, np.full(len(X), 0.1)])
    model = server.train({"X": X.tolist(), "y": y.tolist()}, scale=scale, gamma=0.1)
    oracle = make_pipeline(scaler(), SVC(gamma=0.1, decision_function_shape="ovo")).fit(X, y)
    answer = server.predict(model["id"], X.tolist(), include_pairs=True)
    # With many classes scikit-learn's machines are positive for the earlier one.
    np.testing.assert_allclose(answer["pair_decision_values"], -oracle.decision_function(X), atol=0.01)
    assert answer["decision_values"] is None


def test_class_and_sample_weights_multiply(server):
    X, y, weights = IRIS_X[50:], IRIS_Y[50:], np.linspace(0.1, 2, 100)
    body = {"X": X.tolist(), "y": y.tolist(), "sample_weight": weights.tolist(), "class_weight": {"2": 3}}
    model = server.train(body)
    expected = SVC(class_weight={2: 3}).fit(X, y, weights).decision_function(X)
    assert server.predict(model["id"], X.tolist())["decision_values"] == pytest.approx(expected, abs=0.01)
    assert model["parameters"]["class_weight"] == {"1": 1, "2": 3}


def test_a_weight_of_two_is_the_row_given_twice_even_when_scaled(server):
    X, y, options = [[0], [1], [3], [7]], [0, 1, 0, 1], {"gamma": 1, "scale": "standard", "tol": 1e-6}
    weighted = server.train({"X": X, "y": y, "sample_weight": [1, 1, 1, 2]}, **options)
    repeated = server.train({"X": [*X, [7]], "y": [*y, 1]}, **options)
    values = [server.predict(model["id"], X)["decision_values"] for model in (weighted, repeated)]
    assert values[0] == pytest.approx(values[1], abs=1e-4)


@pytest.mark.parametrize(
    "classes",
    [
        [1, 2],
        ["1", "2"],
        [False, True],
        [9007199254740992, 9007199254740993],
        [-(10**30), 10**30],
        [1.0, 2.5],
        ["", 'ünï "\u0000'],
    ],
)
def test_labels_come_back_as_sent(server, classes):
    labels = [classes[1], classes[1], classes[0], classes[0]]
    model = server.train(y=labels)
    margins = server.get(f"/models/{model['id']}/margins")["items"]
    assert repr(model["classes"]) == repr(classes)
    assert repr(server.predict(model["id"], LINE["X"])["predictions"]) == repr(labels)
    assert repr([row["label"] for row in sorted(margins, key=lambda row: row["row"])]) == repr(labels)


def test_a_model_describes_itself_and_is_repeatable(server):
    first, second = (server.train(IRIS, feature_names=list("abcd")) for _ in range(2))
    assert (first["features"], first["classes"], first["n_rows"]) == (list("abcd"), [0, 1, 2], 150)
    assert first["parameters"]["gamma"] == pytest.approx(1 / (4 * IRIS_X.var()))
    assert (first["parameters"]["scale"], first["parameters"]["degree"]) == ("none", None)
    assert first["data_hash"] == second["data_hash"] != server.train()["data_hash"]
    distances = [server.predict(model["id"], IRIS["X"])["distances"] for model in (first, second)]
    assert distances[0] == distances[1]


def test_defaults_are_accepted_where_they_do_not_apply(server):
    defaults = {"gamma": "scale", "degree": 3, "coef0": 0, "C": 1, "loss": "hinge", "class_weight": None}
    assert server.train(kernel="linear", hard_margin=True, **defaults)["converged"]


def test_the_time_limit_keeps_the_best_model_so_far(server):
    model = server.train(endless(time_limit=0.2))
    assert not model["converged"]
    assert [warning["code"] for warning in model["warnings"]] == ["not_converged"]
    assert server.get(f"/models/{model['id']}/diagnostics")["machines"][0]["stop_reason"] == "time_limit"


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"y": [0, 1, 0, 1], "kernel": "linear", "hard_margin": True}, "not_separable"),
        ({"X": [[1e308], [-1e308], [1e307], [0]]}, "overflow"),
        ({"X": [[1e308], [-1e308], [1e307], [0]], "scale": "minmax"}, "overflow"),
        ({"kernel": "poly", "degree": 50, "gamma": 1e9}, "overflow"),
        ({"C": 1e300}, "invalid_data"),
    ],
)
def test_a_job_that_fails_answers_with_its_problem(server, change, code):
    body = problem(server.http.post("/train", json=LINE | change), 422, code)
    job = server.get(f"/jobs/{body['job_id']}")
    assert (job["status"], job["model"], job["error"]["detail"]) == ("failed", None, body["detail"])
    assert server.sql(f"SELECT * FROM chunks WHERE owner_id = '{job['id']}'") == []


def test_scaling_rescues_huge_features(server):
    X = [[-1e308], [-1e307], [1e307], [1e308]]
    model = server.train(X=X, scale="standard")
    assert server.predict(model["id"], X)["predictions"] == LINE["y"]
