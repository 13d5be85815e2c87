"""Kernels given as a matrix or as a function."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import svm
from sklearn.metrics.pairwise import laplacian_kernel, rbf_kernel
from sklearn.model_selection import GridSearchCV, cross_val_score

import svmd
from tests.library.examples import NAMES, answers, problem


def shared_letters(words, others):
    return [[len({*word} & {*other}) for other in others] for word in words]


@pytest.mark.parametrize("name", NAMES)
def test_a_matrix_and_a_function_give_scikit_learns_model(name):
    X, y = problem(name)
    weights, new = np.random.default_rng(1).uniform(0.5, 2, len(y)), X[:7] + 0.1
    for kernel, rows, new_rows in (
        ("precomputed", laplacian_kernel(X), laplacian_kernel(new, X)),
        (laplacian_kernel, X, new),
    ):
        ours, theirs = (
            getattr(module, name)(kernel=kernel, tol=1e-7).fit(rows, y, weights) for module in (svmd, svm)
        )
        ours = pickle.loads(pickle.dumps(ours))
        for attribute in ("support_", "support_vectors_", "n_support_", "shape_fit_"):
            assert_array_equal(getattr(ours, attribute), getattr(theirs, attribute), attribute, strict=True)
        assert_allclose(ours.dual_coef_, theirs.dual_coef_, atol=1e-3)
        for count in (1, 7):
            assert_allclose(answers(ours, new_rows[:count]), answers(theirs, new_rows[:count]), atol=1e-4)
        assert all(proof.duality_gap is not None for proof in ours.certificates_)
        assert not hasattr(ours, "coef_")


@pytest.mark.parametrize("name", ["SVC", "SVR"])
def test_a_search_cuts_the_matrix_into_folds(name):
    X, y = problem(name)
    ours, theirs = (
        GridSearchCV(getattr(module, name)(kernel="precomputed", tol=1e-6), {"C": [0.1, 10]}, cv=3)
        .fit(rbf_kernel(X), y)
        .cv_results_["mean_test_score"]
        for module in (svmd, svm)
    )
    assert_allclose(ours, theirs, atol=1e-4)


@pytest.mark.parametrize("name", ["SVC", "NuSVC"])
def test_probabilities_are_those_of_the_same_kernel_by_name(name):
    X, y = problem(name)
    matrix, named = (
        getattr(svmd, name)(kernel=kernel, gamma=0.3, tol=1e-6, probability=True, random_state=0)
        for kernel in ("precomputed", "rbf")
    )
    K = rbf_kernel(X, gamma=0.3)
    assert_allclose(matrix.fit(K, y).predict_proba(K[:9]), named.fit(X, y).predict_proba(X[:9]), atol=1e-3)


def test_a_function_takes_rows_of_any_kind():
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("abcdefgh"), 4)) for _ in range(60)]
    y = ["a" in word for word in words]
    model = svmd.SVC(kernel=shared_letters, C=10, probability=True)
    assert_array_equal(cross_val_score(model, words, y, cv=3), 1)
    assert_array_equal(model.fit(words, y).predict_proba(["cab", "bed"]).argmax(axis=1), [1, 0])


@pytest.mark.parametrize("name", NAMES)
def test_an_indefinite_matrix_claims_no_gap(name):
    X, y = problem(name)
    noise = np.random.default_rng(0).normal(0, 0.02, (len(y), len(y)))
    model = getattr(svmd, name)(kernel="precomputed").fit(rbf_kernel(X) + noise + noise.T, y)
    assert {(proof.duality_gap, proof.primal_objective) for proof in model.certificates_} == {(None, None)}
    assert all(proof.kkt_violation <= 1e-3 for proof in model.certificates_)


@pytest.mark.parametrize("flaw", [0, 3])
def test_a_matrix_too_large_to_check_claims_no_gap(flaw, monkeypatch):
    for module in ("svmd.kernel_input", "svmd.solver.kernels.precomputed"):
        monkeypatch.setattr(f"{module}.CHECKED_ROWS", 50)
    monkeypatch.setattr("svmd.solver.kernels.precomputed.SAMPLED_ROWS", 2)
    X, y = problem("SVC")
    K = rbf_kernel(X)
    K[[3, 4], [4, 3]] += flaw
    model = svmd.SVC(kernel="precomputed").fit(K, y)
    assert model.converged_
    assert {proof.duality_gap for proof in model.certificates_} == {None}


@pytest.mark.parametrize(
    ("kernel", "X", "error", "message"),
    [
        ("precomputed", [[1, 0.5], [0, 1]], ValueError, "must be symmetric"),
        ("precomputed", sparse.eye_array(2), TypeError, r"Pass K\.toarray"),
        (lambda A, B: np.full((2, 2), np.nan), ["a", "b"], ValueError, "returned NaN"),
        (shared_letters, ["a", "b", "c"], ValueError, "samples: 3 and 2"),
        (shared_letters, [], ValueError, "at least one row"),
    ],
)
def test_refusals(kernel, X, error, message):
    with pytest.raises(error, match=message):
        svmd.SVC(kernel=kernel).fit(X, [0, 1])


def test_prediction_needs_a_column_for_each_training_row():
    with pytest.raises(ValueError, match="expecting 3 features"):
        svmd.SVR(kernel="precomputed").fit(np.eye(3), [1, 2, 3]).predict(np.eye(2))
