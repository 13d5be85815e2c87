import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from tests.support.diagnosing import findings
from tests.support.live import LINE, problem

LOGISTIC = {"algorithm": "logistic_regression"}


def overlapping(classes=2, rows=150):
    y = np.arange(rows) % classes
    return np.random.default_rng(0).normal(size=(rows, 2)) + 1.5 * y[:, None], y


def train(server, X, y, **options):
    return server.train({"X": X.tolist(), "y": y.tolist()}, **LOGISTIC, **options)


def test_it_serves_scikit_learns_model(server):
    X, y = overlapping()
    model = train(server, X, y, C=3, class_weight={"1": 2})
    oracle = LogisticRegression(C=3, class_weight={1: 2}, tol=1e-10).fit(X, y)
    assert (model["algorithm"], model["converged"], model["n_support"]) == ("logistic_regression", True, None)
    assert (model["parameters"]["C"], model["parameters"]["kernel"]) == (3, None)
    reply = server.predict(model["id"], X.tolist())
    assert reply["predictions"] == oracle.predict(X).tolist()
    np.testing.assert_allclose(reply["decision_values"], oracle.decision_function(X), atol=1e-5)
    weights = server.get(f"/models/{model['id']}/weights")["items"]
    assert sorted(each["weight"] for each in weights) == pytest.approx(sorted(oracle.coef_[0]), rel=1e-5)


@pytest.mark.parametrize(
    "option",
    [{"kernel": "linear"}, {"gamma": 2}, {"hard_margin": True}, {"loss": "squared_hinge"}, {"rounds": 5}],
)
def test_another_learners_option_is_refused(server, option):
    body = problem(server.http.post("/train", json=LINE | LOGISTIC | option), 422, "option_does_not_apply")
    assert [body["field"]] == list(option)


def test_another_learners_defaults_are_accepted(server):
    assert server.train(**LOGISTIC, kernel="rbf", gamma="scale", loss="hinge", rounds=200)["converged"]


def test_diagnostics_give_margins_and_a_certificate_but_no_support_vectors(server):
    X, y = overlapping()
    model = train(server, X, y)
    path = f"/models/{model['id']}"
    t = (2 * y - 1) * server.predict(model["id"], X.tolist())["decision_values"]
    (machine,) = server.get(f"{path}/diagnostics")["machines"]
    assert machine["losses"]["log"] == pytest.approx(np.logaddexp(0, -t).mean())
    objective = machine["weight_norm"] ** 2 / 2 + len(y) * machine["losses"]["log"]
    assert [machine["primal_objective"], machine["dual_objective"]] == pytest.approx([objective] * 2)
    assert [machine[name] for name in ("n_support", "n_free", "kkt_violation")] == [None] * 3
    assert [bound["name"] for bound in machine["bounds"]] == ["margin", "uniform_margin"]
    worst = server.get(f"{path}/margins")["items"][0]
    assert (worst["row"], worst["alpha"], worst["role"]) == (t.argmin(), None, "misclassified")
    assert worst["distance"] == pytest.approx(t.min() / machine["weight_norm"])
    assert server.get(f"{path}/support-vectors")["items"] == []


@pytest.mark.parametrize("classes", [2, 4])
def test_it_is_validated_evaluated_explained_and_reported(server, classes):
    X, y = overlapping(classes)
    model = train(server, X, y, folds=3, probability=True)
    path = f"/models/{model['id']}"
    assert model["validation"]["accuracy"] > 0.7
    scores = server.http.post(f"{path}/evaluate", json={"X": X.tolist(), "y": y.tolist()}).json()
    assert scores["accuracy"] == model["training_accuracy"]
    (why,) = server.http.post(f"{path}/explain", json={"X": X[:1].tolist()}).json()["explanations"]
    assert (why["contribution_method"], why["support_vectors"]) == ("exact", None)
    assert server.predict(model["id"], [why["flip"]["x"]])["predictions"] != [why["prediction"]]
    report = server.http.get(f"{path}/report")
    assert report.status_code == 200
    assert all(f'id="{section}"' in report.text for section in ("weights", "picture", "certificate"))


def test_tuning_chooses_C(server):
    X, y = overlapping(rows=200)
    kept = (y == 0) | (np.arange(200) < 80)
    assert train(server, X[kept], y[kept], tune=True, C_grid=[1e-6, 1])["parameters"]["C"] == 1
    body = LINE | LOGISTIC | {"tune": True, "gamma_grid": [1]}
    problem(server.http.post("/train", json=body), 422, "option_does_not_apply")


def test_a_wide_file_of_many_classes_is_served_from_its_rows(server):
    lines = "".join(f"{row % 20} {1 + 2000 * (row % 20)}:1 {50_000 + row}:0.5\n" for row in range(60))
    model = server.train_file(lines, "wide.libsvm", **LOGISTIC)
    assert (model["converged"], model["training_accuracy"]) == (True, 1)
    answers = server.predict_file(model["id"], lines, "wide.libsvm")
    assert [int(row["prediction"]) for row in answers] == [row % 20 for row in range(60)]
    assert server.get(f"/models/{model['id']}/weights")["total"] == 2 + 6
    assert server.sql(f"SELECT sum(length(data)) FROM chunks WHERE owner_id = '{model['id']}'")[0][0] < 1e7


def test_findings(server):
    X, y = overlapping()
    assert "alarm" not in {each["severity"] for each in findings(server, train(server, X, y)).values()}
    assert findings(server, train(server, X * [1, 1e4], y))["uneven_scales"]["severity"] == "note"
    timid = train(server, X, y, C=1e-6, class_weight={"1": 2})
    assert "C is too small" in findings(server, timid)["predicts_one_class"]["message"]
    hurried = train(server, X, y, time_limit=1e-9)
    assert (hurried["converged"], hurried["warnings"][0]["code"]) == (False, "not_converged")
    assert "duality gap" in findings(server, hurried)["not_converged"]["evidence"]
