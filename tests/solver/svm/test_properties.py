"""What holds for every fit, checked by the oracle on seeded random problems."""

from dataclasses import dataclass

import numpy as np
import pytest

from svmd.solver.control import Control
from svmd.solver.kernels.functions import Kernel, Rbf
from tests.solver.examples import (
    DEFINITE_KERNELS,
    LINEAR,
    RBF,
    SIGMOID,
    clouds,
    documents,
    kernel_name,
    predict,
    train,
)
from tests.solver.oracle import assert_proven_optimal, audit, pairs


@dataclass(frozen=True)
class RandomProblem:
    X: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    kernel: Kernel
    options: dict

    def fit(self, order=slice(None), **options):
        return train(
            self.X[order], self.y[order], self.kernel, self.weights[order], **self.options, **options
        )


@pytest.fixture(params=range(36), ids="seed {}".format)
def problem(request):
    seed = request.param
    rng = np.random.default_rng(seed)
    n_rows = [8, 60, 300, 1100][seed % 4]
    X, y = clouds(n_rows, rng.choice([2, 2, 3, 4]), rng.integers(2, 9), seed, distance=rng.uniform(0.5, 4))
    weights = rng.uniform(0.2, 4, n_rows) if rng.random() < 0.5 else np.ones(n_rows)
    weights[20::17] = 0
    options = {"C": 10 ** rng.uniform(-2, 2), "loss": ["hinge", "hinge", "squared_hinge"][seed // 12]}
    return RandomProblem(X / X.std(), y, weights, DEFINITE_KERNELS[seed % 3], options)


def test_the_fit_is_feasible_and_optimal_and_its_certificate_true(problem):
    fit = problem.fit()
    assert fit.converged
    assert len(fit.certificates) == len(pairs(problem.y.max() + 1))
    for machine, certificate in enumerate(fit.certificates):
        truth = audit(fit, problem.X, problem.y, problem.weights, machine)
        truth.assert_optimal(tol=1e-3)
        assert truth.kkt_violation <= 1e-3
        assert certificate.kkt_violation == pytest.approx(truth.kkt_violation, abs=1e-6)
        assert certificate.primal_objective == pytest.approx(truth.primal, rel=1e-6)
        assert certificate.dual_objective == pytest.approx(truth.dual, rel=1e-6)
        assert certificate.duality_gap == pytest.approx(truth.primal - truth.dual, abs=1e-6 * truth.primal)
        assert certificate.weight_norm == pytest.approx(truth.weight_norm, abs=1e-6)


def test_row_order_does_not_matter(problem):
    order = np.random.default_rng(0).permutation(len(problem.y))
    fit, shuffled = problem.fit(tol=1e-6), problem.fit(order, tol=1e-6)
    np.testing.assert_allclose(shuffled.margins, fit.margins[order], rtol=0, atol=1e-3)


@pytest.mark.parametrize("tol", [1e-1, 1e-5, 1e-8])
@pytest.mark.parametrize("kernel", DEFINITE_KERNELS, ids=kernel_name)
def test_the_tolerance_is_met(kernel, tol):
    X, y = clouds(900)
    fit = train(X, y, kernel, tol=tol)
    assert_proven_optimal(fit, X, y)
    assert audit(fit, X, y).kkt_violation <= tol * 1.01


@pytest.mark.parametrize(
    ("data", "kernel"),
    [
        pytest.param(clouds(6000, n_features=20), Rbf(gamma=0.05), id="many tiles"),
        pytest.param(clouds(20_000, n_features=20), LINEAR, id="linear"),
        pytest.param(clouds(2400, n_classes=8), RBF, id="many classes"),
        pytest.param(documents(2500), RBF, id="sparse"),
    ],
)
def test_the_number_of_threads_changes_no_bit(data, kernel):
    alone, shared = (train(*data, kernel, control=Control(threads=lambda n=n: n)) for n in (1, 3))
    for field in ("support_rows", "alphas", "intercepts", "weight_norms"):
        np.testing.assert_array_equal(
            getattr(shared.model, field), getattr(alone.model, field), err_msg=field
        )
    np.testing.assert_array_equal(shared.margins, alone.margins)
    assert shared.certificates == alone.certificates


@pytest.mark.parametrize("kernel", [*DEFINITE_KERNELS, SIGMOID], ids=kernel_name)
def test_the_callers_arrays_are_left_alone(kernel):
    X, y = clouds(700)
    weights = np.linspace(0, 2, 700)
    before = X.copy(), y.copy(), weights.copy()
    predict(train(X, y, kernel, weights), X)
    np.testing.assert_equal((X, y, weights), before)
