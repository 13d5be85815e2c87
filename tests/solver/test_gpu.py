"""The device cuda. CuPy has a stand-in, unless pytest is given --gpu."""

import pickle
import sys
from importlib import import_module

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array

import svmd
from svmd.solver.control import Control
from svmd.solver.errors import UnavailableError
from svmd.solver.gpu import cross
from svmd.solver.kernels.functions import Polynomial, Rbf
from svmd.solver.kernels.points import Points
from svmd.solver.kernels.tiled import TiledBackend
from svmd.solver.open_placement import open_placement
from svmd.solver.options import SvmOptions
from svmd.solver.svm.grid import Cell, FoldArrays, solve_grid
from svmd.solver.svm.one_machine import fit_one_class, fit_svr
from svmd.solver.threads import Threads
from tests.library.examples import NAMES, answers, problem
from tests.solver import oracle
from tests.solver.examples import LINEAR, POLY, RBF, SIGMOID, clouds, documents, train


@pytest.fixture
def stand_in(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", import_module("tests.support.stand_in.cupy"))


@pytest.fixture
def cuda(request, monkeypatch):
    """A fit's control. Small batches of new rows go to the device too."""
    if not request.config.getoption("--gpu"):
        request.getfixturevalue("stand_in")
    monkeypatch.setattr(cross, "MIN_WORK", 0)
    with open_placement("cuda") as placement:
        yield Control(time_limit=60, backend=placement)


@pytest.fixture
def no_cpu_tiles(monkeypatch):
    """Call it to make any later tile on the CPU fail."""

    def forbid():
        for module in ("tiled", "cross", "stream"):
            monkeypatch.delattr(f"svmd.solver.kernels.{module}.tile")

    return forbid


def backend_of(factory, X, kernel):
    return factory(Points(X, kernel, np.zeros(X.shape[1]), Threads()), Threads())


@pytest.mark.parametrize(("layout", "precision"), [(np.asarray, np.float32), (csr_array, np.float64)])
@pytest.mark.parametrize("kernel", [RBF, POLY, SIGMOID, Polynomial(0.2, 0), Polynomial(0.2, 6)], ids=repr)
def test_products_of_many_tiles_agree_with_the_oracle(cuda, no_cpu_tiles, kernel, layout, precision):
    no_cpu_tiles()
    rng, X = np.random.default_rng(0), clouds(1200)[0]
    rows, columns, weights = rng.permutation(1200)[:150], rng.permutation(1200), rng.normal(size=(1200, 2))
    K, backend = oracle.kernel_matrix(kernel, X[rows], X), backend_of(cuda.backend, layout(X), kernel)

    def check(found, expected):
        assert found.shape == expected.shape
        assert np.abs(found - expected).max() <= 100 * np.finfo(precision).eps * np.abs(expected).max()

    check(backend.block(rows, precision), K[:, rows])
    check(backend.batch(rows[None], columns[None, :9], precision), K[None, :, columns[:9]])
    check(backend.product(rows, precision)(columns, weights), K[:, columns] @ weights)
    scores, sums = backend.stream(layout(X)).products(rows, columns, precision, weights[:, 0], X[rows, 0])
    check(scores, K[:, columns] @ weights[:, 0])
    check(sums, X[rows, 0] @ K[:, columns])


@pytest.mark.parametrize(
    ("data", "kernel", "options"),
    [
        (clouds(2000), RBF, {}),
        (clouds(900), POLY, {"loss": "squared_hinge"}),
        (clouds(900, 6), RBF, {"C": 10}),
        (clouds(150, 4), POLY, {}),
        (clouds(200, distance=9), RBF, {"hard_margin": True}),
        (documents(300, 3), RBF, {}),
    ],
    ids=["rounds", "squared", "classes", "batched", "hard", "sparse"],
)
def test_a_classifier_is_proved_optimal_without_the_cpus_tiles(cuda, no_cpu_tiles, data, kernel, options):
    no_cpu_tiles()
    X, y = data
    weights = None if "hard_margin" in options else np.arange(len(y)) % 7 / 3
    oracle.assert_proven_optimal(train(X, y, kernel, weights, cuda, **options), X, y, weights)
    assert cuda.computed_on == "cuda"


def test_regression_and_one_class_are_proved_optimal(cuda, no_cpu_tiles):
    no_cpu_tiles()
    X, y = problem("SVR", 800)
    weights = 1.0 + np.arange(800) % 2
    fit = fit_svr(X, y, SvmOptions(RBF), weights, cuda)
    oracle.regression_gap(fit.model, X, y, weights, 0.1).assert_closed(1e-3)
    fit = fit_one_class(X, SvmOptions(RBF, nu=0.2), weights, cuda)
    oracle.one_class_gap(fit.model, X, weights, 0.2).assert_closed(1e-3)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, {}) for name in NAMES),
        ("SVC", {"kernel": "sigmoid", "gamma": 0.02}),
        ("SVC", {"probability": True, "random_state": 0}),
        ("SVC", {"landmarks": 40}),
        ("SVR", {"landmarks": 40}),
    ],
)
def test_an_estimator_gives_the_cpus_answers(cuda, name, options):
    X, y = problem(name, 300)
    on_cpu, on_gpu = (getattr(svmd, name)(tol=1e-6, device=each, **options) for each in ("cpu", "cuda"))
    expected = answers(on_cpu.fit(X, y), X)
    on_gpu = pickle.loads(pickle.dumps(on_gpu.fit(X, y)))
    assert (on_cpu.computed_on_, on_gpu.computed_on_, on_gpu.converged_) == ("cpu", "cuda", True)
    assert_allclose(answers(on_gpu, X), expected, atol=0.01)
    if on_gpu.get_params().get("probability"):
        assert_allclose(on_gpu.predict_proba(X), on_cpu.predict_proba(X), atol=0.01)


@pytest.mark.parametrize("layout", [np.asarray, csr_array])
def test_a_batch_is_predicted_on_the_device_and_a_single_row_is_not(cuda, no_cpu_tiles, monkeypatch, layout):
    X, y = clouds(300, 4)
    model, X = svmd.SVC(decision_function_shape="ovo").fit(X, y), layout(X)
    expected = model.decision_function(X)
    with monkeypatch.context() as patch:
        patch.delattr("svmd.solver.gpu.device.Gpu.turn")
        assert_allclose(model.set_params(device="cuda").decision_function(X[:1]), expected[:1], atol=1e-12)
    no_cpu_tiles()
    assert_allclose(model.decision_function(X), expected, atol=1e-12)


def test_a_grid_gives_the_cpus_values(cuda):
    X, y = clouds(900, 3, n_features=40)
    fold, cells = FoldArrays(X[:700], y[:700], np.ones(700), X[700:]), [Cell(1, 0.01), Cell(4, 0.01)]
    on_cpu, on_gpu = (dict(solve_grid(fold, SvmOptions(RBF), cells, each)) for each in (Control(), cuda))
    assert cuda.computed_on == "cuda"
    for cell in cells:
        assert_allclose(on_gpu[cell].pair_values, on_cpu[cell].pair_values, atol=0.1)


def test_rows_far_from_the_centre_lose_no_digits(cuda):
    X, y = clouds(900)
    X[::3] += 1e7
    fit = train(X, y, RBF, control=cuda)
    oracle.assert_proven_optimal(fit, X, y)
    model = svmd.SVC(gamma=RBF.gamma, device="cuda").fit(X, y)
    assert_allclose(model.decision_function(X), oracle.decision_values(fit.model, X).astype(float), atol=0.01)
    rows = np.arange(900)
    on_cpu, on_gpu = (
        backend_of(factory, X, RBF).stream(X).products(rows, rows[:30], np.float64, X[:30, 0] % 1, y * 1.0)
        for factory in (TiledBackend, cuda.backend)
    )
    assert_allclose(np.concatenate(on_gpu), np.concatenate(on_cpu), atol=1e-11)


def test_linear_kernels_and_wide_sparse_rows_stay_on_the_cpu_and_say_so(cuda):
    assert train(*clouds(100), LINEAR, control=cuda).converged
    assert train(*documents(100, n_words=3000), RBF, control=cuda).converged
    assert cuda.computed_on == "cpu"


@pytest.mark.parametrize(("tf32", "precision"), [("0", np.float32), ("1", np.float64)])
def test_tf32_is_found_and_avoided(stand_in, monkeypatch, tf32, precision):
    monkeypatch.setenv("CUPY_TF32", tf32)
    X, rows = clouds(50)[0], np.arange(50)
    backend = backend_of(open_placement("cuda"), X, Rbf())
    assert backend.rounding.precision is precision
    error = backend.product(rows, np.float32)(rows, X[:, 0]) - oracle.kernel_matrix(Rbf(), X, X) @ X[:, 0]
    assert 0.01 < np.abs(error).max() / np.finfo(precision).eps < 1000


@pytest.mark.parametrize(
    ("variables", "options", "message"),
    [
        ({"CUDA_VISIBLE_DEVICES": ""}, {}, "needs an NVIDIA GPU"),
        ({"CUPY_GPU_MEMORY_LIMIT": "1000"}, {}, "The GPU ran out of memory"),
        ({}, {"scheduler": "tcp://127.0.0.1:8786"}, "not both"),
    ],
)
def test_a_gpu_that_cannot_be_used_is_a_clear_error(stand_in, monkeypatch, variables, options, message):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(UnavailableError, match=message):
        svmd.SVC(device="cuda", **options).fit(*clouds(100))


def test_without_cupy_a_model_predicts_once_it_is_moved_to_the_cpu(stand_in, monkeypatch, tmp_path):
    X, y = clouds(100)
    model = svmd.SVC(device="cuda").fit(X, y)
    expected, model = model.predict(X), pickle.loads(pickle.dumps(model))
    (tmp_path / "cupy.py").write_text("raise ImportError")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "cupy")
    with pytest.raises(UnavailableError, match=r"needs CuPy.*\[cuda\]"):
        model.predict(X)
    assert_array_equal(model.set_params(device="cpu").predict(X), expected)
    with pytest.raises(UnavailableError, match="needs CuPy"):
        svmd.SVC(device="cuda").fit(X, y)
