"""Batched SMO solves many small machines together. Each must still pass its certificate."""

import numpy as np
import pytest

from svmd.solver.kernels.exponential import table_exp
from svmd.solver.kernels.functions import Linear, Rbf, Sigmoid
from svmd.solver.options import SvmOptions
from svmd.solver.svm.classification import fit_svm
from tests.solver.examples import DEFINITE_KERNELS, SIGMOID, clouds, kernel_name, train
from tests.solver.oracle import assert_proven_optimal, audit


@pytest.mark.parametrize("kernel", DEFINITE_KERNELS, ids=kernel_name)
@pytest.mark.parametrize("options", [{}, {"C": 1e-4}, {"C": 1e4}, {"loss": "squared_hinge"}], ids=str)
def test_classes_of_unequal_sizes_and_weights(kernel, options):
    rng = np.random.default_rng(0)
    X, y = clouds(1400, n_classes=6)
    kept = rng.random(len(y)) < 0.05 + 0.19 * y
    X, y, weights = X[kept], y[kept], rng.choice([0, 0.5, 1, 3], kept.sum())
    assert_proven_optimal(train(X, y, kernel, weights, **options), X, y, weights)


def test_a_hard_margin_between_many_classes():
    X, y = clouds(500, n_classes=6)
    assert_proven_optimal(train(X, y, Rbf(gamma=3), hard_margin=True), X, y)


def test_an_indefinite_kernel_becomes_stationary():
    X, y = clouds(900, n_classes=6)
    fit = train(X, y, SIGMOID)
    assert fit.converged
    assert max(audit(fit, X, y, machine=machine).kkt_violation for machine in range(15)) < 1e-3


def test_the_table_gives_exp_to_float64_precision():
    x = -np.random.default_rng(0).uniform(0, 59.9, 100_000)
    np.testing.assert_allclose(table_exp(x.copy()), np.exp(x), rtol=4e-15)
    np.testing.assert_array_equal(table_exp(np.array([-61, -1e13, -1e90])), 0)


@pytest.mark.parametrize("options", [{}, {"hard_margin": True}, {"loss": "squared_hinge"}])
def test_many_tiny_linear_machines_need_no_interior_point_and_agree_with_it(options, monkeypatch):
    y = np.arange(40) % 20
    X, problem = (
        np.random.default_rng(0).normal(size=(40, 2)) + 9 * y[:, None],
        SvmOptions(Linear(), **options),
    )
    with monkeypatch.context() as patch:
        patch.delattr("svmd.solver.qp.interior_point.InteriorPoint.solve")
        together = fit_svm(X, y, problem)
    monkeypatch.setattr("svmd.solver.svm.methods.MANY_CLASSES", 100)
    assert together.converged
    np.testing.assert_allclose(together.margins, fit_svm(X, y, problem).margins, atol=0.01)


def test_many_tiny_ill_scaled_classes_are_still_separated():
    y = np.arange(48) % 12
    X = np.column_stack([1e-5 * y, 1e4 * np.random.default_rng(0).normal(size=48)])
    fit = fit_svm(X, y, SvmOptions(Linear(), hard_margin=True))
    assert fit.converged
    assert fit.margins.min() > 0.99


@pytest.mark.parametrize("seed", range(6))
def test_pairs_of_zero_curvature_do_no_harm(seed):
    X, y = clouds(690, n_classes=6, n_features=6)
    fit = train(X[:, seed : seed + 1], y, Sigmoid(gamma=0.5))
    assert fit.converged
