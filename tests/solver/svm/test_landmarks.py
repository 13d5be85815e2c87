"""Landmark fits, against the restricted problem's definition and against the exact fit."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.kernel_approximation import Nystroem
from sklearn.svm import SVC, SVR

from svmd.solver.control import Control
from svmd.solver.errors import InvalidProblemError, KernelOverflowError
from svmd.solver.kernels.functions import Polynomial, Rbf
from svmd.solver.landmarks import design
from svmd.solver.options import SvmOptions
from svmd.solver.svm.grid import Cell, FoldArrays, solve_grid
from svmd.solver.svm.one_machine import fit_one_class, fit_svr
from svmd.solver.svm.one_vs_rest import as_two_classes, fit_one_vs_rest
from svmd.solver.svm.predict import DecisionFunction
from tests.solver import oracle
from tests.solver.examples import LINEAR, POLY, RBF, SIGMOID, clouds, decide, documents, predict, train


def audit(fit, machine, X, targets, costs, beta, epsilon=None):
    """Checks one machine's certificate from the definitions, and gives its f."""
    model, options, proof = fit.model, fit.options, fit.certificates[machine]
    places, coefficients = model.coefficients(machine)
    landmarks = model.support_vectors[places]
    own, K = (oracle.kernel_matrix(model.kernel, rows, landmarks) for rows in (landmarks, X))
    f = K @ coefficients + model.intercepts[machine]
    slack = np.maximum(1 - targets * f if epsilon is None else abs(targets - f) - epsilon, 0)
    primal = coefficients @ own @ coefficients / 2 + costs @ slack ** (1 + options.squared)

    assert abs(beta.sum()) <= 1e-12 * abs(beta).sum()
    assert epsilon is not None or (beta * targets >= 0).all()
    assert options.squared or (abs(beta) <= costs).all()
    sums, used = beta @ K, costs > 0
    solved = np.linalg.solve(own.astype(float), sums.astype(float))
    dual = beta @ targets - (epsilon or 0) * abs(beta).sum() - (sums @ solved - solved @ own @ solved / 2)
    dual -= options.squared * (beta[used] ** 2 / (4 * costs[used])).sum()

    assert isinstance(proof.converged, bool)
    assert proof.landmarks == len(places) <= options.landmarks
    objectives = proof.primal_objective, proof.dual_objective
    assert objectives == pytest.approx((primal, dual), abs=1e-6 * float(primal))
    assert dual <= primal * (1 + 1e-9)
    assert not proof.converged or primal - dual <= options.tol * primal
    return f.astype(float)


def audit_pairs(fit, X):
    for machine, (a, b) in enumerate(oracle.pairs(fit.model.n_classes)):
        rows = np.flatnonzero((fit.y == a) | (fit.y == b))
        signs, cells = np.where(fit.y[rows] == b, 1, -1), (rows, np.where(fit.y[rows] == b, a, b - 1))
        f = audit(
            fit, machine, X[rows], signs, fit.options.C * fit.weights[rows], signs * fit.row_alphas[cells]
        )
        assert fit.margins[cells] == pytest.approx(signs * f, abs=1e-6)


def random_problem(seed):
    """With weights of 0, repeated rows and a class of one row."""
    rng = np.random.default_rng(seed)
    n, classes = int(rng.integers(60, 500)), int(rng.integers(2, 5))
    X, y = (
        documents(n, classes, 60, seed)
        if seed % 3 == 0
        else clouds(n, classes, int(rng.integers(1, 8)), seed)
    )
    rows = rng.integers(0, n, n)
    X, y = X[rows], y[rows]
    weights = rng.choice([0, 0.1, 1, 5], n)
    if seed % 4 == 0:
        y[0], weights[0] = classes, 1
    options = {"C": 10 ** rng.uniform(-2, 3), "landmarks": int(rng.integers(5, 30))}
    return X, y, [RBF, POLY][seed % 2], weights, options | {"tol": rng.choice([1e-3, 1e-5])}


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
@pytest.mark.parametrize("seed", range(8))
def test_every_pair_has_a_true_certificate(seed, loss):
    X, y, kernel, weights, options = random_problem(seed)
    fit = train(X, y, kernel, weights, loss=loss, **options)
    assert fit.converged
    assert len(fit.model.support_rows) <= options["landmarks"]
    assert weights[fit.model.support_rows].all()
    audit_pairs(fit, X)
    assert np.array_equal(fit.winners, predict(fit, X).winners)


@pytest.mark.parametrize("seed", range(3))
def test_one_against_the_rest_has_true_certificates(seed):
    X, y, kernel, weights, options = random_problem(seed)
    fit = fit_one_vs_rest(X, y, SvmOptions(kernel, **options), weights)
    assert fit.converged
    assert fit.values == pytest.approx(DecisionFunction(fit.model).values(X), abs=1e-6)
    for machine in range(y.max() + 1):
        audit_pairs(as_two_classes(fit, y, machine), X)


@pytest.mark.parametrize(("seed", "scale"), list(enumerate([1, 1, 1e9, 1e-9, 1e30, 1])))
def test_regression_has_a_true_certificate(seed, scale):
    X, y, kernel, weights, options = random_problem(seed)
    targets, epsilon = scale * (50 + y + np.sin(X.sum(axis=1))), scale * 0.1 * (seed % 3)
    options = SvmOptions(kernel, **options | {"C": options["C"] * scale}, epsilon=epsilon)
    fit = fit_svr(X, targets, options, weights)
    assert fit.converged
    f = audit(fit, 0, X, targets, options.C * weights, fit.row_betas[:, 0], epsilon)
    assert fit.values[:, 0] == pytest.approx(f)


def test_targets_that_fit_in_the_tube_give_a_flat_model():
    X, _ = clouds(100)
    fit = fit_svr(X, 7 + 0.15 * (X[:, 0] > 1), SvmOptions(RBF, landmarks=10))
    assert fit.converged
    assert DecisionFunction(fit.model).values(X) == pytest.approx(7.075)


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
@pytest.mark.parametrize(("kernel", "distinct"), [(RBF, 60), (Polynomial(0.2, 2, 1.0), 300)])
def test_landmarks_that_span_the_rows_give_the_exact_model(kernel, distinct, loss):
    """The quadratic kernel of 5 features spans 21 dimensions, so most of its landmarks are dependent."""
    X, y = (each[np.arange(300) % distinct] for each in clouds(distinct, 3))
    exact, fit = (train(X, y, kernel, tol=1e-8, loss=loss, landmarks=m) for m in (None, 200))
    assert fit.converged
    assert all(0 < proof.landmarks <= (40 if kernel is RBF else 21) for proof in fit.certificates)
    assert predict(fit, X).pair_values == pytest.approx(predict(exact, X).pair_values, abs=2e-3)


@pytest.mark.parametrize("epsilon", [None, 0.1])
def test_libsvm_on_the_landmarks_features_falls_within_the_certificate(epsilon):
    X, y = clouds(300)
    options = SvmOptions(RBF, C=3, epsilon=epsilon or 0, landmarks=20)
    fit = fit_svr(X, y + X[:, 0], options) if epsilon else train(X, y, RBF, C=3, landmarks=20)
    features = Nystroem(gamma=RBF.gamma, n_components=20).fit(fit.model.support_vectors).transform(X)
    if epsilon:
        peer = SVR(kernel="linear", C=3, epsilon=epsilon, tol=1e-7).fit(features, y + X[:, 0])
        slack = abs(peer.predict(features) - y - X[:, 0]) - epsilon
    else:
        peer = SVC(kernel="linear", C=3, tol=1e-7).fit(features, y)
        slack = 1 - (2 * y - 1) * peer.decision_function(features)
    optimum, proof = (peer.coef_**2).sum() / 2 + 3 * slack.clip(0).sum(), fit.certificates[0]
    assert proof.converged
    assert proof.dual_objective <= optimum <= proof.primal_objective * (1 + 1e-6)


@pytest.mark.parametrize(("kernel", "landmarks"), [(RBF, 80), (RBF, 10**6), (LINEAR, 3)])
def test_the_fit_is_exact_where_landmarks_would_save_nothing(kernel, landmarks):
    X, y = clouds(80)
    fit = train(X, y, kernel, landmarks=landmarks)
    assert fit.certificates[0].landmarks is None
    assert np.array_equal(decide(fit, X), decide(train(X, y, kernel), X))


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_streamed_rows_give_one_certified_model_on_any_threads(monkeypatch, form):
    monkeypatch.setattr(design, "HELD_BYTES", 1 << 19)
    X, y = clouds(20_000)
    X, reports = form(X * (X > -0.5)), []
    controls = Control(threads=lambda: 1, on_progress=reports.append), Control(threads=lambda: 3)
    one, three = (train(X, y, RBF, control=control, C=10, landmarks=40) for control in controls)
    assert one.converged
    assert np.array_equal(one.model.alphas, three.model.alphas)
    assert reports == sorted(reports)
    assert reports[-1] == 1
    audit_pairs(one, X)


@pytest.mark.parametrize(
    ("limits", "reason"),
    [
        ({"control": Control(time_limit=0)}, "time_limit"),
        ({"max_iter": 2}, "max_iter"),
        ({"tol": 1e-18}, "precision"),
    ],
)
def test_a_fit_that_stops_short_says_why_and_is_still_a_model(limits, reason):
    X, y = clouds(600, 3, distance=4)
    fit = train(X, y, RBF, C=10, landmarks=30, **limits)
    assert {proof.stop_reason for proof in fit.certificates} == {reason}
    assert not fit.converged
    assert np.mean(fit.winners == y) > 0.8
    audit_pairs(fit, X)


@pytest.mark.parametrize(
    ("C", "separable"), [(1e-40, False), (1e-6, False), (1e9, False), (1e-6, True), (1e5, True)]
)
def test_extreme_costs_are_certified(C, separable):
    X, y = clouds(301)
    fit = train(X, X[:, 0] > np.median(X[:, 0]) if separable else y, RBF, C=C, landmarks=30)
    assert fit.converged
    audit_pairs(fit, X)


def test_rows_that_nearly_repeat_do_not_use_up_the_landmarks():
    X, y = clouds(30)
    copies = np.arange(900) % 30
    X = X[copies] + 1e-7 * np.random.default_rng(0).normal(size=(900, X.shape[1]))
    assert train(X, y[copies], RBF, landmarks=8).certificates[0].landmarks == 8


def test_compact_classes_keep_their_share_of_the_landmarks():
    """Their rows are the nearest to each other's span, so thinning all classes together leaves one each."""
    y = np.arange(1200) % 12
    X = np.random.default_rng(0).normal(size=(1200, 5)) * np.where(y < 2, 0.1, 3)[:, None]
    assert train(X, y, RBF, landmarks=120).certificates[0].landmarks > 3


@pytest.mark.parametrize("reports", [1, 8, 20])
def test_an_error_from_the_progress_callback_cancels_the_fit(reports):
    seen = []

    def cancel(share):
        seen.append(share)
        if len(seen) == reports:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        train(*clouds(600, 3), RBF, control=Control(on_progress=cancel), C=100, landmarks=30)
    assert len(seen) == reports
    assert seen[-1] < 1


def test_rows_that_are_all_alike_give_the_commoner_class():
    y = np.arange(90) % 3 > 0
    for kernel in (RBF, Polynomial(degree=2)):
        fit = train(np.zeros((90, 2)), y, kernel, landmarks=5)
        assert fit.converged
        assert fit.winners.all()


def test_a_grid_scores_the_landmark_models():
    (X, y), options = clouds(400, 3), SvmOptions(RBF, landmarks=12)
    fold = FoldArrays(X[:300], y[:300], None, X[300:])
    for cell, held_out in dict(solve_grid(fold, options, [Cell(1, 0.1), Cell(10, 0.5)])).items():
        fit = train(fold.X, fold.y, Rbf(cell.gamma), C=cell.C, landmarks=12)
        assert held_out.pair_values == pytest.approx(predict(fit, fold.held_out).pair_values)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"landmarks": 0}, "at least 1"),
        ({"landmarks": 2}, "at least 3"),
        ({"landmarks": 10_001}, "at most 10,000"),
        ({"nu": 0.5}, "with nu"),
        ({"hard_margin": True}, "hard margin"),
        ({"kernel": SIGMOID}, "geometry"),
    ],
)
def test_what_landmarks_cannot_do_is_refused(options, message):
    with pytest.raises(InvalidProblemError, match=message):
        train(*clouds(10_002, 3), **{"kernel": RBF, "landmarks": 10} | options)


def test_one_class_and_overflow_are_refused():
    (X, y), options = clouds(5000), SvmOptions(RBF, landmarks=10)
    with pytest.raises(InvalidProblemError, match="one class"):
        fit_one_class(X, replace(options, nu=0.1))
    X[4321] = 1e60
    with pytest.raises(KernelOverflowError):
        train(X, y, POLY, landmarks=10)
