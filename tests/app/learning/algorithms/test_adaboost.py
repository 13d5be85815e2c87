import re

import numpy as np
import pytest

from tests.support.live import LINE, problem

BOOST = {"algorithm": "adaboost"}


def disc(n=240, classes=2, flipped=0.0):
    random = np.random.default_rng(0)
    X = random.normal(size=(n, 2)).round(3)
    y = np.argsort(np.argsort(np.hypot(*X.T))) * classes // n
    y = np.where(random.random(n) < flipped, classes - 1 - y, y)
    return BOOST | {"X": X.tolist(), "y": y.tolist()}


@pytest.fixture(scope="module")
def model(server):
    return server.train(disc(), depth=2, folds=3)


def diagnostics(server, model):
    return server.get(f"/models/{model['id']}/diagnostics")


def codes(items):
    return [item["code"] for item in items]


def test_the_model_leaves_out_what_does_not_apply(server, model):
    used = {name: value for name, value in model["parameters"].items() if value is not None}
    assert used.items() >= {"rounds": 200, "depth": 2, "learning_rate": 1, "early_stopping": False}.items()
    assert not {"kernel", "C", "tol", "patience"} & set(used)
    assert (model["algorithm"], model["n_support"], model["converged"]) == ("adaboost", None, None)
    assert model["validation"]["accuracy"] > 0.85
    (machine,) = diagnostics(server, model)["machines"]
    assert [machine[name] for name in ("margin", "weights", "n_support", "duality_gap")] == [None] * 4
    problem(server.http.get(f"/models/{model['id']}/weights"), 422, "not_linear")
    vectors = server.get(f"/models/{model['id']}/support-vectors")
    assert (vectors["items"], codes(vectors["warnings"])) == ([], ["no_support_vectors"])


def test_predictions_margins_losses_and_history_agree(server, model):
    body, (machine,) = disc(), diagnostics(server, model)["machines"]
    answer, history = server.predict(model["id"], body["X"]), machine["history"]
    assert answer["predictions"] == body["y"]
    assert set(answer["distances"]) == {None}
    margins = (2 * np.array(body["y"]) - 1) * answer["decision_values"]
    worst = server.get(f"/models/{model['id']}/margins")["items"][0]
    assert (worst["functional_margin"], worst["alpha"]) == (pytest.approx(margins.min()), None)
    assert history["error_bound"][-1] == pytest.approx(machine["losses"]["exponential"])
    assert np.less_equal(history["training_error"], history["error_bound"]).all()
    assert history["margin_quantiles"][0]["values"][-1] == pytest.approx(margins.min() / sum(history["vote"]))
    assert history["training_error"].index(0) + 1 == history["zero_error_round"]
    assert (machine["iterations"], machine["stop_reason"]) == (200, "rounds")
    (bound,) = machine["bounds"]
    complexity = 2 * sum(history["vote"]) * np.sqrt(2 * np.log(2**4 * 480**3) / 240)
    assert bound["terms"]["complexity"] == pytest.approx(complexity)


def test_evaluate_and_explain(server, model):
    body, path = disc(), f"/models/{model['id']}"
    assert server.http.post(f"{path}/evaluate", json={"X": body["X"], "y": body["y"]}).json()["accuracy"] == 1
    (why,) = server.http.post(f"{path}/explain", json={"X": [[0.1, 0.2]]}).json()["explanations"]
    shares = sum(each["contribution"] for each in why["contributions"])
    assert why["baseline"] + shares == pytest.approx(why["decision_value"])
    assert why["support_vectors"] is None
    assert server.predict(model["id"], [why["flip"]["x"]])["predictions"] == [1 - why["prediction"]]


def test_the_report_shows_margins_growing_after_zero_error(server, model):
    page = server.http.get(f"/models/{model['id']}/report").text
    assert "its bound after each round" in page
    before, after = re.search(r"went on growing, from ([\d.]+) to ([\d.]+)\.<", page).groups()
    assert float(after) > float(before)
    assert 'id="certificate"' not in page
    assert 'id="rounds"' not in server.http.get(f"/models/{server.train()['id']}/report").text


@pytest.mark.parametrize(
    ("body", "reason", "finding"),
    [
        (LINE, "perfect_tree", None),
        ({"X": [[0, 0], [0, 1], [1, 0], [1, 1]], "y": [0, 1, 1, 0]}, "no_edge", "no_edge"),
        (disc(classes=3) | {"time_limit": 1e-9}, "time_limit", "not_converged"),
        (disc(flipped=0.2) | {"depth": 3, "folds": 3, "rounds": 60}, "rounds", "fits_noise"),
        (disc(flipped=0.2) | {"depth": 3, "early_stopping": True, "patience": 9}, "early_stopping", None),
    ],
)
def test_every_way_to_stop_is_told_and_drawn(server, body, reason, finding):
    model = server.train(body | BOOST)
    found = diagnostics(server, model)
    assert {machine["stop_reason"] for machine in found["machines"]} == {reason}
    assert finding is None or finding in codes(found["findings"])
    late = reason == "time_limit"
    assert (model["converged"] is False) == ("not_converged" in codes(model["warnings"])) == late
    assert "Why it stopped" in server.http.get(f"/models/{model['id']}/report").text


def test_early_stopping_says_when_a_class_is_too_small(server):
    assert "early_stopping_skipped" in codes(server.train(LINE | BOOST, early_stopping=True)["warnings"])


def test_weights_move_the_answer(server):
    body = BOOST | {"X": [[0], [0], [0], [1], [1]], "y": ["a", "a", "b", "b", "b"]}
    options = [{}, {"class_weight": {"b": 5}}, {"sample_weight": [1, 1, 5, 1, 1]}]
    answers = [server.predict(server.train(body | each)["id"], [[0]])["predictions"] for each in options]
    assert answers == [["a"], ["b"], ["b"]]


def test_a_sparse_file_with_three_classes(server):
    text = "".join(f"{at % 3} {1 + at % 3}:{1 + at % 5} {900 + at}:1\n" for at in range(60))
    model = server.train_file(text, "rows.libsvm", **BOOST, confidence_rated="true", depth="2")
    predicted = [row["prediction"] for row in server.predict_file(model["id"], text, "rows.libsvm")]
    assert predicted == [str(at % 3) for at in range(60)]
    assert server.http.get(f"/models/{model['id']}/report").status_code == 200


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"rounds": 0}, "rounds"),
        ({"rounds": 5001}, "rounds"),
        ({"depth": 9}, "depth"),
        ({"learning_rate": 0}, "learning_rate"),
        ({"patience": 3}, "early_stopping"),
        ({"C": 5}, "adaboost"),
        ({"algorithm": "svm", "rounds": 5}, "rounds"),
        ({"y": [0, 1, 2, 3], "rounds": 5000, "depth": 8}, "leaves"),
    ],
)
def test_refusals_name_the_cause(server, options, named):
    response = server.http.post("/train", json=LINE | BOOST | options)
    assert response.status_code == 422
    assert named in response.json()["detail"]
