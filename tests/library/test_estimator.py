import pickle

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import svm
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_iris
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import svmd
from svmd import SVC

X, y = load_iris(return_X_y=True)


def failed_checks(estimator):
    results = check_estimator(estimator, on_skip=None, on_fail=None)
    assert any(result["status"] == "passed" for result in results)
    return {result["check_name"]: result["exception"] for result in results if result["status"] == "failed"}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("name", "kernel"),
    [
        *((name, "rbf") for name in ("SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM")),
        ("SVC", "linear"),
        ("SVC", "precomputed"),
        ("SVR", "precomputed"),
    ],
)
def test_check_estimator_passes_wherever_scikit_learns_class_does(name, kernel):
    ours, theirs = (failed_checks(getattr(module, name)(kernel=kernel)) for module in (svmd, svm))
    assert {check: error for check, error in ours.items() if check not in theirs} == {}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["SVC", "SVR"])
def test_check_estimator_passes_with_landmarks(name):
    assert (
        failed_checks(getattr(svmd, name)(landmarks=50)).keys() <= failed_checks(getattr(svm, name)()).keys()
    )


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_grid_search_over_a_pipeline(n_jobs):
    grid = {"svc__C": [0.1, 10], "svc__kernel": ["linear", "rbf"]}
    ours = GridSearchCV(make_pipeline(StandardScaler(), SVC()), grid, cv=3, n_jobs=n_jobs).fit(X, y)
    theirs = GridSearchCV(make_pipeline(StandardScaler(), svm.SVC()), grid, cv=3).fit(X, y)
    assert_allclose(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])


def test_scikit_learn_can_calibrate_it():
    ours, theirs = (CalibratedClassifierCV(kind(), ensemble=False).fit(X, y) for kind in (SVC, svm.SVC))
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=0.01)
    assert not hasattr(SVC(), "predict_proba")


def test_data_frames():
    frame = pl.DataFrame(X, schema=list("abcd"))
    model = SVC().fit(frame, pl.Series(y))
    assert list(model.feature_names_in_) == list("abcd")
    assert_array_equal(model.predict(frame), SVC().fit(X, y).predict(X))
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame.select(list("dcba")))


@pytest.mark.parametrize(
    ("fitted_on", "given"), [(np.asarray, sparse.csr_array), (sparse.csr_array, np.asarray)]
)
def test_dense_and_sparse_rows_mix(fitted_on, given):
    model = SVC().fit(fitted_on(X), y)
    assert_allclose(model.decision_function(given(X)), model.decision_function(fitted_on(X)))


def test_pickling_and_cloning():
    model = SVC(C=3, loss="squared_hinge").fit(X, y)
    size = len(pickle.dumps(model))
    values = model.decision_function(X)
    assert len(pickle.dumps(model)) == size
    for copy in (pickle.loads(pickle.dumps(model)), clone(model).fit(X, y)):
        assert_array_equal(copy.decision_function(X), values)
        assert copy.certificates_ == model.certificates_


def test_a_subclass_may_fix_parameters():
    class Linear(SVC):
        def __init__(self, C=1.0):
            super().__init__(C=C, kernel="linear")

    assert_array_equal(Linear(2).fit(X, y).coef_, SVC(C=2, kernel="linear").fit(X, y).coef_)


def test_each_machine_has_its_certificate():
    model = SVC(kernel="linear").fit(X, y)
    assert model.converged_ is True
    assert_allclose(
        [certificate.weight_norm for certificate in model.certificates_], np.linalg.norm(model.coef_, axis=1)
    )
    assert all(
        certificate.duality_gap <= 1e-3 * certificate.primal_objective for certificate in model.certificates_
    )


def test_a_time_limit_warns_and_keeps_a_model():
    rng = np.random.default_rng(0)
    rows, labels = rng.normal(size=(1500, 4)), rng.integers(2, size=1500)
    with pytest.warns(ConvergenceWarning, match="1 of 1 machines did not converge.*Raise time_limit"):
        model = SVC(C=1000, time_limit=1e-9).fit(rows, labels)
    assert (model.converged_, model.fit_status_, model.certificates_[0].stop_reason) == (
        False,
        1,
        "time_limit",
    )
    assert model.predict(rows).shape == labels.shape


def test_verbose_prints_the_certificates(capsys):
    SVC(verbose=True).fit(X, y)
    assert capsys.readouterr().out.count("duality_gap") == 3


def test_the_parameters_that_have_no_effect():
    model = SVC(shrinking=False, cache_size=1, random_state=7).fit(X, y)
    assert model.certificates_ == SVC().fit(X, y).certificates_


@pytest.mark.parametrize("absent", [0, 1, 2])
def test_a_class_without_weight_is_left_out(absent):
    kept = y != absent
    with pytest.warns(UserWarning, match=rf"classes \[{absent}\], so the model leaves them out"):
        model = SVC(gamma=0.5, tol=1e-7).fit(X, y, sample_weight=kept)
    expected = svm.SVC(gamma=0.5, tol=1e-7).fit(X[kept], y[kept])
    assert_array_equal(model.classes_, expected.classes_)
    assert_array_equal(model.support_vectors_, X[model.support_])
    assert kept[model.support_].all()
    assert_allclose(model.decision_function(X), expected.decision_function(X), atol=1e-4)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"kernel": "precomputed"}, "must be a square matrix"),
        ({"kernel": lambda A, B: A}, r"must return \(150, 150\)"),
        ({"probability": "yes"}, "must be True or False"),
        ({"kernel": "linear", "hard_margin": True}, "Use a soft margin"),
        ({"break_ties": True, "decision_function_shape": "ovo"}, "break_ties must be False"),
        ({"class_weight": {0: -1}}, "class_weight holds -1"),
        ({"class_weight": {0: 0, 2: 0}}, r"zero in the classes \[0, 2\]"),
    ],
)
def test_refusals(parameters, message):
    with pytest.raises(ValueError, match=message):
        SVC(**parameters).fit(X, y).predict(X)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("C", 0),
        ("C", "1"),
        ("C", np.nan),
        ("kernel", "gaussian"),
        ("degree", 2.5),
        ("gamma", "Scale"),
        ("gamma", -1),
        ("coef0", None),
        ("tol", 0),
        ("class_weight", "auto"),
        ("decision_function_shape", None),
        ("break_ties", "no"),
        ("loss", "log"),
        ("hard_margin", "false"),
        ("time_limit", -1),
        ("n_jobs", 0),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(ValueError, match=f"The '{name}' parameter of SVC must be"):
        SVC(**{name: value}).fit(X, y)


@pytest.mark.parametrize("weights", [-np.ones(150), np.zeros(150), np.full(150, np.nan), np.ones(3)])
def test_bad_sample_weights(weights):
    with pytest.raises(ValueError, match="sample_weight"):
        SVC().fit(X, y, weights)


def test_a_failed_fit_does_not_leave_the_last_model():
    model = SVC(kernel="linear").fit(X, y)
    with pytest.raises(ValueError, match="soft margin"):
        model.set_params(hard_margin=True).fit(X[:, ::-1], y)
    with pytest.raises(NotFittedError):
        model.predict(X)
