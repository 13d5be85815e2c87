import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_iris
from sklearn.metrics import confusion_matrix, r2_score, roc_auc_score
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    LeaveOneOut,
    PredefinedSplit,
    StratifiedGroupKFold,
    TimeSeriesSplit,
    cross_val_predict,
)
from sklearn.svm import SVC, SVR, OneClassSVM

from tests.support.live import problem
from tests.support.replies import messages

RANDOM = np.random.default_rng(0)
SUBJECTS = np.repeat(np.arange(30), 8)
# A scan shows whose it is, and says nothing of the label.
SCANS = RANDOM.normal(size=(30, 6))[SUBJECTS] + 0.1 * RANDOM.normal(size=(240, 6))
LABELS = SUBJECTS % 2
X = RANDOM.normal(size=(240, 2))
NUMBERS = X[:, 0] + 0.5 * RANDOM.normal(size=240)
CLASSES = (NUMBERS > 0).astype(int)
TIMES = RANDOM.permutation(240)
GROUPED = StratifiedGroupKFold(5, shuffle=True, random_state=0)


def table(y=CLASSES, **columns):
    return pl.DataFrame({"a": X[:, 0], "b": X[:, 1], "y": y, **columns}, strict=False)


def body(y=CLASSES, **columns):
    return {"records": table(y, **columns).to_dicts(), "target": "y"}


def layout(model):
    return tuple(model["scores"][name] for name in ("scheme", "folds", "nested", "n_rows"))


def test_groups_score_as_in_scikit_learn_from_every_source(server):
    expected = cross_val_predict(SVC(), SCANS, LABELS, groups=SUBJECTS, cv=GROUPED)
    frame = pl.DataFrame(SCANS).with_columns(subject=SUBJECTS, y=LABELS)
    named = {"target": "y", "group_column": "Subject", "scale": "none"}
    dataset = server.http.post("/datasets", json={"records": frame.to_dicts()}).json()
    for model in (
        server.train({"X": SCANS.tolist(), "y": LABELS.tolist(), "groups": SUBJECTS.tolist()}),
        server.train({"records": frame.to_dicts(), "ignore": ["subject"]} | named),
        server.train({"dataset_id": dataset["id"]} | named),
        server.train_file(frame.write_csv(), **named),
    ):
        assert layout(model) == ("grouped", 5, False, 240)
        assert model["validation"]["confusion_matrix"] == confusion_matrix(LABELS, expected).tolist()
    assert {column["name"]: column["role"] for column in model["columns"]}["subject"] == "group"
    assert server.predict_records(model["id"], pl.DataFrame(SCANS[:2]).to_dicts())["predictions"] == [0, 0]


def test_unsorted_dates_score_regression_and_its_intervals_on_later_rows(server):
    dates = [str(np.datetime64("2024-01-01") + day) for day in TIMES]
    options = {"time_column": "day", "ignore": ["day"], "time_gap": 7, "scale": "none", "coverage": 0.8}
    model = server.train(body(NUMBERS, day=dates), task="regression", **options)
    order = TIMES.argsort()
    splits = [(order[rows], order[held]) for rows, held in TimeSeriesSplit(5, gap=7).split(order)]
    values = np.concatenate([SVR().fit(X[rows], NUMBERS[rows]).predict(X[held]) for rows, held in splits])
    y, scores = NUMBERS[order[40:]], model["scores"]
    assert layout(model) == ("time", 5, False, 200)
    assert scores["metrics"]["r2"] == pytest.approx(r2_score(y, values), abs=1e-3)
    assert scores["baseline"]["rmse"] == pytest.approx(y.std())
    assert not messages(model)
    reply = server.predict_records(model["id"], [{"a": 0, "b": 0}])
    assert reply["upper"][0] - reply["predictions"][0] == pytest.approx(
        np.sort(abs(y - values))[160], abs=3e-3
    )


def test_a_count_of_days_stays_a_feature_and_probabilities_do_not_blame_the_time_limit(server):
    model = server.train(body(id=np.arange(240)), time_column="id", probability=True)
    assert (model["features"], messages(model)) == (["a", "b", "id"], {})


def test_given_folds_score_anomalies(server):
    records = table(fold=TIMES % 3).drop("y").to_dicts()
    model = server.train({"records": records}, task="anomaly", fold_column="fold", scale="none", nu=0.2)
    expected = cross_val_predict(OneClassSVM(nu=0.2), X, cv=PredefinedSplit(TIMES % 3))
    assert (layout(model), model["features"]) == (("given", 3, False, 240), ["a", "b"])
    assert model["scores"]["metrics"]["flagged"] == pytest.approx(np.mean(expected < 0), abs=0.01)


def test_a_detector_that_flags_every_later_time_is_told_to_ignore_it(server):
    records = table(day=np.arange(len(X))).drop("y").to_dicts()
    model = server.train({"records": records}, task="anomaly", time_column="day")
    assert "time column under ignore" in messages(model)["flags_too_many"]


def test_leave_one_out_pools_the_auc_that_no_fold_defines(server):
    rows, y = (each[50::2] for each in load_iris(return_X_y=True))
    options = {"folds": 50, "tune": True, "metric": "auc", "C_grid": [1e-3, 1], "gamma_grid": [0.5]}
    model = server.train({"X": rows.tolist(), "y": y.tolist()}, **options)
    values = cross_val_predict(SVC(gamma=0.5), rows, y, cv=LeaveOneOut(), method="decision_function")
    assert (layout(model), model["parameters"]["C"]) == (("stratified", 50, False, 50), 1)
    assert model["validation"]["accuracy"] == np.mean((values > 0) == (y == 2))
    assert model["scores"]["metrics"]["auc"] == pytest.approx(roc_auc_score(y, values), abs=0.005)
    assert model["tuning"]["best"]["score"] == pytest.approx(model["scores"]["metrics"]["auc"])


def test_nested_scores_are_those_of_a_search_inside_each_outer_fold(server):
    grid = {"C": [0.3, 3], "gamma": [0.1, 1], "epsilon": [0.1]}
    options = {f"{name}_grid": values for name, values in grid.items()} | {"folds": 3, "outer_folds": 4}
    rows = {"X": X.tolist(), "y": NUMBERS.tolist(), "groups": SUBJECTS.tolist()}
    model = server.train(rows, task="regression", tune=True, **options)
    search = GridSearchCV(SVR(), grid, cv=GroupKFold(3), scoring="neg_mean_squared_error")
    expected = cross_val_predict(
        search, X, NUMBERS, groups=SUBJECTS, cv=GroupKFold(4), params={"groups": SUBJECTS}
    )
    assert (layout(model), model["tuning"]["folds"]) == (("grouped", 4, True, 240), 3)
    assert model["scores"]["metrics"]["r2"] == pytest.approx(r2_score(NUMBERS, expected), abs=1e-3)
    assert model["scores"]["metrics"]["r2"] != pytest.approx(model["tuning"]["best"]["score"], abs=1e-3)


def test_nested_validation_is_of_the_outer_folds(server):
    model = server.train(body(), tune=True, kernel="linear", C_grid=[0.1, 1], outer_folds=3, probability=True)
    assert (layout(model), model["validation"]["folds"]) == (("stratified", 3, True, 240), 3)
    assert model["validation"]["accuracy"] == model["scores"]["metrics"]["accuracy"]


def test_early_stopping_holds_out_whole_groups(server):
    def rounds(**groups):
        rows = {"X": SCANS.tolist(), "y": LABELS.tolist(), **groups}
        model = server.train(rows, algorithm="adaboost", early_stopping=True, rounds=60, patience=20)
        return server.get(f"/models/{model['id']}/diagnostics")["machines"][0]["iterations"]

    assert rounds(groups=SUBJECTS.tolist()) < 20 < rounds()


def test_a_comparison_keeps_to_the_groups(server):
    rows = {"X": SCANS.tolist(), "y": LABELS.tolist(), "groups": SUBJECTS.tolist()}
    job = server.http.post(
        "/compare?wait=100", json=rows | {"families": ["svm", "nearest_neighbours"]}
    ).json()
    found = job["comparison"]
    assert (found["scheme"], found["folds"], found["n_rows"]) == ("grouped", 5, 240)
    assert max(family["scores"]["accuracy"] for family in found["families"]) < 0.7


def test_what_folds_in_time_cannot_score_is_a_warning(server):
    y = np.select([TIMES < 50, TIMES < 60, TIMES > 230], [0, 2, 3], CLASSES)
    model = server.train(body(y, t=TIMES), time_column="t", ignore=["t"])
    found = messages(model)
    assert layout(model) == ("time", 4, False, 160)
    assert "first 1 of 5" in found["folds_skipped"]
    assert "'2'" in found["class_not_scored"]
    assert "9 errors" in found["class_not_learnt"]
    assert "folds_cut_short" not in found


MATRIX = {"X": X.tolist(), "y": CLASSES.tolist()}
GAPPED = [None if row == 7 else int(time) for row, time in enumerate(TIMES)]


@pytest.mark.parametrize(
    ("request_", "code", "field", "words"),
    [
        (body(g=GAPPED) | {"group_column": "g"}, "invalid_value", "group_column", "Row 7 has no group"),
        (body(t=GAPPED) | {"time_column": "t"}, "invalid_value", "time_column", "Row 7 has no time"),
        (body(t=["u", "v"] * 120) | {"time_column": "t"}, "invalid_value", "time_column", "neither dates"),
        (body(t=TIMES % 2) | {"time_column": "t"}, "invalid_value", "time_column", "has 2 times"),
        (body(t=TIMES) | {"time_column": "t", "time_gap": 40}, "invalid_value", "time_gap", "no earlier row"),
        (body(g=TIMES % 3) | {"group_column": "g", "folds": 4}, "invalid_value", "folds", "has 3 groups"),
        (body(f=TIMES % 3) | {"fold_column": "f", "folds": 2}, "invalid_value", "folds", "Make it 3"),
        (body(g=CLASSES) | {"group_column": "g"}, "invalid_value", "group_column", "alone"),
        (body() | {"group_column": "y"}, "conflicting_columns", "group_column", "Both target"),
        (body() | {"time_column": "when"}, "unknown_column", "time_column", "not a column"),
        (
            body() | {"group_column": "a", "time_column": "b"},
            "option_does_not_apply",
            "time_column",
            "only one",
        ),
        (body() | {"time_gap": 1}, "option_does_not_apply", "time_gap", "only with time_column"),
        (body() | {"groups": [1] * 240}, "option_does_not_apply", "groups", "group_column"),
        (body() | {"outer_folds": 3}, "option_does_not_apply", "outer_folds", "tune=true"),
        (MATRIX | {"groups": [1, 2]}, "length_mismatch", "groups", "2 entries"),
        (MATRIX | {"groups": GAPPED}, "invalid_value", "groups", "row 7 is missing"),
        (MATRIX | {"groups": ["one"] * 240}, "invalid_value", "groups", "has 1 group"),
        (
            MATRIX | {"groups": [1, 2] * 120, "tune": True, "outer_folds": 2},
            "invalid_value",
            "outer_folds",
            "again",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_folds_that_cannot_be_made_are_refused_with_the_cause(server, request_, code, field, words):
    refusal = problem(server.http.post("/train", json=request_), 422, code)
    assert refusal["field"] == field
    assert words in refusal["detail"]


def test_a_row_of_weight_zero_needs_no_group(server):
    model = server.train(body(g=GAPPED, w=(np.arange(240) != 7) / 1), group_column="g", weight_column="w")
    assert layout(model) == ("grouped", 5, False, 239)


def test_following_a_drift_is_not_taken_for_skill(server):
    drifting = body(TIMES / 20 + 2 * NUMBERS, t=TIMES) | {"task": "regression", "time_column": "t"}
    good = server.train(drifting, kernel="linear")
    model = server.train(drifting, kernel="linear", ignore=["a"])
    assert model["scores"]["metrics"]["r2"] > 0.4
    assert (list(messages(model)), messages(good)) == (["only_the_level"], {})


def test_classes_that_only_follow_the_season_are_not_taken_for_skill(server):
    season = TIMES // 40 % 2
    y = np.where(TIMES % 8 == 0, 1 - season, season)
    model = server.train(body(y, t=TIMES, season=season), time_column="t", ignore=["t", "a", "b"])
    assert model["scores"]["metrics"]["accuracy"] > model["scores"]["baseline"]["accuracy"]
    assert "87.5%" in messages(model)["only_the_level"]
