"""A grid's held-out values match those of certified fits closely enough to give the same scores."""

import time
from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array

from svmd.solver.control import Control
from svmd.solver.errors import InvalidProblemError, KernelOverflowError, NotSeparableError
from svmd.solver.kernels.functions import Rbf
from svmd.solver.options import SvmOptions
from svmd.solver.svm import cost_path, grid, grid_fold
from svmd.solver.svm.classification import fit_svm
from svmd.solver.svm.grid import Cell, FoldArrays, solve_grid
from tests.solver.examples import LINEAR, POLY, RBF, SIGMOID, clouds, documents, kernel_name, predict

COSTS = (10.0, 0.1, 1.0, 300.0)


def split(X, y, weights=None):
    n = 3 * len(y) // 4
    return FoldArrays(X[:n], y[:n], None if weights is None else weights[:n], X[n:])


def cells_of(*gammas, costs=COSTS):
    return [Cell(C, gamma) for C in costs for gamma in gammas]


def assert_agrees(fold, options, cells):
    found = dict(solve_grid(fold, options, cells))
    assert set(found) == set(cells)
    compared = 0
    for cell, (values, winners) in found.items():
        exact = replace(options, C=cell.C, tol=1e-5, kernel=replace(options.kernel, gamma=cell.gamma))
        votes = predict(fit_svm(fold.X, fold.y, exact, fold.weights), fold.held_out)
        errors = np.abs(values - votes.pair_values) / np.maximum(np.abs(votes.pair_values), 1)
        assert errors.mean() < 0.03, cell
        assert errors.max() < 0.25, cell
        clear = np.abs(votes.pair_values).min(axis=1) > 0.1
        assert np.array_equal(winners[clear], votes.winners[clear]), cell
        compared += clear.sum()
    assert compared


@pytest.mark.parametrize("kernel", [LINEAR, RBF, POLY], ids=kernel_name)
@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
@pytest.mark.parametrize(("n_classes", "n_features"), [(2, 5), (4, 5), (2, 40), (4, 40)])
def test_values_agree_with_certified_fits(kernel, loss, n_classes, n_features):
    fold = split(*clouds(240, n_classes, n_features))
    assert_agrees(fold, SvmOptions(kernel, loss=loss), cells_of(0.2 / n_features, 1 / n_features))


@pytest.mark.parametrize("n_features", [5, 40])
def test_an_indefinite_kernel_agrees_where_it_is_nearly_linear(n_features):
    cells = cells_of(0.01 / n_features, 0.05 / n_features, costs=(1.0, 10.0))
    assert_agrees(split(*clouds(240, 3, n_features)), SvmOptions(SIGMOID), cells)


@pytest.mark.parametrize("kernel", [LINEAR, RBF, POLY], ids=kernel_name)
@pytest.mark.parametrize("n_words", [400, 3000])
def test_sparse_rows_agree(kernel, n_words):
    assert_agrees(split(*documents(200, 3, n_words)), SvmOptions(kernel), cells_of(0.05, 0.3))


@pytest.mark.parametrize("n_features", [5, 40])
@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
def test_weights_and_repeated_rows_agree(n_features, loss):
    X, y = clouds(300, 3, n_features)
    X[50:100], y[50:90] = X[:50], y[:40]
    weights = np.random.default_rng(0).choice([0, 0.3, 1, 7], len(y))
    assert_agrees(split(X, y, weights), SvmOptions(RBF, loss=loss), cells_of(0.3 / n_features))


@pytest.mark.parametrize("n_features", [3, 40])
def test_what_float32_cannot_hold_agrees(n_features):
    X, y = clouds(240, 2, n_features, distance=1)
    assert_agrees(split(X, y), SvmOptions(RBF), cells_of(1e-3, 1e-15, costs=(1e3, 1e6, 1e8)))
    X[::20] += 1e7
    assert_agrees(split(X + 1e9, y), SvmOptions(RBF), cells_of(0.02, 1e-14))


@pytest.mark.parametrize(
    ("module", "name", "value"),
    [
        (cost_path, "SMALL_ROWS", 0),
        (cost_path, "PATH_TOL", 1e-9),
        (grid_fold, "STORED_ENTRIES", 0),
        (grid_fold, "STORED_ENTRIES", 1 << 20),
        (grid, "PATH_VALUES", 1),
    ],
)
def test_the_paths_of_large_data_agree(monkeypatch, module, name, value):
    monkeypatch.setattr(module, name, value)
    fold = split(*clouds(1600, 5 if name == "STORED_ENTRIES" else 2, 40, distance=4))
    assert_agrees(fold, SvmOptions(RBF), cells_of(0.01, costs=(1.0, 10.0)))


def test_a_tiny_cost_still_ranks_the_rows():
    fold, options = split(*clouds(400)), SvmOptions(RBF, C=1e-3)
    ((_, found),) = solve_grid(fold, options, [Cell(options.C, RBF.gamma)])
    exact = predict(fit_svm(fold.X, fold.y, options), fold.held_out)
    assert np.corrcoef(found.pair_values[:, 0], exact.pair_values[:, 0])[0, 1] > 0.999


def test_a_cell_that_fails_leaves_the_others():
    bad, huge, good = Cell(-1.0, 1.0), Cell(1.0, 1e60), Cell(1.0, 0.1)
    found = dict(solve_grid(split(*clouds(80, 2, 40)), SvmOptions(POLY), [bad, huge, good]))
    assert isinstance(found[bad], InvalidProblemError)
    assert isinstance(found[huge], KernelOverflowError)
    assert found[good].winners.shape == (20,)


def test_a_held_out_row_that_overflows_fails_its_cell():
    fold = split(*clouds(80))
    fold.held_out[0] = 1e200
    ((_, found),) = solve_grid(fold, SvmOptions(POLY), [Cell(1.0, 0.1)])
    assert isinstance(found, KernelOverflowError)


def test_a_hard_margin_fails_only_where_it_cannot_separate():
    options, cells = SvmOptions(Rbf(), hard_margin=True), [Cell(1.0, 0.0), Cell(1.0, 1.0)]
    fold = split(*clouds(80))
    assert isinstance(dict(solve_grid(fold, options, cells))[cells[0]], NotSeparableError)
    assert_agrees(fold, options, cells[1:])


def test_the_values_do_not_depend_on_the_threads():
    X, y = clouds(1200, 3, 40)
    one, many = (
        dict(solve_grid(split(csr_array(X), y), SvmOptions(RBF), cells_of(0.02), Control(threads=threads)))
        for threads in (lambda: 1, lambda: 4)
    )
    assert set(one) == set(many) == set(cells_of(0.02))
    assert all(np.array_equal(one[cell].pair_values, many[cell].pair_values) for cell in one)


def test_progress_rises_to_the_end():
    seen = []
    list(solve_grid(split(*clouds(200, 3)), SvmOptions(RBF), cells_of(0.1, 1), Control(None, seen.append)))
    assert seen == sorted(seen)
    assert seen[-1] == pytest.approx(1)


def test_the_deadline_keeps_the_cells_that_were_finished(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    control = Control(0.2, lambda fraction: now.__setitem__(0, fraction))
    fold, cells = split(*clouds(200)), cells_of(0.1, 1)
    found, whole = (dict(solve_grid(fold, SvmOptions(RBF), cells, each)) for each in (control, None))
    assert list(found) == [Cell(0.1, 0.1), Cell(1.0, 0.1)]
    assert all(np.allclose(found[cell].pair_values, whole[cell].pair_values) for cell in found)
