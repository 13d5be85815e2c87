import csv
import io
from datetime import date

import numpy as np
import polars as pl
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR, NuSVR

from tests.support.live import problem
from tests.support.replies import codes


def wave(n, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n, 3)).round(4)
    return X, (np.sin(2 * X[:, 0]) + X[:, 1] + 0.2 * random.normal(size=n)).round(4)


X, y = wave(150)
NEW = wave(20, seed=1)[0]
BODY = {"task": "regression", "X": X.tolist(), "y": y.tolist()}


def records(X, y):
    return [{"a": a, "b": b, "c": c, "price": price} for (a, b, c), price in zip(X.tolist(), y, strict=True)]


def standardised(peer):
    return TransformedTargetRegressor(make_pipeline(StandardScaler(), peer), transformer=StandardScaler())


@pytest.mark.parametrize(
    ("options", "kind"),
    [({}, SVR), ({"kernel": "linear", "C": 3, "epsilon": 0.3}, SVR), ({"nu": 0.4, "C": 2}, NuSVR)],
)
def test_with_x_the_model_is_scikit_learns(server, options, kind):
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    model = server.train(BODY, **options, sample_weight=weights.tolist(), tol=1e-6)
    reply = server.predict(model["id"], NEW.tolist())
    peer = kind(**options, tol=1e-6).fit(X, y, weights)
    assert reply["predictions"] == pytest.approx(peer.predict(NEW), abs=1e-3)
    assert {name for name, value in reply.items() if value} == {"model_id", "predictions"}
    assert model["converged"]
    assert model["classes"] is model["training_accuracy"] is model["scores"] is None


@pytest.mark.parametrize("unit", [1e9, 1e-9])
def test_a_tables_target_is_standardised_and_scored_in_its_own_units(server, unit):
    prices = (y + 50) * unit
    body = {"task": "regression", "records": records(X, prices.tolist()), "target": "price"}
    model, peer = server.train(body, folds=3, tol=1e-6), standardised(SVR(tol=1e-6))
    predicted = np.array(server.predict(model["id"], NEW.tolist())["predictions"])
    assert predicted / unit == pytest.approx(peer.fit(X, y + 50).predict(NEW), abs=1e-3)
    held = cross_val_predict(peer, X, y, cv=KFold(3, shuffle=True, random_state=0))
    errors = {"rmse": root_mean_squared_error(y, held) * unit, "mae": mean_absolute_error(y, held) * unit}
    scores = model["scores"]
    assert scores["metrics"] == pytest.approx({"r2": r2_score(y, held)} | errors, rel=1e-3, abs=0)
    assert scores["baseline"]["rmse"] == pytest.approx(prices.std(), abs=0, rel=1e-6)
    assert (scores["scheme"], scores["folds"], scores["n_rows"]) == ("shuffled", 3, 150)
    assert model["validation"] is None


@pytest.mark.parametrize(("unit", "metric"), [(1e9, "accuracy"), (1e-9, "rmse"), (1, "mae")])
def test_tuning_finds_the_size_of_an_unscaled_target(server, unit, metric):
    body = BODY | {"y": (y * unit).tolist()}
    assert ("target_not_scaled" in codes(server.train(body))) == (unit != 1)
    model = server.train(body, tune=True, folds=3, metric=metric, gamma_grid=[0.2])
    tuning, metrics = model["tuning"], model["scores"]["metrics"]
    assert metrics["r2"] > 0.85
    assert tuning["metric"] == metric.replace("accuracy", "r2")
    assert tuning["best"]["score"] == pytest.approx(metrics[tuning["metric"]], rel=1e-9, abs=0)
    assert len({cell["epsilon"] for cell in tuning["cells"]}) >= 3
    assert all(model["parameters"][name] == tuning["best"][name] for name in ("C", "gamma", "epsilon"))


def test_an_outer_fold_whose_target_is_constant_is_still_tuned(server):
    model = server.train(BODY, X=X[:12].tolist(), y=[0] * 11 + [5], tune=True, folds=2, outer_folds=2)
    assert (model["scores"]["nested"], model["scores"]["n_rows"]) == (True, 12)


def test_given_grids_may_hold_an_epsilon_of_zero(server):
    model = server.train(BODY, tune=True, folds=2, C_grid=[2], gamma_grid=[0.3], epsilon_grid=[0, 5])
    assert [cell["epsilon"] for cell in model["tuning"]["cells"]] == [0, 5]
    assert model["parameters"]["epsilon"] == 0


def test_intervals_hold_their_share_though_the_model_overfits(server):
    (X, y), (new, truth) = wave(500), wave(3000, seed=2)
    body = {"task": "regression", "X": X.tolist(), "y": y.tolist(), "C": 10, "gamma": 3, "epsilon": 0.01}
    model = server.train(body, coverage=0.8, folds=10)
    reply = server.predict(model["id"], new.tolist())
    assert np.mean((reply["lower"] <= truth) & (truth <= reply["upper"])) == pytest.approx(0.8, abs=0.05)
    assert model["scores"]["metrics"]["coverage"] == pytest.approx(0.8, abs=0.02)
    assert "intervals_in_sample" in codes(server.train(body, coverage=0.8, time_limit=1e-6))


def test_a_file_with_gaps_a_locale_and_text_trains_and_predicts(server):
    words = np.where(X[:, 2] > 0, "a fine bright flat", "a damp dark cellar")
    prices = [f"{1000 * (20 + 5 * (c > 0) + a):.1f} €".replace(".", ",") for a, _, c in X]
    prices[3], prices[7] = "", "ask"
    file = io.StringIO()
    csv.writer(file, delimiter=";").writerows(
        [("size", "note", "price"), *zip((X[:, 0] * 100).astype(int), words, prices, strict=True)]
    )
    model = server.train_file(
        file.getvalue(), "flats.csv", task="regression", target="price", text="note", coverage=0.9
    )
    assert model["n_rows"] == 148
    assert {"rows_skipped", "unreadable_values"} <= set(codes(model))
    (row,) = server.predict_file(model["id"], "size;note\n50;a fine bright flat\n", "new.csv")
    assert list(row) == ["size", "note", "prediction", "lower", "upper"]
    assert float(row["lower"]) < float(row["prediction"]) == pytest.approx(25_500, abs=500)


def test_a_libsvm_file_and_its_dataset_give_the_model_of_x(server):
    file = "".join(f"{target} 1:{a} 2:{b} 3:{c}\n" for target, (a, b, c) in zip(y, X, strict=True))
    dataset = server.upload("/datasets/file", file, "wave.libsvm").json()
    expected = pytest.approx(SVR().fit(X, y).predict(NEW), abs=0.01)
    for model in (
        server.train_file(file, "wave.libsvm", task="regression"),
        server.train({"task": "regression", "dataset_id": dataset["id"]}),
    ):
        assert server.predict(model["id"], NEW.tolist())["predictions"] == expected


def test_a_column_that_is_the_target_in_another_unit_is_a_leak(server):
    rows = [row | {"with_tax": round(1.2 * row["price"], 2)} for row in records(X, y.tolist())]
    (leak,) = server.train({"task": "regression", "records": rows, "target": "price", "numeric": ["price"]})[
        "warnings"
    ]
    assert leak["code"] == "possible_leak"
    assert "'with_tax'" in leak["message"]


def test_noise_is_called_no_better_than_the_mean(server):
    assert codes(server.train(BODY, y=y[::-1].tolist(), folds=3)) == ["near_baseline"]


@pytest.mark.parametrize(
    ("change", "code", "field"),
    [
        ({"y": [2.5] * 150}, "constant_target", "y"),
        ({"y": (y * 1e-200).tolist()}, "constant_target", "y"),
        ({"sample_weight": [1] + [0] * 149}, "constant_target", "sample_weight"),
        ({"sample_weight": [0] * 150}, "invalid_value", "sample_weight"),
        ({"y": [None, *y[1:]]}, "invalid_label", "y"),
        ({"y": [10**400, *y[1:]]}, "invalid_label", "y"),
        ({"y": ["a", "b"] * 75}, "invalid_label", "y"),
        ({"y": None}, "missing_field", "y"),
        (
            {"X": None, "y": None, "records": records(X, ["a", "b"] * 75), "target": "price"},
            "invalid_label",
            "target",
        ),
        (
            {"X": None, "y": None, "records": records(X, [None] * 150), "target": "price"},
            "invalid_label",
            "target",
        ),
        ({"coverage": 0.999}, "invalid_value", "coverage"),
        ({"X": X[:4].tolist(), "y": y[:4].tolist(), "folds": 5}, "invalid_value", "folds"),
    ],
)
def test_a_target_that_cannot_be_learned_is_refused(server, change, code, field):
    assert problem(server.http.post("/train", json=BODY | change), 422, code)["field"] == field


def test_dates_are_no_target(server):
    days = [date(2024, month, 1) for month in range(1, 5)]
    pl.DataFrame({"a": X[:4, 0], "b": days}).write_parquet(file := io.BytesIO())
    refused = server.upload("/train/file", file.getvalue(), "rows.parquet", task="regression", target="b")
    assert "task=classification" in problem(refused, 422, "invalid_label")["detail"]


def test_a_missing_target_is_suggested_among_the_numbers(server):
    refused = server.upload("/train/file", "town,rent\nOslo,9.5\nRome,7.5\n", "rents.csv", task="regression")
    assert problem(refused, 422, "missing_field")["detail"].endswith("include 'rent'.")


def test_numbers_sent_as_text_are_numbers(server):
    spelt, plain = server.train(BODY | {"y": list(map(str, y))}), server.train(BODY)
    assert spelt["data_hash"] == plain["data_hash"]


def test_compare_says_that_it_only_classifies(server):
    refused = problem(server.http.post("/compare", json=BODY), 422, "wrong_task")
    assert "task=regression to /train" in refused["detail"]
