"""Drift through the routes: real changes are named, and chance or optimism raises nothing."""

import base64
import io
import json
import re
from datetime import date, timedelta

import numpy as np
import pytest

from tests.releases.write import RELEASES
from tests.support.archives import closed, opened, unzipped
from tests.support.diagnosing import call
from tests.support.exchanging import export, imported, libsvm_text
from tests.support.live import problem


def customers(n, seed):
    """Half of a note's words occur nowhere else, and nearly every town is rare."""
    random = np.random.default_rng(seed)
    rows = []
    for _ in range(n):
        charge = round(random.normal(70, 15), 2)
        words = [*random.choice(["bill", "slow", "line", "call", "help"], 3), *random.integers(1e6, size=3)]
        rows.append(
            {
                "charge": charge,
                "age": None if random.random() < 0.1 else int(random.integers(18, 80)),
                "plan": str(random.choice(["basic", "plus", "pro"], p=[0.6, 0.3, 0.1])),
                "town": f"town {random.integers(150)}",
                "born": str(date(1960, 1, 1) + timedelta(int(random.integers(15_000)))),
                "note": " ".join(f"w{word}" for word in words),
                "taste": random.normal(size=4).round(3).tolist(),
                "churn": "yes" if charge + random.normal(0, 10) > 78 else "no",
            }
        )
    return rows


KINDS = {"categorical": ["town"], "text": ["note"]}
TRAINING, NEW = customers(500, 0), customers(400, 1)


@pytest.fixture(scope="module")
def model(server):
    return server.train({"records": TRAINING}, target="churn", folds=3, probability=True, **KINDS)


def drift(server, model, **body):
    return call(server, model, "drift", **body)


def changed(name, change):
    return [row | {name: change(row[name], at)} for at, row in enumerate(NEW)]


def drifted(reply):
    return [column["name"] for column in reply["columns"] if column["drifted"]]


def test_a_column_that_never_varied_in_training_is_watched(server):
    def rows(source, **constants):
        return [{"charge": row["charge"], "churn": row["churn"]} | constants for row in source]

    model = server.train({"records": rows(TRAINING, year=0, open="1", saved="2024-01-05")}, target="churn")
    for same in ({}, {"year": 0.0, "open": True, "saved": "2025-02-06"}, {"year": None}):
        assert not drift(server, model, records=rows(NEW, **same))["drifted"]
    reply = drift(server, model, records=rows(NEW, year=1))
    assert drifted(reply) == ["year"]
    assert (reply["columns"][0]["n_unseen"], reply["n_columns"]) == (len(NEW), 2)
    assert "always '0'. Other values ('1') in 0% → 100% of rows" in reply["columns"][0]["summary"]


def test_rows_like_the_training_rows_raise_nothing_from_any_source(server, model):
    reply = drift(server, model, records=NEW)
    assert (reply["drifted"], reply["n_rows"], reply["n_columns"], reply["n_drifted"]) == (False, 400, 7, 0)
    columns = {column["name"]: column for column in reply["columns"]}
    towns, words = {row["town"] for row in TRAINING}, {w for row in TRAINING for w in row["note"].split()}
    assert columns["age"]["n_gaps"] == sum(row["age"] is None for row in NEW)
    assert columns["town"]["n_unseen"] == sum(row["town"] not in towns for row in NEW) > 0
    assert columns["note"]["n_unknown_words"] == sum(len(set(row["note"].split()) - words) for row in NEW)
    distances = [column["distance"] for column in reply["columns"]]
    assert distances == sorted(distances, reverse=True)

    dataset = server.http.post("/datasets", json={"records": NEW}).json()
    assert drift(server, model, dataset_id=dataset["id"]) == reply
    file = "\n".join(map(json.dumps, NEW))
    assert server.upload(f"/models/{model['id']}/drift/file", file, "new.jsonl").json() == reply


@pytest.mark.parametrize(
    ("name", "change", "said"),
    [
        ("charge", lambda charge, _: charge / 100, r"charge: median [67]\d(\.\d)? → 0\.[67]\d*$"),
        (
            "charge",
            lambda charge, _: 70 + (charge - 70) / 10,
            r"(over|at least) [\d.]+ in \d+% → (\d|9\d|100)% of rows",
        ),
        ("charge", lambda charge, at: None if at % 14 == 0 else charge, r"missing in 0% → 7\.2% of rows"),
        ("age", lambda *_: None, "→ 100% of rows"),
        ("plan", lambda plan, at: "pro" if at % 2 else plan, r"'pro' in [\d.]+% → 5\d% of rows"),
        ("plan", lambda plan, at: "gold" if at % 14 == 0 else plan, r"\('gold'\) in 0% → 7\.2% of rows"),
        ("town", lambda town, _: f"new {town}", r"unseen categories .* → 100% of rows"),
        ("born", lambda born, _: f"1962{born[4:8]}01", r"median 19[78]\d-\d\d-\d\d → 1962-"),
        ("note", lambda note, _: note.replace("w", "v"), r"unknown words \('v.*→ 100%"),
        ("note", lambda note, _: note.replace("wbill", "wslow"), r"'wbill' in [45]\d% → 0% of rows"),
        ("taste", lambda taste, _: [*taste[:3], taste[3] + 1], "component 3, median"),
    ],
)
def test_a_change_is_found_in_its_column_alone_and_told_in_its_terms(server, model, name, change, said):
    reply = drift(server, model, records=changed(name, change))
    assert reply["drifted"]
    assert drifted(reply) == [name] == [reply["columns"][0]["name"]]
    assert re.search(said, reply["columns"][0]["summary"]), reply["columns"][0]["summary"]


def test_the_accuracy_is_estimated_without_labels(server, model):
    unsure = [row for row in customers(1200, 2) if 68 < row["charge"] < 88]
    for rows in (NEW, unsure):
        reply = drift(server, model, records=rows)
        accuracy = call(server, model, "evaluate", records=rows)["metrics"]["accuracy"]
        assert reply["estimated_accuracy"] == pytest.approx(accuracy, abs=0.1)
        answers = server.predict_records(model["id"], rows)
        pairs = zip(answers["probabilities"], answers["predictions"], strict=True)
        chances = [each[model["classes"].index(label)] for each, label in pairs]
        assert reply["estimated_accuracy"] == pytest.approx(np.mean(chances))
    assert "probabilities still hold" in reply["estimate_assumes"]


def test_a_few_rows_cannot_drift_by_chance(server, model):
    for size in (1, 2, 5, 20):
        reply = drift(server, model, records=NEW[size : 2 * size])
        assert not reply["drifted"]
        assert reply["warnings"][0]["code"] == "few_rows_compared"


def test_a_change_that_is_sure_but_small_is_not_drift(server):
    random = np.random.default_rng(0)
    X = random.normal(size=(6000, 1))
    model = server.train({"X": X.tolist(), "y": (X[:, 0] > 0).tolist()}, kernel="linear")
    reply = drift(server, model, X=(X + 0.15).tolist())
    assert reply["columns"][0]["p_value"] < 1e-6
    assert not reply["drifted"]
    assert reply["estimated_accuracy"] is reply["estimate_assumes"] is None


@pytest.mark.parametrize("folds", [{}, {"folds": 3}])
@pytest.mark.parametrize("task", ["classification", "regression", "anomaly"])
def test_an_overfitted_model_raises_no_alarm(server, task, folds):
    random = np.random.default_rng(0)
    X, new = random.normal(size=(2, 300, 4))
    y = {
        "classification": {"y": (X[:, 0] > 0.5).tolist()},
        "regression": {"y": X[:, 0].tolist()},
        "anomaly": {},
    }
    model = server.train({"X": X.tolist()} | y[task], task=task, gamma=50, **folds)
    reply = drift(server, model, X=new.tolist())
    assert not reply["drifted"]
    assert not reply["predictions"]["conclusive"]
    assert folds or reply["predictions"]["distance"] > 0.2
    assert drifted(drift(server, model, X=(new * [1, 1, 5, 1]).tolist())) == ["x2"]


def test_predictions_show_a_change_that_no_single_column_does(server):
    X, new = np.random.default_rng(0).normal(size=(2, 400, 2))
    model = server.train({"X": X.tolist(), "y": (X[:, 0] * X[:, 1] > 0).tolist()}, folds=3)
    reply = drift(server, model, X=new[:, [0, 0]].tolist())
    assert reply["drifted"]
    assert reply["predictions"]["drifted"]
    assert not drifted(reply)


@pytest.mark.parametrize(
    "clock",
    [lambda at: str(date(2020, 1, 1) + timedelta(at)), lambda at: at // 2 + 0.5],
    ids=["date", "counter"],
)
@pytest.mark.parametrize("trend", [0, 0.02])
def test_time_that_moves_on_is_drift_only_if_it_moves_the_predictions(server, clock, trend):
    x = np.random.default_rng(0).normal(size=600)
    rows = [{"when": clock(at), "x": x[at], "y": x[at] + trend * at} for at in range(600)]
    model = server.train({"records": rows[:300]}, target="y", task="regression", kernel="linear")
    reply = drift(server, model, records=rows[300:])
    assert reply["drifted"] == bool(trend)
    assert drifted(reply) == ["when"] * bool(trend)
    assert "moved on" in next(each["summary"] for each in reply["columns"] if each["name"] == "when")


def test_named_features_are_matched_and_rounding_is_no_change(server):
    X = np.random.default_rng(0).integers(1, 4, (300, 2)) * [0.1, 1000.1]
    body = {"X": X.tolist(), "y": (X[:, 0] > 0.15).tolist(), "feature_names": ["a", "b"]}
    model = server.train(body, scale="standard")
    reply = drift(server, model, X=X[:, ::-1].astype(np.float32).tolist(), feature_names=["b", "a"])
    assert [column["distance"] for column in reply["columns"]] == [0, 0]


def test_sparse_rows_are_compared_in_common_and_in_rare_features(server):
    def file(seed, extra=""):
        random = np.random.default_rng(seed)
        features = (np.sort(random.choice(np.arange(2, 2900), 30, replace=False)) for _ in range(300))
        lines = (
            f"{at % 2} 1:{random.random()} {' '.join(f'{each}:1' for each in row)}"
            for at, row in enumerate(features)
        )
        return "".join(f"{line}{extra}\n" for line in lines)

    model = server.train_file(file(0) + "0 3000:1\n", kernel="linear")
    same, other = (
        server.upload(f"/models/{model['id']}/drift/file", file(1, extra)).json() for extra in ("", " 2950:1")
    )
    assert not same["drifted"]
    assert (same["n_columns"], len(same["columns"])) == (3000, 1000)
    assert drifted(other) == ["2950"]
    assert other["columns"][0]["summary"] == "2950: nonzero in 0% → 100% of rows"


def test_the_profile_travels_in_a_key_that_an_earlier_release_ignores(server):
    rows = [{name: row[name] for name in row if name != "taste"} for row in TRAINING]
    model = server.train({"records": rows}, target="churn", **KINDS)
    file = export(server, model)
    tree = opened(file)
    assert tree["model.json"]["format"] == 1
    assert "profile.npz" not in unzipped(file)
    new = changed("charge", lambda charge, _: charge / 100)
    wanted = drift(server, model, records=new) | {"model_id": None}
    assert drift(server, imported(server, file), records=new) | {"model_id": None} == wanted

    stored = dict(np.load(io.BytesIO(base64.b64decode(tree["model.json"].pop("profile")))))
    without = imported(server, closed(tree))
    reply = drift(server, without, records=new)
    assert drifted(reply) == ["charge"]
    assert reply["warnings"][0]["code"] == "sample_compared"
    assert not drift(server, without, records=NEW)["drifted"]
    assert drifted(drift(server, without, records=changed("age", lambda *_: None))) == ["age"]

    for name, damage in [
        ("cuts", np.fliplr),
        ("below", lambda a: a + 501),
        ("features", lambda a: a + 1),
        ("rising", lambda a: a[1:]),
    ]:
        np.savez(bundle := io.BytesIO(), **stored | {name: damage(stored[name])})
        tree["model.json"]["profile"] = base64.b64encode(bundle.getvalue()).decode()
        response = server.upload("/models/import", closed(tree))
        assert "in profile" in problem(response, 422, "invalid_model_file")["detail"]


def test_a_model_of_the_first_release_is_compared_by_its_sample(server):
    model = imported(server, (RELEASES[0] / "table.svmd").read_bytes())
    typical = {each["name"]: each["typical"] for each in server.get(f"/models/{model['id']}/inputs")["items"]}
    reply = drift(server, model, records=[typical] * 200)
    assert reply["drifted"]
    assert len(reply["columns"]) == len(typical)


def test_what_cannot_be_compared_is_refused(server, model):
    def post(model, **body):
        return server.http.post(f"/models/{model['id']}/drift", json=body)

    assert problem(post(model, records=[{"charge": 1}]), 422, "missing_column")["field"] == "records"
    problem(post(model, X=[[1]]), 422, "records_required")
    problem(post(model), 422, "missing_field")
    small = server.train_file(libsvm_text(np.eye(4), [0, 0, 1, 1]))
    problem(post(imported(server, export(server, small, "libsvm")), X=[[1] * 4]), 422, "no_training_rows")
