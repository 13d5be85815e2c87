"""Problems on which other solvers hang or are silently wrong. Only the oracle's gap is trusted here."""

import numpy as np
import pytest

from svmd.solver.certificate import advice
from svmd.solver.kernels.functions import Polynomial, Rbf, resolve_gamma
from tests.solver.examples import LINEAR, POLY, RBF, clouds, decide, kernel_name, train
from tests.solver.oracle import assert_proven_optimal, audit


def with_an_outlier(X, y, rng):
    X[rng.integers(len(X)), 0] = 1e9
    return X, y


def with_a_far_cluster(X, y, rng):
    """Missing values written as 10⁹: these rows are near each other and far from any centre."""
    X[rng.random(len(X)) < 0.1, 0] = 1e9
    return X, y


def with_timestamps(X, y, rng):
    return np.column_stack([X, 1.7e9 + rng.uniform(0, 3e7, len(X)).round()]), y


def far_from_the_origin(X, y, rng):
    return X + rng.uniform(1e5, 1e6, X.shape[1]), y


def unscaled(X, y, rng):
    return X * rng.permutation(np.logspace(-3, 4, X.shape[1])), y


def with_conflicting_duplicates(X, y, rng):
    rows = rng.integers(len(X), size=len(X) // 2)
    return np.vstack([X, X[rows]]), np.concatenate([y, 1 - y[rows]])


def on_a_coarse_grid(X, y, rng):
    return np.round(X / rng.uniform(2, 3)), y


FLAWS = [
    with_an_outlier,
    with_a_far_cluster,
    with_timestamps,
    far_from_the_origin,
    unscaled,
    with_conflicting_duplicates,
    on_a_coarse_grid,
]


@pytest.mark.parametrize("flaw", FLAWS)
@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
@pytest.mark.parametrize("kernel", ["linear", "rbf", "rbf, gamma scale"])
def test_flawed_data_converges(flaw, kernel, loss):
    X, y = flaw(*clouds(700), np.random.default_rng(0))
    kernel = {"linear": LINEAR, "rbf": RBF}.get(kernel) or Rbf(gamma=resolve_gamma("scale", X))
    fit = train(X, y, kernel, loss=loss)
    assert_proven_optimal(fit, X, y)
    np.testing.assert_allclose((2 * y - 1) * decide(fit, X), audit(fit, X, y).margins, rtol=1e-6, atol=1e-5)


@pytest.mark.parametrize("C", [1e-6, 1e-3, 1e3, 1e5, 1e8])
@pytest.mark.parametrize("kernel", [LINEAR, RBF, POLY], ids=kernel_name)
def test_extreme_C_converges(kernel, C):
    X, y = clouds(800)
    assert_proven_optimal(train(X, y, kernel, C=C), X, y)


@pytest.mark.parametrize("gamma", [1e-12, 1e-5, 1e3, 1e12])
@pytest.mark.parametrize("C", [1, 1e4])
def test_extreme_gamma_converges(gamma, C):
    X, y = clouds(800)
    assert_proven_optimal(train(X, y, Rbf(gamma=gamma), C=C), X, y)


def test_weights_twelve_orders_apart_converge():
    X, y = clouds(700)
    weights = 10 ** np.random.default_rng(0).uniform(-6, 6, 700)
    assert_proven_optimal(train(X, y, RBF, weights), X, y, weights)


@pytest.mark.parametrize("seed", range(60))
def test_convergence_is_never_claimed_falsely(seed):
    """Bad scaling with extreme options can exceed float64's precision. The fit must then say so."""
    rng = np.random.default_rng(seed)
    X, y = clouds(rng.choice([30, 200, 550]), n_features=rng.integers(2, 7), seed=seed)
    for flaw in rng.choice(FLAWS, size=2, replace=False):
        X, y = flaw(X, y, rng)
    gamma = resolve_gamma("scale", X) * 10 ** rng.uniform(-3, 3)
    kernel = [LINEAR, Rbf(gamma=gamma), Polynomial(gamma=gamma, degree=2, coef0=1)][seed % 3]
    fit = train(X, y, kernel, C=10 ** rng.uniform(-6, 8), loss=["hinge", "squared_hinge"][seed % 2])

    assert np.isfinite(decide(fit, X)).all()
    if fit.converged:
        assert_proven_optimal(fit, X, y)
    else:
        assert fit.certificates[0].stop_reason == "precision"
        audit(fit, X, y).assert_feasible()


def test_a_tolerance_beyond_float64_stops_with_advice():
    X, y = clouds(700)
    fit = train(X, y, RBF, C=100, tol=1e-18)
    (certificate,) = fit.certificates
    assert (fit.converged, certificate.stop_reason) == (False, "precision")
    assert "scal" in advice(certificate.stop_reason).lower()
    audit(fit, X, y).assert_optimal(tol=1e-6)
