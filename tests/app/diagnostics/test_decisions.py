import numpy as np
import pytest
from sklearn import metrics

from tests.support.diagnosing import Page, call
from tests.support.live import LINE, problem


def payments(seed=0, n=400):
    """The rare class sorts first."""
    random = np.random.default_rng(seed)
    fraud = random.random(n) < 0.2
    X = random.normal(size=(n, 2)) + fraud[:, None]
    return {"X": X.tolist(), "y": np.where(fraud, "fraud", "legit").tolist()}


@pytest.fixture(scope="module", params=[{"kernel": "linear"}, {"multiclass": "ovr", "probability": True}])
def model(server, request):
    return server.train(payments(), positive_class="fraud", min_recall=0.9, **request.param)


def test_the_curve_is_that_of_the_held_out_rows(server, model):
    held = server.get(f"/models/{model['id']}/held-out", limit=1000)["items"]
    assert [(each["row"], each["label"]) for each in held] == list(enumerate(payments()["y"]))
    right = np.mean([each["label"] == each["prediction"] for each in held])
    assert right == pytest.approx(model["scores"]["metrics"]["accuracy"])
    fraud, scores = np.array([(each["label"] == "fraud", -each["decision_value"]) for each in held]).T
    rates, recalls, cuts = metrics.roc_curve(fraud, scores, drop_intermediate=False)
    precisions = metrics.precision_recall_curve(fraud, scores)[0][-2::-1]
    curve = server.get(f"/models/{model['id']}/curve", limit=1000)
    expected = np.column_stack([-cuts[1:], recalls[1:], precisions, rates[1:]])
    assert np.allclose([list(point.values()) for point in curve["items"]], expected)
    page = server.get(f"/models/{model['id']}/curve", limit=1, offset=1)
    assert (page["items"], page["total"]) == (curve["items"][1:2], len(expected))


def test_an_evaluation_obeys_the_decision(server, model):
    new = payments(seed=1)
    predicted, scored = server.predict(model["id"], new["X"]), call(server, model, "evaluate", **new)
    fraud, flagged = np.array(new["y"]) == "fraud", np.array(predicted["predictions"]) == "fraud"
    expected = {
        "recall": metrics.recall_score(fraud, flagged),
        "precision": metrics.precision_score(fraud, flagged),
        "f1": metrics.f1_score(fraud, flagged),
        "average_precision": metrics.average_precision_score(fraud, -np.array(predicted["decision_values"])),
    }
    assert {name: scored["metrics"][name] for name in expected} == pytest.approx(expected)
    assert scored["referral"]["n_referred"] == sum(predicted["inside_margin"])


def test_a_counterfactual_crosses_the_threshold(server, model):
    X, cut = payments(seed=2, n=6)["X"], model["decision"]["decision_value"]
    explained = call(server, model, "explain", X=X)["explanations"]
    assert [each["prediction"] for each in explained] == server.predict(model["id"], X)["predictions"]
    flipped = server.predict(model["id"], [each["flip"]["x"] for each in explained])
    assert flipped["predictions"] == [each["rival"] for each in explained]
    assert flipped["decision_values"] == pytest.approx([cut] * 6, abs=0.02)
    assert "min_recall=0.9" in explained[0]["summary"]
    if model["parameters"]["kernel"] == "linear":
        assert {each["flip"]["method"] for each in explained} == {"projection"}


def test_the_report_marks_the_chosen_point(server, model):
    page = Page(server, model)
    assert len(list(page.sections["thresholds"].iter("svg"))) == 3
    assert f"Recall at the chosen point{model['decision']['recall']:.1%}" in page.text("thresholds")
    assert "With “Least recall” set to 0.9 (min_recall=0.9) it finds" in page.text("verdict")
    bounds = server.get(f"/models/{model['id']}/diagnostics")["machines"][0]["bounds"]
    assert {bound["kind"] for bound in bounds} == {"estimate"}


@pytest.mark.parametrize(
    ("task", "refusal"),
    [("classification", "not_two_classes"), ("regression", "wrong_task"), ("anomaly", "wrong_task")],
)
def test_every_task_lists_its_held_out_rows_as_sent(server, task, refusal):
    records = [{"x": row % 3 + row / 100, "y": None if row == 4 else row % 3} for row in range(30)]
    target = {"ignore": ["y"]} if task == "anomaly" else {"target": "y"}
    model = server.train({"records": records}, task=task, folds=3, **target)
    held = server.get(f"/models/{model['id']}/held-out")["items"]
    labels = (
        dict.fromkeys(range(30)) if task == "anomaly" else {row: row % 3 for row in range(30) if row != 4}
    )
    assert {each["row"]: each["label"] for each in held} == labels
    assert {each["fold"] for each in held} == {0, 1, 2}
    for each in held:
        if task == "anomaly":
            assert each["prediction"] == ("anomaly" if each["decision_value"] < 0 else "normal")
        else:
            assert each["prediction"] == pytest.approx(each["label"], abs=0.4)
    problem(server.http.get(f"/models/{model['id']}/curve"), 422, refusal)


@pytest.mark.parametrize("route", ["curve", "held-out"])
def test_a_model_without_folds_is_refused_with_the_remedy(server, route):
    response = server.http.get(f"/models/{server.train(LINE)['id']}/{route}")
    assert "folds=5" in problem(response, 422, "no_held_out_rows")["detail"]
