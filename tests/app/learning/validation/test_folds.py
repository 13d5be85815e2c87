import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from tests.support.live import LINE, endless, problem
from tests.support.replies import messages


def test_folds_score_as_a_pipeline_that_scales_inside_each_fold(server):
    X, y = load_wine(return_X_y=True)
    X[0, 0] = 1e4  # scaling on all the rows would flatten this column in every fold
    model = server.train({"X": X[:, :2].tolist(), "y": y.tolist()}, scale="standard", folds=4, seed=3)
    folds = StratifiedKFold(4, shuffle=True, random_state=3)
    expected = cross_val_predict(make_pipeline(StandardScaler(), SVC()), X[:, :2], y, cv=folds)
    assert model["validation"]["confusion_matrix"] == confusion_matrix(y, expected).tolist()
    assert len(model["validation"]["fold_accuracies"]) == model["validation"]["folds"] == 4


def test_a_good_model_gets_no_advice_and_folds_do_not_change_it(server):
    X, y = load_wine(return_X_y=True)
    body = {"X": X.tolist(), "y": y.tolist(), "scale": "standard"}
    plain, validated = server.train(body), server.train(body, folds=5)
    assert (plain["validation"], validated["warnings"]) == (None, [])
    assert (
        len({str(server.predict(model["id"], body["X"])["distances"]) for model in (plain, validated)}) == 1
    )


def test_noise_is_near_the_baseline_and_its_rare_class_is_missed(server):
    X, y = np.random.default_rng(0).normal(size=(300, 3)), ["common"] * 270 + ["rare"] * 30
    found = messages(server.train({"X": X.tolist(), "y": y}, folds=5))
    assert "90.0%" in found["near_baseline"]
    assert "0% of the 30 rows of 'rare'" in found["class_missed"]
    assert "class_weight=balanced" in found["class_missed"]


def test_a_class_of_one_row_is_counted_as_missed(server):
    X = [[0], [0.1], [0.2], [5], [10], [10.1], [10.2]]
    model = server.train({"X": X, "y": list("aaabccc")}, folds=3, kernel="linear", C=100)
    assert [each["recall"] for each in model["validation"]["per_class"]] == [1, 0, 1]


def test_rows_of_weight_zero_are_not_scored(server):
    body = {"X": [*LINE["X"], [0, 0]], "y": [*LINE["y"], 1], "sample_weight": [1, 1, 1, 1, 0]}
    assert server.train(body, folds=2)["validation"]["n_rows"] == 4


def test_the_time_limit_keeps_the_model_and_drops_the_folds(server):
    model = server.train(endless(time_limit=0.5, folds=3))
    assert model["validation"] is None
    assert "0 of 3 folds" in messages(model)["folds_cut_short"]


@pytest.mark.parametrize(
    "change", [{"folds": 1}, {"folds": 5}, {"folds": 2, "y": [0, 0, 0, 1]}], ids=["one", "many", "lone row"]
)
def test_impossible_folds_are_refused(server, change):
    assert problem(server.http.post("/train", json=LINE | change), 422, "invalid_value")["field"] == "folds"
