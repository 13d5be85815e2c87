"""The methods of large problems, made to run on small ones and checked by the oracle."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from svmd.solver.control import Control
from svmd.solver.kernels import linear, tiled
from svmd.solver.kernels.functions import Rbf
from svmd.solver.kernels.points import Points
from svmd.solver.qp import decomposition, descent, growth, newton_cg, scores
from svmd.solver.svm import methods
from svmd.solver.threads import Threads
from tests.solver.examples import DEFINITE_KERNELS, LINEAR, RBF, clouds, kernel_name, train
from tests.solver.oracle import assert_proven_optimal, audit, kernel_matrix

LOSSES = ["hinge", "squared_hinge"]


def texts(seed, n_rows=900, n_words=3000, n_classes=2):
    """Rows of word counts with a Zipf law, some empty and some repeated, and noisy labels."""
    random = np.random.default_rng(seed)
    shares = 1 / np.arange(1, n_words + 1)
    counts = random.multinomial(random.integers(0, 30, n_rows), shares / shares.sum()).astype(float)
    counts[-40:] = counts[:40]
    if seed % 2:
        counts /= np.maximum(np.linalg.norm(counts, axis=1, keepdims=True), 1)
    topics = counts @ random.normal(size=(n_words, n_classes))
    return csr_array(counts), (topics + 0.3 * topics.std() * random.normal(size=topics.shape)).argmax(axis=1)


@pytest.fixture
def grown(monkeypatch):
    for name, value in {"MIN_ROWS": 0, "FIRST_ROWS": 60, "NEW_BOUNDED": 10}.items():
        monkeypatch.setattr(growth, name, value)
    monkeypatch.setattr(methods, "SMALL_ROWS", 0)
    monkeypatch.setattr(methods, "MAX_INTERIOR_FEATURES", 0)


@pytest.mark.parametrize("kernel", DEFINITE_KERNELS, ids=kernel_name)
@pytest.mark.parametrize("options", [{}, {"C": 1e-3}, {"C": 300}, {"loss": "squared_hinge"}], ids=str)
def test_a_grown_problem_ends_optimal(grown, kernel, options):
    X, y = clouds(700, distance=1.5)
    weights = np.random.default_rng(0).choice([0, 0.5, 1, 3], len(y))
    assert_proven_optimal(train(X, y, kernel, weights, **options), X, y, weights)


def test_growth_takes_in_a_class_of_one_row(grown):
    X, _ = clouds(700)
    y = (np.arange(700) == 400).astype(int)
    assert_proven_optimal(train(X, y, RBF, C=10), X, y)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("C", [0.01, 1, 30])
def test_text_is_solved_without_a_kernel_matrix(monkeypatch, seed, loss, C):
    monkeypatch.delattr(tiled.TiledBackend, "block")
    X, y = texts(seed)
    weights = np.random.default_rng(seed).choice([0, 0.5, 1, 3], len(y)) if seed > 1 else None
    assert_proven_optimal(train(X, y, LINEAR, weights, C=C, loss=loss), X, y, weights)


@pytest.mark.parametrize("steps", [0, 1, 3])
def test_smo_finishes_what_the_active_set_steps_leave(monkeypatch, steps):
    monkeypatch.setattr(newton_cg, "MAX_STEPS", steps)
    X, y = texts(1, 1400, n_classes=3)
    assert_proven_optimal(train(X, y, LINEAR), X, y)


def test_text_beside_a_huge_column_is_solved():
    X, y = texts(1)
    X = csr_array(np.column_stack([X.toarray(), 1e3 * np.random.default_rng(0).random(len(y)) ** 9]))
    assert_proven_optimal(train(X, y, LINEAR), X, y)


def test_a_text_model_does_not_depend_on_the_threads(monkeypatch):
    monkeypatch.setattr(linear, "PART_ENTRIES", 100)
    X, y = texts(1)
    one, many = (train(X, y, LINEAR, control=Control(threads=lambda n=n: n)) for n in (1, 3))
    np.testing.assert_array_equal(one.model.alphas, many.model.alphas)
    assert_proven_optimal(many, X, y)


@pytest.mark.parametrize("C", [1e3, 1e5])
def test_the_squared_hinge_with_more_free_rows_than_a_block_converges(monkeypatch, C):
    for name, value in {"MAX_FREE_ROWS": 100, "VIOLATORS": 50, "FEW_VIOLATORS": 50}.items():
        monkeypatch.setattr(descent, name, value)
    monkeypatch.setattr("svmd.solver.kernels.nystroem.MAX_RANK", 200)
    X, y = clouds(900, n_features=3, distance=1)
    fit = train(X, y, RBF, C=C, loss="squared_hinge")
    assert_proven_optimal(fit, X, y)
    assert fit.certificates[0].iterations < 50 * len(y)


@pytest.mark.parametrize("layout", [np.asarray, csr_array])
def test_skipping_negligible_tiles_changes_no_product(monkeypatch, layout):
    monkeypatch.setattr(tiled, "LOCAL_ROWS", 0)
    monkeypatch.setattr(tiled, "SYMMETRIC_ROWS", 0)
    random, kernel, rows = np.random.default_rng(0), Rbf(30.0), np.arange(1500)
    X = np.column_stack([0.3 * random.random((1500, 2)), np.eye(6)[rows // 250]])
    beta, computed = random.normal(size=1500) * (rows % 4 > 0), []
    backend = tiled.TiledBackend(Points(layout(X), kernel, np.zeros(8), Threads()), Threads())
    expected = (kernel_matrix(kernel, X, X) @ beta).astype(float)
    np.testing.assert_allclose(backend.scores(rows)(beta), expected, atol=1e-11)
    tile = tiled.tile
    monkeypatch.setattr(tiled, "tile", lambda *both, **_: computed.append(tile(*both)) or computed[-1])
    np.testing.assert_allclose(backend.product(rows, np.float32)(rows, beta), expected, atol=1e-3)
    assert 0 < sum(values.size for values in computed) < 0.7 * 1500**2


@pytest.fixture
def screened(monkeypatch):
    """The bounded products that a fit makes, which any size of problem now does."""
    monkeypatch.setattr(tiled, "BOUNDED_WORK", 0)
    monkeypatch.setattr(tiled, "MAX_BOUND", np.inf)
    made, original = [], tiled.TiledBackend.bounded_product
    monkeypatch.setattr(
        tiled.TiledBackend, "bounded_product", lambda *a: made.append(original(*a)) or made[-1]
    )
    return made


@pytest.mark.parametrize("seed", range(12))
def test_the_float32_bound_holds_on_ill_scaled_rows(screened, seed):
    random = np.random.default_rng(seed)
    features = random.choice([1, 3, 40, 300])
    X = random.normal(size=(700, features)) * 10.0 ** random.uniform(-2, 1, features)
    X = X * (random.random(X.shape) < (0.1 if seed % 3 == 0 else 1)) + 3 * (seed % 2)
    kernel, rows = Rbf(10 ** random.uniform(-1, 1) / (X**2).sum(axis=1).mean()), np.arange(700)
    weights = 1e3 * random.random(400) * random.choice([1, -1 if seed % 4 else 1], 400)
    backend = tiled.TiledBackend(Points(X, kernel, np.zeros(features), Threads()), Threads())
    values, bounds = backend.bounded_product(rows[300:], rows[:400], weights)
    errors = np.abs(values - kernel_matrix(kernel, X[300:], X[:400]) @ weights)
    assert (errors <= bounds).all()
    assert errors.max() > 1e-5 * bounds.max()


@pytest.mark.parametrize(
    "options", [{}, {"C": 300}, {"loss": "squared_hinge"}, {"C": 30, "tol": 1e-7}], ids=str
)
def test_rows_cleared_in_float32_leave_the_certificate_exact(grown, screened, options):
    X, y = clouds(2500, distance=3)
    fit = train(X, y, RBF, **options)
    truth, certificate = audit(fit, X, y), fit.certificates[0]
    assert any(screened)
    assert_proven_optimal(fit, X, y)
    assert certificate.primal_objective == pytest.approx(truth.primal, rel=1e-9)
    assert certificate.kkt_violation == pytest.approx(truth.kkt_violation, abs=1e-9)
    near = truth.margins < 1.005
    np.testing.assert_allclose(fit.margins[near, 0], truth.margins[near], atol=1e-8)
    np.testing.assert_allclose(fit.margins[:, 0], truth.margins, atol=2e-3)


def test_a_pass_whose_certificate_must_fail_scores_no_row_twice(grown, screened, monkeypatch):
    passes, recompute = [], scores.Scores._recompute_uncleared

    def watch(self):
        before = self.values.copy()
        recompute(self)
        passes.append(np.count_nonzero(self.values != before))

    monkeypatch.setattr(scores.Scores, "_recompute_uncleared", watch)
    monkeypatch.setattr(decomposition, "EARLY_VIOLATION", 1.0)
    X, y = clouds(2500)
    assert_proven_optimal(train(X, y, Rbf(0.05)), X, y)
    assert len(passes) > 1
    assert passes[0] == 0
