"""/live: its scores against scikit-learn's, its windows, its warnings and its bounds."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from sklearn import metrics as oracle

from svmd import Client
from svmd.app.db.database import connect
from svmd.app.models import store as models
from svmd.app.production.live import watcher
from svmd.app.production.live.windows import MAX_WINDOWS, fitting_length, window_of
from svmd.app.settings import Settings
from tests.support.live import problem
from tests.support.logged import feedback, serve
from tests.support.replies import codes

NOON = datetime(2030, 1, 9, 12, tzinfo=UTC)  # a Wednesday


def blobs(n_rows, n_classes=2, seed=0):
    random = np.random.default_rng(seed)
    y = random.integers(n_classes, size=n_rows)
    return (random.normal(size=(n_rows, 2)) + 2 * y[:, None] * [1, 0]).round(3), y


def trained(server, n_classes=2, **options):
    X, y = blobs(400, n_classes)
    return server.train({"X": X.tolist(), "y": y.tolist()}, folds=3, **options)


def live(server, model, **query):
    return server.get(f"/models/{model['id']}/live", **query)


def move_to(server, model, prefix, moment):
    server.sql(
        f"UPDATE log_rows SET predicted_at = '{moment:%Y-%m-%d %H:%M:%S.%f}' "
        f"WHERE model_id = '{model['id']}' AND id LIKE '{prefix}%'"
    )


def test_an_empty_log_is_a_plain_answer(server):
    model = trained(server)
    server.predict(model["id"], [[0, 0]])
    found = live(server, model)
    assert (found["n_predictions"], found["n_labelled"], found["metrics"]) == (0, 0, {})
    assert (found["drift"], found["windows"], found["warnings"]) == (None, [], [])
    assert found["training"] == model["scores"]
    problem(server.http.get("/models/absent/live"), 404, "model_not_found")


@pytest.mark.parametrize(
    ("n_classes", "options"),
    [
        (2, {}),
        (2, {"probability": True, "positive_class": "0", "threshold": 0.3}),
        (3, {"probability": True}),
    ],
)
def test_a_classifier_scores_as_its_evaluation_does(server, n_classes, options):
    model, (X, y) = trained(server, n_classes, **options), blobs(300, n_classes, seed=1)
    ids, reply = serve(server, model["id"], X=X.tolist())
    assert live(server, model)["metrics"] == {}
    feedback(server, model["id"], ids, y.tolist())
    found = live(server, model)
    evaluation = server.http.post(f"/models/{model['id']}/evaluate", json={"X": X.tolist(), "y": y.tolist()})
    assert (found["n_predictions"], found["n_labelled"], found["n_scored"]) == (300, 300, 300)
    assert found["metrics"]["accuracy"] == pytest.approx(oracle.accuracy_score(y, reply["predictions"]))
    # With over two classes, the log ranks by probabilities and an evaluation by each pair's f.
    expected = evaluation.json()["metrics"]
    assert found["metrics"] == pytest.approx(expected, abs=1e-9 if n_classes == 2 else 0.01)
    assert found["baseline"] == evaluation.json()["baseline"]
    assert (found["drift"]["drifted"], found["warnings"]) == (False, [])


def test_a_regression_scores_what_was_served(server):
    X, _ = blobs(300)
    y = X[:, 0] + np.random.default_rng(0).normal(0, 0.3, 300)
    model = server.train({"X": X.tolist(), "y": y.tolist()}, task="regression", coverage=0.9, folds=3)
    ids, reply = serve(server, model["id"], X=X.tolist())
    feedback(server, model["id"], ids, (y := y + 0.5).tolist())
    found, served = live(server, model), reply["predictions"]
    assert found["metrics"] == pytest.approx(
        {
            "r2": oracle.r2_score(y, served),
            "rmse": oracle.root_mean_squared_error(y, served),
            "mae": oracle.mean_absolute_error(y, served),
            "coverage": np.mean((reply["lower"] <= y) & (y <= reply["upper"])),
        }
    )
    assert codes(found) == ["score_fell"]
    feedback(server, model["id"], ids, [1] * len(ids))  # R² is undefined for a constant
    assert set(live(server, model)["metrics"]) == {"rmse", "mae", "coverage"}


def test_an_anomaly_model_is_scored_on_its_marks(server):
    model, (X, y) = server.train({"X": blobs(300, 1)[0].tolist()}, task="anomaly"), blobs(200, seed=1)
    ids, reply = serve(server, model["id"], X=X.tolist())
    feedback(server, model["id"], ids, ["anomaly" if odd else "normal" for odd in y])
    found, flagged = live(server, model), np.array(reply["predictions"]) == "anomaly"
    assert found["metrics"]["recall"] == pytest.approx(oracle.recall_score(y, flagged))
    assert found["metrics"]["auc"] == pytest.approx(
        oracle.roc_auc_score(y, -np.array(reply["decision_values"]))
    )
    assert found["drift"]["columns"][0]["name"] == "x0"
    assert found["drift"]["drifted"]


def test_an_imported_model_has_scores_and_no_drift(server):
    exported = server.http.get(f"/models/{server.train(kernel='linear')['id']}/export?format=libsvm")
    model = server.upload("/models/import", exported.content).json()
    ids, _ = serve(server, model["id"], X=[[0, 0], [3, 3]])
    feedback(server, model["id"], ids, [0, 0])
    found = live(server, model)
    assert (found["metrics"]["accuracy"], found["drift"], found["training"]) == (0.5, None, None)


def test_few_or_chosen_labels_are_called_so(server):
    model, (X, y) = trained(server), blobs(1000, seed=1)
    ids, reply = serve(server, model["id"], X=X.tolist())
    ids, served = np.array(ids), np.array(reply["predictions"])
    feedback(server, model["id"], ids[:5].tolist(), served[:5].tolist())
    found = live(server, model)
    assert (found["metrics"]["accuracy"], codes(found)) == (1, ["few_labels", "partly_labelled"])
    assert "from 48% to 100%" in found["warnings"][0]["message"]
    feedback(server, model["id"], ids[:200].tolist(), y[:200].tolist())
    assert codes(live(server, model)) == ["partly_labelled"]
    feedback(server, model["id"], ids[served == 1].tolist(), y[served == 1].tolist())
    assert codes(live(server, model)) == ["partly_labelled", "biased_labels"]
    feedback(server, model["id"], ids.tolist(), [7, *(1 - y[1:]).tolist()])
    assert codes(live(server, model)) == ["score_fell", "unknown_labels"]


@pytest.mark.also_on_postgres
def test_each_live_window_has_its_own_counts_scores_and_drift(launch):
    server = launch().ready()
    model = trained(server)
    for day, shift in [(0, 0), (2, 3)]:
        X, y = blobs(200 + day, seed=day + 1)
        ids, _ = serve(server, model["id"], f"day{day}-", X=np.add(X, [shift, 0]).tolist())
        feedback(server, model["id"], ids, y.tolist())
        move_to(server, model, f"day{day}-", NOON + timedelta(days=day))
    found = live(server, model)
    before, after = found["windows"]
    assert (found["window"], found["n_predictions"], found["n_labelled"]) == ("day", 402, 402)
    assert (before["start"], before["end"]) == ("2030-01-09T00:00:00Z", "2030-01-10T00:00:00Z")
    assert (before["n_predictions"], before["drift"]["drifted"], codes(before)) == (200, False, [])
    assert (after["n_predictions"], after["drift"]["drifted"], codes(after)) == (202, True, ["score_fell"])
    assert after["metrics"]["accuracy"] < found["metrics"]["accuracy"] < before["metrics"]["accuracy"]
    (week,) = live(server, model, window="week")["windows"]
    assert (week["start"], week["metrics"]) == ("2030-01-07T00:00:00Z", found["metrics"])
    assert live(server, model, since="2030-01-10")["metrics"] == after["metrics"]
    assert live(server, model, until="2030-01-11T13:00:00+01:00")["metrics"] == before["metrics"]
    assert live(server, model, since="0001-01-01", until="9999-12-31")["n_predictions"] == 402


@pytest.mark.parametrize(
    "query",
    [
        {"since": "yesterday"},
        {"since": "0001-01-01T00:00:00+05:00"},
        {"since": "2030-01-02", "until": "2030-01-01"},
        {"window": "year"},
    ],
)
def test_a_bad_time_is_refused_by_name(server, query):
    refusal = problem(server.http.get("/models/any/live", params=query), 422, "invalid_value")
    assert refusal["field"] == list(query)[-1]


def test_a_new_version_says_where_the_log_is(server):
    first = trained(server, name="moved")
    serve(server, "moved", X=[[0, 0]])
    assert live(server, first)["n_predictions"] == 1
    trained(server, name="moved")
    (warning,) = server.get("/models/moved/live")["warnings"]
    assert (warning["code"], "by moved@1" in warning["message"]) == ("other_versions_logged", True)


def test_a_large_log_is_sampled_evenly_and_says_where_it_was_cut(server, monkeypatch):
    model, (X, y) = trained(server), blobs(3400, seed=1)
    order = X[:, 0].argsort()  # so that any stretch of it is unlike the whole
    for batch, rows in enumerate(order.reshape(34, 100)):
        ids, _ = serve(server, model["id"], f"batch{batch}-", X=X[rows].tolist())
        feedback(server, model["id"], ids, y[rows].tolist())
        move_to(server, model, f"batch{batch}-", NOON + timedelta(hours=batch))
    whole, engine = live(server, model), connect(server.database_url)
    with engine.connect() as connection:
        watching = watcher.LogWatcher(
            models.parts(connection, models.get(connection, model["id"])), Settings()
        )
    monkeypatch.setattr(watcher, "OVERALL", watcher.Sizes(500, 300, 1 << 20))
    sampled = watching.live(engine, None, None, "hour")
    assert (sampled.n_labelled, sampled.n_scored, sampled.drift.n_rows) == (3400, 500, 300)
    assert sampled.metrics["accuracy"] == pytest.approx(whole["metrics"]["accuracy"], abs=0.05)
    assert (sampled.drift.drifted, len(sampled.windows)) == (False, MAX_WINDOWS)
    assert "until=2030-01-09T14:00:00" in sampled.warnings[-1].message

    monkeypatch.setattr(watcher, "MAX_ROWS", 250)
    cut = watching.live(engine, None, None, None)
    engine.dispose()
    assert (cut.n_predictions, cut.warnings[-1].code) == (300, "log_cut")
    earlier = cut.warnings[-1].message.partition("until=")[2].removesuffix(".")
    assert live(server, model, until=earlier)["n_predictions"] == 3100


def test_the_chosen_windows_cover_the_rows():
    random = np.random.default_rng(0)
    for offset, seconds in zip(random.uniform(0, 1e6, 300), 10 ** random.uniform(0, 7.2, 300), strict=True):
        first = NOON + timedelta(seconds=offset)
        length = fitting_length(first, last := first + timedelta(seconds=seconds))
        start, end = window_of(first, length)
        assert start <= first < end
        assert (window_of(last, length)[1] - start) / (end - start) <= MAX_WINDOWS


def test_the_client_reads_live_figures_and_stores_the_feedback(server):
    with Client(server.url, trust_env=False) as client:
        model, (X, y) = client.get_model(trained(server)["id"]), blobs(200, seed=1)
        feedback(server, model.id, serve(server, model.id, X=X.tolist())[0], y.tolist())
        found = model.live(since=model.created_at, window="week")
        assert (found.n_labelled, found.window, found.drift.drifted) == (200, "week", False)
        assert client.create_dataset(feedback=model).n_rows == 200
