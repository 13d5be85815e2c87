import pytest
from sklearn.datasets import load_iris

from .live import problem


def first_machine(server, model):
    return server.get(f"/models/{model['id']}/diagnostics")["machines"][0]


def test_the_textbook_hard_margin(server):
    model = server.train(kernel="linear", hard_margin=True, tol=1e-8)
    machine = first_machine(server, model)
    expected = {"intercept": -3, "margin": 0.5**0.5, "margin_width": 2**0.5, "dual_objective": 1, "n_free": 2}
    assert {name: machine[name] for name in expected} == pytest.approx(expected)
    assert [weight["weight"] for weight in machine["weights"]] == pytest.approx([1, 1])
    assert server.get(f"/models/{model['id']}/support-vectors")["items"] == [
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
