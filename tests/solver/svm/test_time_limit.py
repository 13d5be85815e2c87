"""What a fit does after its deadline is bounded, and its model is still of use."""

from types import SimpleNamespace

import numpy as np
import pytest

from svmd.solver.control import Control
from svmd.solver.qp import batched_smo, descent, growth, interior_point
from tests.solver.examples import (
    DEFINITE_KERNELS,
    LINEAR,
    RBF,
    clouds,
    documents,
    kernel_name,
    predict,
    train,
)
from tests.solver.oracle import audit


@pytest.fixture
def no_solving(monkeypatch):
    monkeypatch.delattr(descent.Descent, "run")
    monkeypatch.delattr(interior_point.InteriorPoint, "solve")
    monkeypatch.delattr(batched_smo.BlockBatch, "solve")


@pytest.mark.parametrize("kernel", DEFINITE_KERNELS, ids=kernel_name)
@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
@pytest.mark.parametrize("n_classes", [2, 30])
def test_no_machine_is_started_after_the_deadline_and_each_has_a_true_certificate(
    no_solving, kernel, loss, n_classes
):
    random = np.random.default_rng(0)
    y = np.arange(900) % n_classes
    X = 0.2 * random.normal(size=(900, 12)) + 0.6 * random.normal(size=(n_classes, 12))[y]
    weights = random.choice([0, 1, 3], 900)
    fit = train(X, y, kernel, weights, control=Control(time_limit=1e-9), loss=loss)
    assert {certificate.stop_reason for certificate in fit.certificates} == {"time_limit"}
    assert np.mean(predict(fit, X).winners == y) > 0.95
    for machine in (0, len(fit.certificates) - 1):
        truth, certificate = audit(fit, X, y, weights, machine), fit.certificates[machine]
        truth.assert_feasible()
        assert certificate.primal_objective == pytest.approx(truth.primal, rel=1e-6)
        assert certificate.dual_objective == pytest.approx(truth.dual, rel=1e-6)


def test_sparse_classes_get_no_stored_matrix_after_the_deadline(no_solving, monkeypatch):
    monkeypatch.delattr("svmd.solver.kernels.tiled.TiledBackend.block")
    X, y = documents(600, 20, 3000)
    assert not train(X, y, LINEAR, control=Control(time_limit=1e-9)).converged


def limited_to_rounds(monkeypatch, rounds):
    """A control whose clock moves a second with each report of progress."""
    now = [0.0]
    monkeypatch.setattr("svmd.solver.control.time", SimpleNamespace(monotonic=lambda: now[0]))
    return Control(rounds, lambda fraction: now.__setitem__(0, now[0] + 1)), now


def test_of_many_waiting_machines_only_those_under_way_take_another_step(monkeypatch):
    control, now = limited_to_rounds(monkeypatch, 2)
    late, step = [], interior_point.InteriorPoint._step
    monkeypatch.setattr(
        interior_point.InteriorPoint, "_step", lambda *a: late.append(now[0] >= 2) or step(*a)
    )
    X, y = clouds(4800, n_classes=12)
    fit = train(X, y, LINEAR, control=control)
    assert (len(fit.certificates), fit.converged) == (66, False)
    assert (late.count(False), late.count(True)) == (16, 0)


def test_a_large_fit_that_is_cut_short_is_a_good_model_of_a_sample(monkeypatch):
    monkeypatch.setattr(growth, "FIRST_ROWS", 500)
    X, y = clouds(12_000, distance=1.5)
    fit = train(X[:10_000], y[:10_000], RBF, control=limited_to_rounds(monkeypatch, 25)[0])
    full = train(X[:10_000], y[:10_000], RBF)
    assert len(fit.model.support_rows) < len(full.model.support_rows) / 2
    short, best = (np.mean(predict(each, X[10_000:]).winners == y[10_000:]) for each in (fit, full))
    assert short > best - 0.02
