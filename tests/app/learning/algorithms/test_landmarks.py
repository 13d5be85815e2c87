"""Landmark models through a live server. Their exports are tested with the other forms of SVM."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from tests.support.archives import opened
from tests.support.diagnosing import Page, call, findings
from tests.support.exchanging import blobs, customers, export, imported
from tests.support.forms import CLASSES, NUMBERS, X, trained
from tests.support.live import problem

ROWS = {"X": X.tolist(), "y": CLASSES}
RESTRICTED = "proved optimal only for the problem restricted to its 20 landmarks"


def circle(n, seed):
    points = np.random.default_rng(seed).normal(size=(n, 3))
    return {"X": points.tolist(), "y": (np.hypot(*points.T[:2]) > 1.5).astype(int).tolist()}


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"kernel": "linear"}, "linear model is exact"),
        ({"kernel": "sigmoid"}, "semidefinite"),
        ({"kernel": "poly", "coef0": -1}, "semidefinite"),
        ({"hard_margin": True}, "hard margin"),
        ({"nu": 0.3}, "not with nu"),
        ({"task": "regression", "y": NUMBERS, "nu": 0.3}, "not with nu"),
        ({"task": "anomaly", "y": None}, "task=classification or regression"),
        ({"algorithm": "adaboost"}, "adaboost algorithm does not use it"),
    ],
)
def test_landmarks_are_refused_where_they_do_not_apply(server, options, reason):
    reply = server.http.post("/train", json=ROWS | {"landmarks": 10} | options)
    refusal = problem(reply, 422, "option_does_not_apply")
    assert refusal["field"] == "landmarks"
    assert reason in refusal["detail"]


@pytest.mark.parametrize(("rows", "count"), [(ROWS, 0), (ROWS, 2), (circle(10_002, 0), 10_001)])
def test_too_few_or_too_many_are_refused_before_the_job(server, rows, count):
    reply = server.http.post("/train?wait=0", json=rows | {"landmarks": count})
    assert problem(reply, 422, "invalid_value")["field"] == "landmarks"


@pytest.mark.parametrize("options", [{}, {"multiclass": "ovr"}, {"task": "regression", "y": NUMBERS}])
def test_a_landmark_for_every_row_that_counts_is_an_exact_fit(server, options):
    body = ROWS | {"sample_weight": [0] + [1] * (len(X) - 1)} | options
    exact, model = server.train(body), server.train(body, landmarks=len(X) - 1)
    assert (model["parameters"], model["n_support"]) == (exact["parameters"], exact["n_support"])
    assert [each["code"] for each in model["warnings"] if "landmarks" in each["code"]] == [
        "landmarks_not_needed"
    ]
    assert imported(server, export(server, model))["parameters"]["landmarks"] is None


@pytest.mark.parametrize("form", ["landmarks", "ovr landmarks", "svr landmarks"])
def test_the_model_says_what_was_proved(server, form):
    model = trained(server, form)[0]
    assert (model["parameters"]["landmarks"], model["n_support"], model["converged"]) == (20, 20, True)
    assert opened(export(server, model))["model.json"]["format"] == 2
    assert (
        RESTRICTED in {each["code"]: each for each in model["warnings"]}["restricted_to_landmarks"]["message"]
    )
    found = server.get(f"/models/{model['id']}/diagnostics")
    assert RESTRICTED in found["verdict"]
    for machine in found["machines"]:
        assert 0 < machine["n_support"] <= machine["landmarks"] <= 20
        assert 0 <= machine["duality_gap"] <= 1e-3 * machine["primal_objective"]
        assert machine["n_free"] is machine["n_bounded"] is None
        given = [bound["name"] for bound in machine["bounds"] if bound["value"] is not None]
        assert given == (["margin", "uniform_margin"] if model["classes"] else [])
    page = Page(server, model)
    assert "restricted to the model's landmarks" in page.text("certificate")
    assert "support vector" not in page.text("verdict") + page.text("certificate").lower()


@pytest.mark.parametrize(
    ("form", "field"),
    [("landmarks", "pair_decision_values"), ("ovr landmarks", "class_scores"), ("svr landmarks", None)],
)
def test_the_listed_landmarks_give_back_f_and_the_rows_give_back_the_objective(server, form, field):
    model = trained(server, form)[0]
    base, parameters = f"/models/{model['id']}", model["parameters"]
    answers = server.predict(model["id"], X.tolist(), include_pairs=bool(field))
    f = np.array(answers[field])[:, 2] if field else answers["predictions"]
    at, prepared = (2, X) if field else (0, (X - X.mean(axis=0)) / X.std(axis=0))
    machine, listed = (
        server.get(f"{base}/diagnostics")["machines"][at],
        server.get(f"{base}/support-vectors", machine=at),
    )
    assert [each["code"] for each in listed["warnings"]] == ["landmarks_listed"]
    rows, beta = (np.array([each[key] for each in listed["items"]]) for key in ("row", "coefficient"))
    K = np.exp(-parameters["gamma"] * cdist(prepared, prepared[rows], "sqeuclidean"))
    np.testing.assert_allclose(K @ beta + machine["intercept"], f, rtol=1e-9, atol=1e-8)

    margins = server.get(f"{base}/margins", machine=at)["items"]
    slack = np.array([each["slack"] for each in margins]) ** (
        2 if parameters["loss"] == "squared_hinge" else 1
    )
    C = parameters["C"] * (1 if field else np.std(NUMBERS))
    assert beta @ K[rows] @ beta / 2 + C * slack.sum() == pytest.approx(machine["primal_objective"], rel=1e-5)
    if field:
        signs = np.where(np.array(CLASSES)[rows] == machine["positive_class"], 1, -1)
        assert [each["alpha"] for each in listed["items"]] == (signs * beta).tolist()
    else:
        assert machine["share_in_tube"] == np.mean(slack == 0)


def test_tuning_a_rule_and_evaluation_work_as_for_any_model(server):
    grids = {"C_grid": [0.001, 10], "gamma_grid": [0.3]}
    model = server.train(rows := circle(600, 0), landmarks=40, tune=True, folds=3, min_recall=0.97, **grids)
    assert (model["parameters"]["C"], model["n_support"]) == (10, 40)
    fresh = call(server, model, "evaluate", **circle(2000, 1))
    assert 0.9 < model["scores"]["metrics"]["accuracy"] < fresh["accuracy"] + 0.02
    assert min(fresh["accuracy"], fresh["metrics"]["recall"]) > 0.93
    assert "training_data" in [each["code"] for each in call(server, model, "evaluate", **rows)["warnings"]]
    for each in call(server, model, "explain", X=rows["X"][:2])["explanations"]:
        total = each["baseline"] + sum(part["contribution"] for part in each["contributions"])
        assert total == pytest.approx(each["decision_value"], abs=1e-6)


def test_text_has_landmarks_too(server):
    records = customers(150)
    options = {"target": "risk", "text": ["note"], "C": 10, "folds": 3}
    exact, model = (server.train({"records": records}, landmarks=count, **options) for count in (None, 60))
    assert model["n_support"] <= 60 < exact["n_support"]
    assert model["validation"]["accuracy"] > exact["validation"]["accuracy"] - 0.08
    assert "landmark" in Page(server, model).text("picture")


def test_findings_do_not_take_landmarks_for_support_vectors(server):
    points, y = blobs([0, 1], n=200, width=8)
    rows = {"X": points.tolist(), "y": y}
    assert "many_support_vectors" not in findings(server, server.train(rows, landmarks=len(y) - 1))
    assert "gamma_too_large" not in findings(server, server.train(rows, landmarks=30))
    alarm = findings(server, server.train(rows, landmarks=30, gamma=20))["gamma_too_large"]
    assert "raise landmarks" in alarm["advice"]


def test_a_model_says_where_it_was_computed(server):
    model = server.train()
    assert model["computed_on"] == imported(server, export(server, model))["computed_on"] == "cpu"
    assert imported(server, export(server, model, "libsvm"))["computed_on"] is None
