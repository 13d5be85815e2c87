import csv
from datetime import date, timedelta
from types import SimpleNamespace

import numpy as np
import pytest
from sqlalchemy import create_engine

from svmd.app.diagnostics.explanation.explaining import explain_rows
from svmd.app.diagnostics.explanation.schemas import ExplainRequest
from svmd.app.diagnostics.inspection.loading import inspect_model
from svmd.app.models import store
from svmd.app.settings import Settings
from tests.support.live import problem

KERNELS = ["linear", "rbf", "poly", "sigmoid"]


def blobs(n_classes):
    random, y = np.random.default_rng(n_classes), np.arange(120) % n_classes
    X = (2 * random.normal(size=(n_classes, 3))[y] + random.normal(size=(120, 3))) * [1, 10, 0.1] + [0, 50, 1]
    return {"X": X.tolist(), "y": y.tolist()}


def post(server, model, **body):
    return server.http.post(f"/models/{model['id']}/explain", json=body)


def check(server, model, field, rows, explanations):
    """What holds of any explanation: it agrees with /predict, adds up, and its changed row flips."""

    def predict(rows):
        body = {"model_id": model["id"], field: rows, "include_pairs": True}
        return server.http.post("/predict", json=body).raise_for_status().json()

    assert len(explanations) == len(rows) > 0
    before = predict(rows)
    for at, each in enumerate(explanations):
        assert each["prediction"] == before["predictions"][at]
        assert each["distance"] == pytest.approx(before["distances"][at])
        assert each["decision_value"] == pytest.approx(before["pair_decision_values"][at][each["machine"]])
        assert sorted(share["column"] for share in each["contributions"]) == sorted(model["features"])
        total = each["baseline"] + sum(share["contribution"] for share in each["contributions"])
        assert total == pytest.approx(each["decision_value"], abs=1e-8)
        (after,) = predict([each["flip"]["x" if field == "X" else "record"]])["predictions"]
        assert after == each["flip"]["prediction"] != each["prediction"]
    return explanations


def explain(server, model, **body):
    ((field, rows),) = body.items()
    explanations = post(server, model, **body).raise_for_status().json()["explanations"]
    return check(server, model, field, rows, explanations)


def changes(explanations):
    return [change for each in explanations for change in each["flip"]["changes"]]


@pytest.mark.parametrize("scale", ["none", "standard"])
def test_a_linear_flip_is_the_closed_form(server, scale):
    data = blobs(2)
    model, X = server.train(data, kernel="linear", scale=scale), np.array(data["X"])
    weights = sorted(server.get(f"/models/{model['id']}/weights")["items"], key=lambda w: w["feature"])
    w, raw = (np.array([each[name] for each in weights]) for name in ("weight", "weight_in_original_units"))
    for x, each in zip(X[:6], explain(server, model, X=data["X"][:6]), strict=True):
        move = -each["decision_value"] * w / (w @ w) * (w / raw)
        assert each["flip"]["x"] - x == pytest.approx(move, rel=1e-5)
        assert each["flip"]["distance"] == pytest.approx(each["distance"], rel=1e-5)
        assert (each["flip"]["method"], each["contribution_method"]) == ("projection", "exact")
        shares = sorted(each["contributions"], key=lambda share: share["column"])
        assert [share["contribution"] for share in shares] == pytest.approx(raw * (x - X.mean(axis=0)))


@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize("kernel", KERNELS)
def test_every_kernel_flips_the_whole_vote(server, kernel, n_classes):
    data = blobs(n_classes)
    explain(server, server.train(data, kernel=kernel, scale="standard"), X=data["X"][:8])


def test_a_searched_flip_is_as_near_as_any_on_a_fine_grid(server):
    X = np.random.default_rng(0).uniform(-2, 2, (200, 2))
    model = server.train({"X": X.tolist(), "y": (np.hypot(*X.T) > 1.3).astype(int).tolist()}, C=10)
    grid = np.stack(np.meshgrid(*[np.linspace(-1.9, 1.9, 120)] * 2), axis=-1).reshape(-1, 2)
    classes = np.array(server.predict(model["id"], grid.tolist())["predictions"])
    for x, each in zip(X[:12], explain(server, model, X=X[:12].tolist()), strict=True):
        nearest = np.linalg.norm(grid[classes != each["prediction"]] - x, axis=1).min()
        assert each["flip"]["distance"] <= 1.02 * nearest


def test_pushes_are_the_largest_terms_and_name_rows_as_sent(server):
    data = blobs(3)
    records = [dict(zip("abc", x, strict=True), kind=y) for x, y in zip(*data.values(), strict=True)]
    records.insert(0, records[0] | {"kind": None})  # dropped, so positions and row numbers differ
    model = server.train({"records": records, "target": "kind"}, gamma=0.05, scale="none")
    (each,) = explain(server, model, X=data["X"][:1])
    vectors = server.get(f"/models/{model['id']}/support-vectors", machine=each["machine"])["items"]
    for side, label in (("for_prediction", each["prediction"]), ("for_rival", each["rival"])):
        terms = {
            v["row"]: v["alpha"] * np.exp(-0.05 * np.sum(np.subtract(v["x"], data["X"][0]) ** 2))
            for v in vectors
            if v["label"] == label
        }
        pushes, sign = each["support_vectors"][side], 1 if label == each["positive_class"] else -1
        assert [push["row"] for push in pushes] == sorted(terms, key=terms.get, reverse=True)[:5]
        assert pushes
        for push in pushes:
            assert push["push"] == pytest.approx(sign * terms[push["row"]])
            assert push["label"] == records[push["row"]]["kind"] == label


def customers():
    random = np.random.default_rng(0)
    for _ in range(200):
        plan, calls, day = (int(random.integers(top)) for top in (3, 6, 700))
        yield {
            "plan": ["basic", "plus", "max", None][plan if random.random() > 0.1 else 3],
            "calls": calls,
            "joined": str(date(2020, 1, 1) + timedelta(day)),
            "fee": f"${random.uniform(5, 50):.2f}",
            "left": "yes" if 2 * plan + calls / 2 + day / 200 > 5 else "no",
        }


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_changes_to_a_table_are_valid_values(server, kernel):
    records = list(customers())
    model = server.train({"records": records, "target": "left"}, kernel=kernel)
    odd = [
        dict.fromkeys(records[0]),
        records[1] | {"plan": "unheard of", "calls": "several"},
        {name.upper(): value for name, value in records[2].items() if name != "fee"},
    ]
    explanations = explain(server, model, records=records[:25] + odd)
    after = {name: [c["after"] for c in changes(explanations) if c["column"] == name] for name in records[0]}
    assert set() < set(after["plan"]) <= {"basic", "plus", "max"}
    assert set() < set(after["calls"]) <= set(range(6))
    assert {date.fromisoformat(day).year for day in after["joined"]} == {2020, 2021}
    for record, each in zip(records[:25], explanations[:25], strict=True):
        assert each["flip"]["record"] == record | {c["column"]: c["after"] for c in changes([each])}


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_text_changes_by_words(server, kernel):
    random, words = (
        np.random.default_rng(0),
        ["see", "you", "at", "the", "game", "later", "today", "with", "my", "old", "friend"],
    )
    notes = [" ".join(random.choice(words, 7)) + " PRIZE now" * (row % 2) for row in range(120)]
    records = [{"note": note, "spam": row % 2} for row, note in enumerate(notes)]
    model = server.train({"records": records, "target": "spam"}, kernel=kernel)
    rows = [{"note": "See you later, Prize! My PRIZE prize"}, {"note": "see you at the game"}, {"note": None}]
    spam, ham, _ = explain(server, model, records=rows)
    assert spam["contributions"][0]["words"][0]["word"] == "prize"
    assert "prize" in changes([spam])[0]["words_removed"]
    for change in changes([spam, ham]):
        assert change["words_removed"] or change["words_added"]
        assert not any(word in change["after"].lower().split() for word in change["words_removed"])
    assert {"prize", "now"} & set(changes([ham])[0]["words_added"])


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_a_libsvm_model(server, kernel):
    data = blobs(3)
    lines = [f"{y} 1:{a} 4:{b} 9:{c}" for (a, b, c), y in zip(*data.values(), strict=True)]
    model = server.train_file("\n".join(lines), kernel=kernel, scale="standard")
    explain(server, model, X=[[a, 0, 0, b, 0, 0, 0, 0, c] for a, b, c in data["X"][:4]])


def test_an_algorithm_that_offers_only_values_is_explained(server):
    records = list(customers())
    model = server.train({"records": records, "target": "left"})
    engine = create_engine(f"sqlite:///{server.folder / 'svmd.db'}")
    with engine.connect() as connection:
        stored = store.get_readable(connection, model["id"])
        inspected = inspect_model(store.parts(connection, stored), Settings())
    engine.dispose()
    inspected.machines = SimpleNamespace(weights=lambda _: None, expansion=lambda _: None)
    found = explain_rows(inspected, ExplainRequest(records=records[:6])).model_dump()["explanations"]
    check(server, model, "records", records[:6], found)
    for sampled, exact in zip(found, explain(server, model, records=records[:6]), strict=True):
        assert (sampled["contribution_method"], sampled["support_vectors"]) == ("sampled_shapley", None)
        assert sampled["flip"]["distance"] < 1.2 * exact["flip"]["distance"]


def test_a_model_that_always_says_the_same_has_no_flip(server):
    data = blobs(2) | {"y": [0] * 115 + [1] * 5}
    (each,) = post(server, server.train(data, C=1e-4), X=data["X"][:1]).json()["explanations"]
    assert each["flip"] is None
    assert "No change that flips it was found" in each["summary"]


@pytest.mark.parametrize("kernel", KERNELS)
def test_wild_rows_are_explained_or_refused(server, kernel):
    model = server.train(blobs(2), kernel=kernel)
    for size in (1e-300, 1e9, 1e100, 1e153, 1e200, 1.7e308):
        response = post(server, model, X=[[size, -size, 0]])
        if response.status_code == 200:
            (each,) = response.json()["explanations"]
            assert None not in [share["contribution"] for share in each["contributions"]]
        else:
            problem(response, 422, "overflow")


def test_bad_requests(server):
    model = server.train()
    assert "100 at a time" in problem(post(server, model, X=[[0, 0]] * 101), 422, "reply_too_large")["detail"]
    problem(post(server, model), 422, "missing_field")
    problem(post(server, model, X=[[1]]), 422, "wrong_feature_count")
    problem(post(server, model, records=[{"x0": 1}]), 422, "missing_column")
    problem(post(server, {"id": "absent"}, X=[[0, 0]]), 404, "model_not_found")


def test_a_titanic_passenger_is_explained_by_sex(server, shared_data):
    file = shared_data / "files" / "titanic_train.csv"
    model = server.train_file(file, target="Survived")
    (each,) = explain(server, model, records=list(csv.DictReader(file.read_text().splitlines()))[3:4])
    assert each["contributions"][0]["column"] == "Sex"
    assert [(c["column"], c["after"]) for c in changes([each])] == [("Sex", "male")]
