"""Regression, one class, the ν forms and one against the rest: checked by the oracle, and against LIBSVM."""

import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.sparse import csr_array
from sklearn import svm

from svmd.solver.control import Control
from svmd.solver.errors import InfeasibleNuError, InvalidProblemError
from svmd.solver.kernels.functions import Rbf
from svmd.solver.kernels.precomputed import given_values, row_numbers, training_kernel
from svmd.solver.options import SvmOptions
from svmd.solver.qp import growth
from svmd.solver.svm.classification import fit_svm
from svmd.solver.svm.one_machine import fit_one_class, fit_svr
from svmd.solver.svm.one_vs_rest import as_two_classes, fit_one_vs_rest
from svmd.solver.svm.predict import DecisionFunction
from tests.solver import oracle
from tests.solver.examples import (
    DEFINITE_KERNELS,
    HANG_SECONDS,
    LINEAR,
    RBF,
    SIGMOID,
    clouds,
    documents,
    kernel_name,
    predict,
    train,
)

CONTROL = Control(time_limit=HANG_SECONDS)


def curve(n_rows, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, 4))
    return X, np.sin(2 * X[:, 0]) + X[:, 1] + 0.2 * random.normal(size=n_rows)


def awkward(seed):
    """Rows, a kernel and weights, with unlike scales, offsets, repeated rows and zero weights."""
    random = np.random.default_rng(seed)
    n_rows, n_features = random.choice([12, 60, 150]), random.choice([1, 3, 20])
    kernel = DEFINITE_KERNELS[seed % 3]
    base = random.normal(size=(n_rows, n_features))
    base[-3:] = base[:3]
    X = base * 10.0 ** random.uniform(-2, 0.3 if kernel.name == "poly" else 3, n_features)
    if kernel.name != "poly":
        X += random.choice([0, 1e3])
    if kernel.name == "rbf":
        kernel = Rbf(10 ** random.uniform(-1, 1) / X.var(axis=0).sum())
    weights = random.choice([0, 0.5, 1, 3], n_rows) if seed % 2 else np.ones(n_rows)
    weights[:6] = 1
    signal = base @ random.normal(size=n_features) / np.sqrt(n_features) + 0.3 * random.normal(size=n_rows)
    return random, X, kernel, weights, signal


def parameters(kernel):
    return {"kernel": kernel.name, **{name: getattr(kernel, name) for name in kernel.parameters}}


def values(fit, X):
    return DecisionFunction(fit.model).values(X)[:, 0]


def hulls_meet(X, y, weights, nu):
    """Whether a feasible α gives w = 0."""
    sums = np.vstack([y, 1 - y, (2 * y - 1) * ((X - X.mean(axis=0)) / X.std(axis=0)).T])
    wanted = np.append([nu * weights.sum() / 2] * 2, np.zeros(X.shape[1]))
    return linprog(
        0 * weights, A_eq=sums, b_eq=wanted, bounds=np.column_stack([0 * weights, weights])
    ).success


def assert_regression_optimal(fit, X, targets):
    options = fit.options
    assert fit.certificates[0].stop_reason == "optimal"
    gap = oracle.regression_gap(fit.model, X, targets, options.C * fit.weights, options.epsilon, options.nu)
    gap.assert_closed(options.tol)
    assert fit.certificates[0].primal_objective == pytest.approx(gap.primal, rel=1e-4)


@pytest.mark.parametrize("seed", range(45))
@pytest.mark.parametrize("nu", [None, 0.4])
def test_regression_closes_the_gap_on_ill_scaled_data(seed, nu):
    random, X, kernel, weights, signal = awkward(seed)
    size = 10.0 ** random.choice([-9, -2, 0, 0, 3, 9])
    targets, epsilon = size * (signal + random.choice([0, 100])), size * random.choice([0, 0.01, 0.3])
    options = SvmOptions(kernel, C=size * 10 ** random.uniform(-2, 2), epsilon=epsilon, nu=nu)
    fit = fit_svr(X, targets, options, weights, CONTROL)
    assert_regression_optimal(fit, X, targets)
    np.testing.assert_allclose(fit.values[:, 0], values(fit, X), atol=1e-5 * size)


@pytest.mark.parametrize("seed", range(45))
def test_one_class_closes_the_gap_on_ill_scaled_data(seed):
    random, X, kernel, weights, _ = awkward(seed)
    nu = random.choice([0.02, 0.1, 0.5, 1])
    fit = fit_one_class(X, SvmOptions(kernel, nu=nu), weights, CONTROL)
    assert fit.converged
    # Around the origin, a linear machine's optimum is w = 0.
    floor = 1e-9 * weights.sum() ** 2 * (X**2).sum(axis=1).max() * (kernel.name == "linear")
    oracle.one_class_gap(fit.model, X, weights, nu).assert_closed(1e-3, floor)
    assert weights[values(fit, X) < -2e-3].sum() <= nu * weights.sum() * (1 + 1e-9)


@pytest.mark.parametrize("seed", range(45))
def test_nu_classification_closes_the_gap_on_ill_scaled_data(seed):
    _, X, kernel, weights, signal = awkward(seed)
    y = (signal > np.median(signal[weights > 0])).astype(int)
    shares = np.bincount(y, weights) / weights.sum()
    nu = 1.8 * shares.min()
    if kernel.name == "linear" and hulls_meet(X, y, weights, nu):
        with pytest.raises(InfeasibleNuError, match="no margin"):
            train(X, y, kernel, weights, nu=nu)
        return
    fit = train(X, y, kernel, weights, nu=nu)
    assert fit.converged
    oracle.nu_svc_gap(fit, X, y, weights).assert_closed(1e-3)


@pytest.mark.parametrize("kernel", DEFINITE_KERNELS, ids=kernel_name)
@pytest.mark.parametrize("n_rows", [80, 1300])
def test_the_models_are_those_of_libsvm(kernel, n_rows):
    X, targets = curve(n_rows)
    shared = parameters(kernel) | {"tol": 1e-5}
    for options, peer in [({"epsilon": 0.2, "C": 0.5}, svm.SVR), ({"nu": 0.3, "C": 0.5}, svm.NuSVR)]:
        ours = fit_svr(X, targets, SvmOptions(kernel, tol=1e-5, **options))
        np.testing.assert_allclose(
            values(ours, X), peer(**shared, **options).fit(X, targets).predict(X), atol=5e-3
        )
    ours = fit_one_class(X + 3, SvmOptions(kernel, tol=1e-5, nu=0.213))  # a whole ν·rows leaves b open
    theirs = svm.OneClassSVM(**shared, nu=0.213).fit(X + 3).decision_function(X + 3)
    np.testing.assert_allclose(values(ours, X + 3), theirs, atol=1e-3 * np.abs(theirs).max())
    X, y = clouds(n_rows, n_classes=3)
    theirs = svm.NuSVC(**shared, nu=0.6, decision_function_shape="ovo").fit(X, y).decision_function(X)
    np.testing.assert_allclose(
        -predict(train(X, y, kernel, nu=0.6, tol=1e-5), X).pair_values, theirs, atol=5e-3
    )


@pytest.mark.parametrize("nu", [None, 0.5])
def test_a_large_regression_with_repeated_rows_is_grown_and_shrunk(monkeypatch, nu):
    for name, value in {"MIN_ROWS": 0, "FIRST_ROWS": 100, "NEW_BOUNDED": 30}.items():
        monkeypatch.setattr(growth, name, value)
    X, targets = curve(1500)
    X[-200:], targets[-100:] = X[:200], targets[100:200]
    assert_regression_optimal(fit_svr(X, targets, SvmOptions(RBF, C=5, nu=nu)), X, targets)


@pytest.mark.parametrize("kernel", [LINEAR, RBF], ids=kernel_name)
@pytest.mark.parametrize("nu", [None, 0.5])
def test_regression_takes_wide_sparse_rows(kernel, nu):
    X, y = documents(800, n_words=3000 if kernel is LINEAR else 60)
    targets = y + np.random.default_rng(0).normal(size=800) / 4
    assert_regression_optimal(fit_svr(X, targets, SvmOptions(kernel, nu=nu)), X, targets)


@pytest.mark.parametrize("kernel", [*DEFINITE_KERNELS, SIGMOID], ids=kernel_name)
@pytest.mark.parametrize("options", [{}, {"epsilon": 0}, {"nu": 0.5}], ids=str)
@pytest.mark.parametrize("n_rows", [1, 40, 900])
def test_a_constant_target_is_predicted(kernel, options, n_rows):
    X, _ = curve(n_rows)
    fit = fit_svr(X, np.full(n_rows, 7e9), SvmOptions(kernel, **options), control=CONTROL)
    assert fit.converged
    np.testing.assert_allclose(values(fit, X + 1), 7e9, rtol=1e-12)


@pytest.mark.parametrize("bad", [np.nan, np.inf, 1e200])
def test_a_target_that_is_no_usable_number_is_named(bad):
    with pytest.raises(InvalidProblemError, match="target of row 2"):
        fit_svr(np.eye(3), np.array([1, 2, bad]), SvmOptions(RBF))


def test_an_infeasible_nu_gives_the_largest_that_fits():
    X, y = clouds(100)[0], np.arange(100) < 10
    with pytest.raises(InfeasibleNuError, match=r"at most 0\.2\."):
        train(X, y, RBF, nu=0.21)
    assert train(X, y, RBF, nu=0.2).converged


@pytest.mark.parametrize("n_rows", [200, 3000])
def test_a_nu_that_leaves_no_margin_is_an_error(n_rows):
    X, y = clouds(n_rows, n_features=2, distance=0.5)
    with pytest.raises(InfeasibleNuError, match="no margin"):
        train(X, y, LINEAR, nu=0.1)


@pytest.mark.parametrize("kernel", [LINEAR, RBF], ids=kernel_name)
@pytest.mark.parametrize("limits", [({"max_iter": 3}, None), ({}, 1e-9)], ids=["max_iter", "time_limit"])
def test_a_fit_that_is_cut_short_says_so_and_predicts(kernel, limits):
    (X, targets), (options, seconds) = curve(2000), limits
    y, control = np.argsort(np.argsort(targets)) // 400, Control(seconds)
    fits = [
        fit_svr(X, targets, SvmOptions(kernel, **options), control=control),
        fit_svr(X, targets, SvmOptions(kernel, nu=0.5, **options), control=control),
        fit_one_class(X + 3, SvmOptions(kernel, nu=0.5, **options), control=control),
        fit_svm(X, y, SvmOptions(kernel, nu=0.9, **options), control=control),
        fit_svm(X, y, SvmOptions(kernel, **options), control=control),
        fit_one_vs_rest(X, y, SvmOptions(kernel, **options), control=control),
    ]
    for fit in fits:
        assert {proof.stop_reason for proof in fit.certificates} == {"time_limit" if seconds else "max_iter"}
        assert max(proof.iterations for proof in fit.certificates) <= options.get("max_iter", np.inf)
        assert np.isfinite(DecisionFunction(fit.model).values(X)).all()


@pytest.mark.parametrize("kernel", DEFINITE_KERNELS, ids=kernel_name)
@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_each_machine_against_the_rest_is_optimal(kernel, form):
    X, y = clouds(150, n_classes=4)
    fit = fit_one_vs_rest(form(X), y, SvmOptions(kernel))
    for machine in range(4):
        oracle.assert_proven_optimal(as_two_classes(fit, y, machine), X, (y == machine).astype(int))
    decide = DecisionFunction(fit.model).values
    np.testing.assert_allclose(decide(form(X)), fit.values, atol=1e-9)
    np.testing.assert_allclose(decide(X[:1]), fit.values[:1], atol=1e-9)


@pytest.mark.parametrize("n_rows", [60, 1200])
def test_a_precomputed_kernel_gives_the_same_models(n_rows):
    X, targets = curve(n_rows + 5)
    (X, new), targets = np.split(X, [n_rows]), targets[:n_rows]
    K, cross = (oracle.kernel_matrix(RBF, rows, X).astype(float) for rows in (X, new))
    given, backend = training_kernel(K)
    y = np.digitize(targets, [-0.5, 0.5])
    for fit, arguments, options in [
        (fit_svm, [y], {}),
        (fit_svr, [targets], {}),
        (fit_one_class, [], {"nu": 0.3}),
    ]:
        plain = fit(X, *arguments, SvmOptions(RBF, tol=1e-6, **options))
        ours = fit(
            row_numbers(n_rows),
            *arguments,
            SvmOptions(given, tol=1e-6, **options),
            None,
            Control(backend=backend),
        )
        assert all(proof.converged and proof.duality_gap is not None for proof in ours.certificates)
        decide = DecisionFunction(ours.model, given_values(cross)).values
        for count in (1, 5):
            expected = DecisionFunction(plain.model).values(new[:count])
            np.testing.assert_allclose(decide(row_numbers(count)), expected, atol=1e-4)


def test_a_precomputed_kernel_is_checked():
    K = oracle.kernel_matrix(SIGMOID, *[clouds(50)[0]] * 2).astype(float)
    assert not training_kernel(K)[0].definite
    with pytest.raises(InvalidProblemError, match="symmetric"):
        training_kernel(np.triu(K))
    with pytest.raises(InvalidProblemError, match="square"):
        training_kernel(K[1:])
