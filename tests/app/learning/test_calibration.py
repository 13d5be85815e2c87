import json
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibratedClassifierCV, calibration_curve
from sklearn.datasets import load_wine, make_classification
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from svmd.app.learning.algorithms.registry import ALGORITHMS
from svmd.app.learning.calibration.calibrated import Calibration
from svmd.app.learning.calibration.fitting import fit_calibration
from svmd.solver import one_vs_one as voting
from svmd.solver.errors import KernelOverflowError
from svmd.solver.kernels.functions import Polynomial
from svmd.solver.options import SvmOptions
from svmd.solver.probability.platt import fit_sigmoids
from svmd.solver.svm.classification import fit_svm
from svmd.solver.svm.predict import Predictor
from tests.support.live import LINE, endless
from tests.support.replies import messages


def rows(n_classes=2, **options):
    X, y = make_classification(
        400, 5, n_informative=4, n_redundant=0, n_classes=n_classes, flip_y=0.1, random_state=0, **options
    )
    return {"X": X.tolist(), "y": y.tolist()}


def probabilities(server, body, **options):
    model = server.train(body, probability=True, **options)
    return np.array(server.predict(model["id"], body["X"])["probabilities"])


def evaluate(server, model, body):
    response = server.http.post(f"/models/{model['id']}/evaluate", json=body)
    assert response.status_code == 200, response.text
    return response.json()


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_probabilities_change_no_label_and_each_disagreement_is_counted(server, algorithm, n_classes):
    body = rows(n_classes)
    models = [server.train(body, algorithm=algorithm, probability=wanted) for wanted in (False, True)]
    plain, reply = (server.predict(model["id"], body["X"]) for model in models)
    assert (plain["probabilities"], models[1]["validation"]) == (None, None)
    assert all(plain[name] == reply[name] for name in ("predictions", "decision_values", "distances"))
    p = np.array(reply["probabilities"])
    assert_allclose(p.sum(axis=1), 1)
    assert log_loss(body["y"], p) < 0.9 * np.log(n_classes)
    others = np.count_nonzero(p.argmax(axis=1) != reply["predictions"])
    message = messages(reply).get("label_not_most_probable", "")
    assert (f"in {others} of 400 rows" in message) == bool(others)
    assert not others or ("vote" if n_classes > 2 else "equally likely at f =") in message
    if n_classes == 2:
        assert (np.diff(p[np.argsort(reply["decision_values"]), 1]) >= 0).all()


def test_they_are_platts_on_folds_that_are_each_prepared_alone(server):
    body = rows()
    body["X"][0][0] = 1e4  # scaling on all the rows would flatten this column in every fold
    folds = StratifiedKFold(5, shuffle=True, random_state=3)
    oracle = CalibratedClassifierCV(make_pipeline(StandardScaler(), SVC()), cv=folds, ensemble=False)
    expected = oracle.fit(body["X"], body["y"]).predict_proba(body["X"])
    p = probabilities(server, body, scale="standard", seed=3)
    assert_allclose(p, expected, atol=0.003)
    assert_array_equal(probabilities(server, body, scale="standard", seed=3, folds=5), p)


def test_a_tuned_model_has_the_probabilities_of_its_winning_cell(server):
    body = rows(3)
    tuned = server.train(body, probability=True, tune=True, C_grid=[0.01, 3], gamma_grid=[0.2, 50])
    winner = {name: tuned["parameters"][name] for name in ("C", "gamma")}
    found = server.predict(tuned["id"], body["X"])["probabilities"]
    assert_allclose(found, probabilities(server, body, **winner), atol=0.005)


def test_class_weights_move_labels_and_sample_weights_move_probabilities(server):
    body = rows(weights=[0.85])
    model = server.train(body, probability=True, class_weight="balanced")
    reply = server.predict(model["id"], body["X"])
    assert np.mean(reply["probabilities"], axis=0)[1] == pytest.approx(np.mean(body["y"]), abs=0.03)
    assert (np.argmax(reply["probabilities"], axis=1) != reply["predictions"]).any()
    assert "label_not_most_probable" not in messages(reply)
    weights = np.where(body["y"], 5, 1)
    p = probabilities(server, body, sample_weight=weights.tolist())[:, 1]
    assert np.average(p, weights=weights) == pytest.approx(np.average(body["y"], weights=weights), abs=0.06)


@pytest.mark.parametrize(
    ("labels", "code"),
    [("aabb", "rough"), ("ab", "in_sample"), ("aaab", "in_sample"), ("aaabccc", "in_sample")],
)
def test_tiny_classes_get_probabilities_and_a_warning(server, labels, code):
    X = [[ord(label) + row / 100] for row, label in enumerate(labels)]
    model = server.train({"X": X, "y": list(labels)}, probability=True, C=100)
    assert "'b'" in messages(model)[f"probabilities_{code}"]
    p = server.predict(model["id"], X)["probabilities"]
    assert p[-1][-1] > p[0][-1]


def test_a_model_that_learnt_nothing_says_so(server):
    body = {"X": [[row] for row in range(40)], "y": [0, 1] * 20}  # each row's neighbours mislead
    model = server.train(body, probability=True, gamma=1)
    assert "did not tell '0' from '1'" in messages(model)["probabilities_flat"]
    assert_allclose(server.predict(model["id"], body["X"])["probabilities"], 0.5, atol=0.01)


def test_the_time_limit_keeps_the_model_and_its_probabilities(server):
    model = server.train(endless(time_limit=0.5, probability=True))
    assert "Raise time_limit" in messages(model)["probabilities_in_sample"]
    assert sum(server.predict(model["id"], [[0] * 6])["probabilities"][0]) == pytest.approx(1)


def test_probabilities_from_some_of_the_folds_say_so():
    y = np.arange(100) % 2
    examples = SimpleNamespace(y=y, sample_weights=np.ones(100), classes=["a", "b"])
    held_out = np.where(np.arange(100) < 40, 1.0, np.nan)[:, None]
    _, (notice,) = fit_calibration(examples, np.ones(2), held_out, np.ones((100, 1)), cut_short=True)
    assert (notice.code, "40 of 100 rows" in notice.message) == ("probabilities_cut_short", True)


def test_a_file_gets_a_column_for_each_class(server):
    body = LINE | {"y": ["No", "No", "=1,2", "=1,2"], "feature_names": ["a", "b"]}
    model = server.train(body, probability=True)
    file = "a,b,probability_no\n0,0,x\n3,3,y\n"
    answers = server.predict_file(model["id"], file)
    found = [[float(row["probability_=1,2"]), float(row["probability_No_2"])] for row in answers]
    assert_allclose(found, server.predict(model["id"], [[0, 0], [3, 3]])["probabilities"])
    assert [row["probability_no"] for row in answers] == ["x", "y"]


def test_a_file_is_told_of_labels_that_are_not_the_most_probable(server):
    body = rows(weights=[0.85])
    model = server.train(body, probability=True)
    file = "\n".join(",".join(map(str, row)) for row in body["X"])
    header = server.upload("/predict/file", file, model_id=model["id"]).headers["Svmd-Warnings"]
    assert server.predict(model["id"], body["X"])["warnings"][-1] in json.loads(header)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_evaluation_gives_log_loss_and_the_reliability_curve(server, n_classes):
    body = rows(n_classes)
    model = server.train(body, probability=True)
    p, y = np.array(server.predict(model["id"], body["X"])["probabilities"]), np.array(body["y"])
    reply = evaluate(server, model, body)
    assert reply["log_loss"] == pytest.approx(log_loss(y, p))
    event = (y, p[:, 1]) if n_classes == 2 else (y == p.argmax(axis=1), p.max(axis=1))
    frequencies, means = calibration_curve(*event, n_bins=10)
    bins = [each for each in reply["reliability"] if each["n_rows"]]
    assert_allclose(
        [[each["frequency"], each["mean_probability"]] for each in bins], np.c_[frequencies, means]
    )
    gap = np.average(np.abs(frequencies - means), weights=[each["n_rows"] for each in bins])
    assert reply["calibration_error"] == pytest.approx(gap)

    with_stranger = evaluate(server, model, {"X": [*body["X"], body["X"][0]], "y": [*body["y"], 9]})
    assert with_stranger["log_loss"] == pytest.approx(reply["log_loss"])
    plain = evaluate(server, server.train(body), body)
    assert plain["log_loss"] is plain["reliability"] is plain["calibration_error"] is None


def test_batches_give_the_same_answers_and_number_rows_as_sent(monkeypatch):
    X, y = load_wine(return_X_y=True)
    X = StandardScaler().fit_transform(X)
    fit = fit_svm(X, y, SvmOptions(Polynomial(0.1)))
    calibrated, predictor = Calibration(fit_sigmoids(y, fit.margins), False), Predictor(fit.model)
    whole, expected = calibrated.predict(predictor, X)
    monkeypatch.setattr(voting, "BATCH_VALUES", 100)
    votes, p = calibrated.predict(predictor, X)
    assert_allclose(p, expected, atol=1e-12)
    assert_allclose(votes.distances, whole.distances)
    assert_array_equal(votes.winners, whole.winners)
    X[100] = 1e120
    with pytest.raises(KernelOverflowError, match="Row 100 "):
        calibrated.predict(predictor, X)
