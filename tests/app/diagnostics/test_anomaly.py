import numpy as np
import pytest
from sklearn.metrics import average_precision_score, precision_score, recall_score, roc_auc_score

from tests.support.diagnosing import Page, call, findings
from tests.support.live import problem

NAMES = ["heat", "load", "noise"]


def readings(rows, odd, seed):
    """The first `odd` rows have too much load."""
    X = np.random.default_rng(seed).normal([60, 1000, 0], [5, 100, 1], (rows, 3))
    X[:odd, 1] += np.linspace(250, 900, odd)
    return X.round(2)


@pytest.fixture(scope="module")
def model(server):
    records = [dict(zip(NAMES, row, strict=True)) for row in readings(300, 8, seed=0).tolist()]
    return server.train({"records": records}, task="anomaly", gamma=0.05, folds=3)


@pytest.mark.parametrize(
    ("odd", "usual", "options", "said"),
    [
        ("anomaly", "normal", {}, None),
        (1, 0, {}, "'1' as an anomaly"),
        (True, False, {}, "'true' as an anomaly"),
        (-1, 1, {}, "'-1' as an anomaly"),
        (1, -1, {"anomaly_label": "1"}, "'1' as an anomaly"),
        ("smurf.", "Normal.", {}, "'smurf' as an anomaly"),
        ("spam", "ham", {}, "the rarer"),
    ],
)
def test_marks_are_read_in_every_convention(server, model, odd, usual, options, said):
    X, truth = readings(100, 10, seed=1).tolist(), np.arange(100) < 10
    scores = np.array(server.predict(model["id"], X)["decision_values"])
    found = call(server, model, "evaluate", X=X, y=[odd] * 10 + [usual] * 90, **options)
    expected = {
        "flagged": np.mean(scores < 0),
        "auc": roc_auc_score(truth, -scores),
        "average_precision": average_precision_score(truth, -scores),
        "precision": precision_score(truth, scores < 0),
        "recall": recall_score(truth, scores < 0),
    }
    assert {name: found["metrics"][name] for name in expected} == pytest.approx(expected)
    assert (found["auc"], found["accuracy"]) == (found["metrics"]["auc"], None)
    assert (found["worst_rows"][0]["row"], found["worst_rows"][0]["label"]) == (scores.argmin(), "anomaly")
    messages = [each["message"] for each in found["warnings"] if each["code"] == "marks_read"]
    assert [said in message for message in messages] == [True] * bool(said)


def test_without_usable_marks_only_the_share_flagged_is_given(server, model):
    X = readings(30, 3, seed=2).tolist()
    text = "\n".join(",".join(map(str, row)) for row in [NAMES, *X])
    from_file = server.upload(f"/models/{model['id']}/evaluate/file", text, "new.csv").json()
    for found in (
        call(server, model, "evaluate", X=X),
        call(server, model, "evaluate", X=X, y=[1] * 30),
        from_file,
    ):
        assert (list(found["metrics"]), found["n_rows"], found["auc"]) == (["flagged"], 30, None)
        assert "no_marks" in [each["code"] for each in found["warnings"]]
    unclear = server.http.post(f"/models/{model['id']}/evaluate", json={"X": X, "y": list("abc") * 10})
    assert "anomaly_label" in problem(unclear, 422, "unknown_labels")["detail"]
    records = [dict(zip(NAMES, row, strict=True)) for row in X]
    used = server.http.post(f"/models/{model['id']}/evaluate", json={"records": records, "target": "noise"})
    assert "under ignore" in problem(used, 422, "conflicting_columns")["detail"]
    misspelt = call(server, model, "evaluate", X=X, y=list("ab") * 15, anomaly_label="z")
    assert "None is marked 'z'" in misspelt["warnings"][-1]["message"]
    gaps = call(server, model, "evaluate", X=X, y=[None] + [0] * 29)
    assert (gaps["n_skipped"], gaps["auc"], "recall" in gaps["metrics"]) == (1, None, False)


@pytest.mark.parametrize("load", [2000, 1e7])
def test_an_explanation_names_the_odd_column_and_a_way_back(server, model, load):
    record = {"heat": 61, "load": load, "noise": 0.3}
    (explained,) = call(server, model, "explain", records=[record])["explanations"]
    (score,) = server.predict_records(model["id"], [record])["decision_values"]
    shares = explained["contributions"]
    assert explained["baseline"] + sum(each["contribution"] for each in shares) == pytest.approx(score)
    assert (explained["prediction"], shares[0]["column"], shares[0]["favours"]) == (
        "anomaly",
        "load",
        "anomaly",
    )
    assert "most unusual: load" in explained["summary"]
    assert server.predict_records(model["id"], [explained["flip"]["record"]])["predictions"] == ["normal"]


def test_the_report_and_diagnostics_agree_with_predictions(server, model):
    scores = np.array(server.predict(model["id"], readings(300, 8, seed=0).tolist())["decision_values"])
    diagnostics, page = server.get(f"/models/{model['id']}/diagnostics"), Page(server, model)
    (machine,) = diagnostics["machines"]
    assert (machine["share_flagged"], machine["bounds"]) == (np.mean(scores < 0), [])
    rows = server.get(f"/models/{model['id']}/margins", limit=300)["items"]
    assert {each["row"] for each in rows if each["role"] == "anomaly"} == set(np.flatnonzero(scores < 0))
    assert "untested on known anomalies" in diagnostics["verdict"]
    assert page.table("unusual")[0][0] == "load"
    assert page.table("worst-rows")[0][0] == str(scores.argmin())
    assert "accura" not in page.response.text


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"kernel": "linear"}, "open_region"),
        ({"gamma": 1e4}, "gamma_too_large"),
        ({"gamma": 3}, "tight_boundary"),
    ],
)
def test_a_useless_detector_raises_an_alarm(server, options, code):
    model = server.train(
        {"X": readings(100, 0, seed=0)[:, :2].tolist()}, task="anomaly", scale="standard", **options
    )
    assert findings(server, model)[code]["severity"] == "alarm"
    assert "The boundary" in Page(server, model).text("picture")


def test_a_boundary_that_encloses_nothing_is_not_said_to_hug_the_rows(server):
    X = np.random.default_rng(0).normal(size=(120, 3)).tolist()
    model = server.train({"X": X}, task="anomaly", kernel="linear", scale="standard")
    assert list(findings(server, model)) == ["open_region"]
