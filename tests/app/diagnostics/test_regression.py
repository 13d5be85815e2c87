import numpy as np
import pytest
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error
from sklearn.svm import SVR

from tests.support.diagnosing import Page, call, findings
from tests.support.live import problem


def houses(rows=200, seed=0):
    random = np.random.default_rng(seed)
    area, town = random.uniform(40, 200, rows).round(1), random.choice(["Ayr", "<b>Bath"], rows)
    price = (2000 * area + 50_000 * (town == "Ayr") + random.normal(0, 8000, rows)).round()
    return [{"area": a, "town": t, "price": p} for a, t, p in zip(area, town, price, strict=True)]


@pytest.fixture(scope="module")
def prices(server):
    records = houses()
    records[0]["price"], records[7]["price"] = None, 900_000
    body = {"records": records, "target": "price", "task": "regression"}
    return server.train(body, kernel="linear", folds=5, coverage=0.8)


def test_an_evaluation_scores_the_rows_that_have_a_target(server, prices):
    records = houses(80, seed=1)
    records[3]["price"], records[9]["price"] = None, 5
    found, answers = (
        call(server, prices, "evaluate", records=records),
        server.predict_records(prices["id"], records),
    )
    y = np.array([each["price"] for each in records], float)
    y, f, low, high = np.delete([y, answers["predictions"], answers["lower"], answers["upper"]], 3, axis=1)
    scores = {"r2": r2_score, "rmse": root_mean_squared_error, "mae": mean_absolute_error}
    expected = {name: score(y, f) for name, score in scores.items()}
    assert found["metrics"] == pytest.approx(expected | {"coverage": np.mean((low <= y) & (y <= high))})
    assert found["baseline"]["rmse"] == pytest.approx(y.std())
    assert (found["n_rows"], found["n_skipped"], found["accuracy"], found["bounds"]) == (79, 1, None, [])
    worst = found["worst_rows"][0]
    assert (worst["row"], worst["label"], worst["residual"]) == (9, 5, pytest.approx(5 - f[8]))
    assert "r2" not in call(server, prices, "evaluate", records=records[:1])["metrics"]


def test_what_makes_no_sense_for_a_number_is_refused(server, prices):
    route, records = f"/models/{prices['id']}", houses(5)
    for option in ({"delta": 0.1}, {"anomaly_label": "1"}):
        reply = server.http.post(f"{route}/evaluate", json={"records": records} | option)
        problem(reply, 422, "option_does_not_apply")
    words = [each | {"price": "dear"} for each in records]
    problem(server.http.post(f"{route}/evaluate", json={"records": words}), 422, "invalid_label")
    problem(server.http.get(f"{route}/diagnostics?rho=2"), 422, "wrong_task")
    problem(server.http.get(f"{route}/margins?machine=1"), 422, "invalid_value")


def test_contributions_and_weights_are_in_the_units_of_the_target(server, prices):
    records = [{"area": 100, "town": "Ayr"}, {"area": 150, "town": "Ayr"}]
    explained = call(server, prices, "explain", records=records)["explanations"]
    answers, areas = server.predict_records(prices["id"], records), []
    for each, prediction, lower in zip(explained, answers["predictions"], answers["lower"], strict=True):
        shares = {share["column"]: share["contribution"] for share in each["contributions"]}
        assert each["baseline"] + sum(shares.values()) == pytest.approx(prediction)
        assert (each["prediction"], each["lower"], each["flip"]) == (
            pytest.approx(prediction),
            pytest.approx(lower),
            None,
        )
        areas.append(shares["area"])
    assert (areas[1] - areas[0]) / 50 == pytest.approx(2000, rel=0.05)
    weight = server.get(f"/models/{prices['id']}/weights")["items"][0]
    assert weight["weight_in_original_units"] == pytest.approx((areas[1] - areas[0]) / 50)


def test_the_report_shows_held_out_rows_and_names_the_wrong_target(server, prices):
    page = Page(server, prices)
    order = "verdict findings predictions residuals weights worst-rows certificate training"
    assert list(page.sections) == order.split()
    assert "From cross-validation" in page.text("predictions")
    assert page.table("worst-rows")[0][:2] == ["7", "900,000"]
    assert findings(server, prices)["suspect_targets"]["rows"] == [7]
    assert "accura" not in page.response.text


@pytest.mark.parametrize("unit", [1, 1e9, 1e-9])
def test_the_tube_holds_the_rows_that_it_does_in_libsvm(server, unit):
    random = np.random.default_rng(0)
    X = random.uniform(-3, 3, (150, 1))
    y = np.sin(X[:, 0]) + random.normal(0, 0.2, 150)
    model = server.train(
        {"X": X.tolist(), "y": (unit * y).tolist()}, task="regression", C=unit, epsilon=0.2 * unit, tol=1e-6
    )
    peer = SVR(epsilon=0.2, tol=1e-8).fit(X, y)
    residuals = y - peer.predict(X)
    (machine,) = server.get(f"/models/{model['id']}/diagnostics")["machines"]
    assert machine["share_in_tube"] == np.mean(np.abs(residuals) <= 0.2 + 1e-5)
    assert machine["n_bounded"] == np.sum(np.abs(peer.dual_coef_) == 1)
    assert sum(machine["residual_distribution"]["histogram"]["counts"]) == 150
    (worst,) = server.get(f"/models/{model['id']}/margins", limit=1)["items"]
    assert (worst["row"], worst["role"]) == (np.abs(residuals).argmax(), "outside_tube")
    assert worst["residual"] / unit == pytest.approx(residuals[worst["row"]], abs=1e-3)
    assert not findings(server, model)
    page = Page(server, model)
    assert "flatters" in page.text("predictions")
    assert "The curve" in page.text("picture")


@pytest.mark.parametrize(("option", "advice"), [({"C": 1e-3}, "Raise C"), ({"epsilon": 9}, "Lower epsilon")])
def test_flat_predictions_raise_an_alarm(server, option, advice):
    model = server.train({"records": houses(), "target": "price", "task": "regression"}, **option)
    assert findings(server, model)["predictions_too_flat"]["advice"].startswith(advice)
    assert "Do not rely" in Page(server, model).text("verdict")
    (explained,) = call(server, model, "explain", records=houses(1))["explanations"]
    assert explained["summary"].startswith("Predicted")


def test_skewed_errors_are_noted(server):
    random = np.random.default_rng(0)
    x = random.uniform(0, 3, 400)
    model = server.train(
        {"X": x[:, None].tolist(), "y": (x + random.exponential(size=400)).tolist()}, task="regression"
    )
    assert "too low" in findings(server, model)["biased_predictions"]["message"]
