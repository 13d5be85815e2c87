import math

import pytest
from sklearn.datasets import load_iris

from tests.support.live import problem


def first_machine(server, model):
    return server.get(f"/models/{model['id']}/diagnostics")["machines"][0]


def test_the_textbook_hard_margin(server):
    model = server.train(kernel="linear", hard_margin=True, tol=1e-8)
    machine = first_machine(server, model)
    expected = {"intercept": -3, "margin": 0.5**0.5, "margin_width": 2**0.5, "dual_objective": 1, "n_free": 2}
    assert {name: machine[name] for name in expected} == pytest.approx(expected)
    assert [weight["weight"] for weight in machine["weights"]] == pytest.approx([1, 1])
    vectors = server.get(f"/models/{model['id']}/support-vectors")["items"]
    assert [vector.pop("coefficient") for vector in vectors] == pytest.approx([-1, 1])
    assert vectors == [
        {"row": 1, "label": 0, "alpha": pytest.approx(1), "x": [1, 1], "indices": None},
        {"row": 2, "label": 1, "alpha": pytest.approx(1), "x": [2, 2], "indices": None},
    ]
    margins = server.get(f"/models/{model['id']}/margins")["items"]
    assert [row["role"] for row in margins] == ["on_margin"] * 2 + ["outside_margin"] * 2


def test_the_squared_hinge(server):
    model = server.train({"X": [[-1], [1]], "y": [0, 1]}, kernel="linear", loss="squared_hinge", tol=1e-8)
    machine = first_machine(server, model)
    assert (machine["weight_norm"], machine["primal_objective"]) == pytest.approx((0.8, 0.4))


def test_rows_are_not_renumbered(server):
    model = server.train(X=[[0], [1], [4], [5]], kernel="linear", C=10, sample_weight=[0, 1, 1, 1])
    assert [item["row"] for item in server.get(f"/models/{model['id']}/support-vectors")["items"]] == [1, 2]


@pytest.mark.parametrize("body", [{"X": [[1], [1]]}, {"X": [[0], [1]], "kernel": "sigmoid"}])
def test_what_is_undefined_is_null(server, body):
    model = server.train(body, y=[0, 1])
    assert first_machine(server, model)["margin"] is None
    assert [row["distance"] for row in server.get(f"/models/{model['id']}/margins")["items"]] == [None, None]
    assert server.predict(model["id"], [[1]])["distances"] == [None]


def test_many_classes_agree_with_prediction(server):
    X, y = load_iris(return_X_y=True)
    model = server.train({"X": X.tolist(), "y": y.tolist()}, kernel="linear", scale="standard")
    path = f"/models/{model['id']}"
    page = server.get(f"{path}/diagnostics", offset=2, limit=1)
    (machine,) = page["machines"]
    assert (page["total"], machine["negative_class"], machine["positive_class"]) == (3, 1, 2)

    pairs = server.predict(model["id"], X.tolist(), include_pairs=True)["pair_decision_values"]
    rows = server.get(f"{path}/margins", machine=2)["items"]
    margins = [row["functional_margin"] for row in rows]
    assert margins == sorted(margins)
    assert margins == pytest.approx([pairs[row["row"]][2] * (2 * row["label"] - 3) for row in rows])
    assert server.get(f"{path}/margins", machine=2, offset=98) == {"items": rows[98:], "total": 100}
    assert server.get(f"{path}/support-vectors", machine=2, limit=0)["total"] == machine["n_support"]

    weights = {item["feature"]: item for item in server.get(f"{path}/weights", machine=2)["items"]}
    moved = server.predict(model["id"], [[*X[0, :3], X[0, 3] + 1]], include_pairs=True)
    change = moved["pair_decision_values"][0][2] - pairs[0][2]
    assert weights["x3"]["weight_in_original_units"] == pytest.approx(change)


def test_what_a_model_lacks(server):
    model = server.train()
    assert first_machine(server, model)["weights"] is None
    problem(server.http.get(f"/models/{model['id']}/weights"), 422, "not_linear")
    body = problem(server.http.get(f"/models/{model['id']}/margins?machine=1"), 422, "invalid_value")
    assert body["field"] == "machine"


def bounds_of(machine):
    return {bound["name"]: bound for bound in machine["bounds"]}


def test_rho_and_delta_reach_the_losses_and_bounds(server):
    model = server.train(kernel="linear", hard_margin=True, tol=1e-8)  # margins 1, 1, 3, 3; R² = 18
    (machine,) = server.get(f"/models/{model['id']}/diagnostics", rho=2, delta=0.1)["machines"]
    bounds, distribution = bounds_of(machine), machine["margin_distribution"]
    assert machine["losses"]["margin"] == pytest.approx(0.25)
    assert bounds["margin"]["value"] == pytest.approx(0.25 + 3 + 3 * math.sqrt(math.log(20) / 8))
    assert bounds["uniform_margin"]["terms"]["delta"] == 0.1
    assert [bound["vacuous"] for bound in bounds.values()] == [False, False, False, True, True]
    assert {"level": 0.5, "value": pytest.approx(2)} in distribution["quantiles"]
    assert sum(distribution["histogram"]["counts"]) == 4


@pytest.mark.parametrize(
    "query", ["rho=0", "rho=-1", "rho=inf", "rho=nan", "delta=0", "delta=1", "delta=nan"]
)
def test_rho_and_delta_are_checked(server, query):
    response = server.http.get(f"/models/{server.train()['id']}/diagnostics?{query}")
    assert problem(response, 422, "invalid_value")["field"] == query.partition("=")[0]


def test_a_bound_beyond_float64_is_null_and_vacuous(server):
    (machine,) = server.get(f"/models/{server.train()['id']}/diagnostics", rho=5e-324, delta=5e-324)[
        "machines"
    ]
    bound = bounds_of(machine)["margin"]
    assert (bound["value"], bound["vacuous"]) == (None, True)


def people(**changes):
    rows = [
        {"age": 20 + 1.5 * row, "pay": 900.5 * (row * 7 % 11), "plan": "ab"[row % 2], "y": int(row > 14)}
        for row in range(30)
    ]
    return {"records": [rows[0] | changes, *rows[1:]], "target": "y"}


@pytest.mark.parametrize(
    ("changes", "options", "cause"),
    [
        ({}, {}, None),
        ({}, {"gamma": "auto", "C": 7, "class_weight": {"0": 2, "1": 1}}, None),
        ({}, {"gamma": "scale"}, "gamma"),
        ({}, {"scale": "auto"}, "scaling"),
        ({}, {"ignore": []}, "categories"),
        ({"age": None}, {}, "Gaps"),
    ],
)
def test_what_was_fitted_to_the_rows_ends_the_guarantee(server, changes, options, cause):
    model = server.train(people(**changes) | {"gamma": 0.1, "scale": "none", "ignore": ["plan"]} | options)
    bound = bounds_of(first_machine(server, model))["uniform_margin"]
    assert bound["kind"] == ("estimate" if cause else "guarantee")
    assert (cause or "1 − δ") in bound["conditions"][0]


@pytest.mark.parametrize("scale", ["standard", "minmax"])
def test_weights_in_original_units_give_a_table_models_decision(server, scale):
    model = server.train(people(), kernel="linear", scale=scale)
    machine, row = first_machine(server, model), {"age": 33, "pay": 1200, "plan": "b"}
    values = row | {"plan=a": 0, "plan=b": 1}
    total = sum(item["weight_in_original_units"] * values[item["feature"]] for item in machine["weights"])
    (decision,) = server.predict_records(model["id"], [row])["decision_values"]
    assert total + machine["intercept_in_original_units"] == pytest.approx(decision)
