"""Deadlines, progress and interruption."""

import threading
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from svmd.solver.certificate import advice
from svmd.solver.control import Budget, Control
from svmd.solver.kernels.functions import make_kernel
from svmd.solver.options import SvmOptions
from svmd.solver.svm.classification import fit_svm
from svmd.solver.svm.predict import Predictor
from tests.solver.examples import LINEAR, RBF, clouds, predict, train
from tests.solver.oracle import audit

every_path = pytest.mark.parametrize(
    ("X", "y", "kernel"),
    [(*clouds(2000), RBF), (*clouds(2000), LINEAR), (*clouds(1500, n_classes=5), RBF)],
    ids=["rbf", "linear", "five classes"],
)


@every_path
def test_past_the_deadline_a_usable_model_comes_back_unconverged(X, y, kernel):
    fit = train(X, y, kernel, control=Control(time_limit=1e-9), C=100, tol=1e-9)
    certificate, truth = fit.certificates[-1], audit(fit, X, y, machine=len(fit.certificates) - 1)
    assert not fit.converged
    assert (certificate.converged, certificate.stop_reason) == (False, "time_limit")
    assert "time" in advice(certificate.stop_reason)
    truth.assert_feasible()
    assert certificate.primal_objective == pytest.approx(truth.primal, rel=1e-6)
    assert np.isfinite(predict(fit, X).pair_values).all()


def test_progress_follows_the_clock_while_the_work_lags_it(monkeypatch):
    now, seen = [50.0], []
    monkeypatch.setattr("svmd.solver.control.time", SimpleNamespace(monotonic=lambda: now[0]))
    part = Budget(Control(time_limit=100, on_progress=seen.append)).part(0.5)
    for now[0], fraction in [(50, 0), (60, 0), (60, 0.8), (130, 0.8), (400, 0.8)]:
        part.report(fraction)
    assert seen == pytest.approx([0, 0.1, 0.4, 0.8, 0.99], rel=0.02)


def test_a_deadline_is_no_proof_that_classes_cannot_be_separated():
    fit = train(*clouds(1500), RBF, control=Control(time_limit=1e-9), hard_margin=True)
    assert fit.certificates[0].stop_reason == "time_limit"


@every_path
def test_progress_rises_to_one(X, y, kernel):
    fractions = []
    train(X, y, kernel, control=Control(on_progress=fractions.append))
    assert fractions == sorted(fractions)
    assert 0 <= fractions[0] < 1
    assert fractions[-1] == 1


@every_path
def test_a_distant_deadline_and_a_listener_change_nothing(X, y, kernel):
    watched = train(X, y, kernel, control=Control(time_limit=3600, on_progress=lambda fraction: None))
    np.testing.assert_array_equal(watched.model.alphas, train(X, y, kernel, control=Control()).model.alphas)


@every_path
def test_an_interrupt_stops_the_fit_and_leaves_no_thread(X, y, kernel):
    def interrupt(fraction):
        raise KeyboardInterrupt

    before = set(threading.enumerate())
    with pytest.raises(KeyboardInterrupt):
        train(X, y, kernel, control=Control(on_progress=interrupt, threads=lambda: 2))
    assert set(threading.enumerate()) <= before


@pytest.mark.parametrize("seed", range(40))
def test_degenerate_rows_and_extreme_weights_end_without_a_time_limit(seed):
    random = np.random.default_rng(seed)
    X, y = np.full((60, 3), random.choice([0.0, 1e3])), np.arange(60) % 2
    weights = np.r_[1, 1, random.choice([0, 1e-9, 1, 1e6], 58)]
    kernel = make_kernel(("linear", "rbf", "poly", "sigmoid")[seed % 4], 1.0)
    fit = fit_svm(X, y, SvmOptions(kernel, 1e6), weights)
    assert fit.certificates[0].stop_reason in ("optimal", "precision")


def test_a_model_stopped_before_its_first_step_predicts():
    X, y = clouds(90, n_classes=3)
    model = train(X, y, RBF).model
    none = {name: getattr(model, name)[:0] for name in ("support_vectors", "support_rows", "support_classes")}
    empty = replace(model, alphas=model.alphas[:0], **none)
    assert (Predictor(empty).predict(X, keep_pairs=True).pair_values == model.intercepts).all()
