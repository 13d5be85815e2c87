"""The other tests trust the oracle, so it must be able to tell a wrong model from a right one."""

from dataclasses import replace

import pytest

from tests.solver.examples import DEFINITE_KERNELS, RBF, clouds, kernel_name, train
from tests.solver.oracle import audit


@pytest.mark.parametrize("kernel", DEFINITE_KERNELS, ids=kernel_name)
def test_a_shifted_intercept_opens_the_gap(kernel):
    X, y = clouds(100)
    fit = train(X, y, kernel)
    shifted = replace(fit, model=replace(fit.model, intercepts=fit.model.intercepts + 0.5))
    assert audit(fit, X, y).relative_gap < 1e-3
    assert audit(shifted, X, y).relative_gap > 1e-2


def test_halved_alphas_violate_the_conditions():
    X, y = clouds(100)
    fit = train(X, y, RBF)
    halved = replace(fit, model=replace(fit.model, alphas=fit.model.alphas / 2))
    assert audit(halved, X, y).kkt_violation > 0.1
