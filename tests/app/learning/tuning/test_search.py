import multiprocessing
import os

import numpy as np
import pytest
from sklearn.datasets import make_blobs, make_moons

from svmd.app.data.features.examples import examples_from_matrix
from svmd.app.learning.algorithms.registry import ALGORITHMS
from svmd.app.learning.algorithms.svm import Svm
from svmd.app.learning.tuning import halving, parallel, pruning, summary
from svmd.app.learning.tuning.problem import SearchProblem
from svmd.app.learning.tuning.search import search
from svmd.app.learning.validation.held_out import held_out_margins
from svmd.app.training.input import TrainingInput
from svmd.app.training.job import train
from svmd.app.training.schemas import TrainOptions
from svmd.solver.control import Control
from svmd.solver.errors import KernelOverflowError

MOONS = make_moons(400, noise=0.3, random_state=0)


def search_problem(X, y, algorithm=None, weights=None, **options):
    weights = np.ones(len(y)) if weights is None else weights
    examples = examples_from_matrix(X, None, list(range(y.max() + 1)), y, weights)
    options = dict(TrainOptions(tune=True, folds=5, **options))
    return SearchProblem(algorithm or Svm(), options, examples, weights, 5, 10**8)


def run(X, y, control=None, max_cells=400, **options):
    return search(search_problem(X, y, **options), X, control or Control(), max_cells)


def stripes():
    """Stripes too narrow for `gamma: scale` to fit."""
    x = np.random.default_rng(0).random((500, 1))
    return x, (x[:, 0] * 16).astype(int) % 2


class Interrupted(Svm):
    """An algorithm whose time runs out after a given number of cells."""

    def __init__(self, cells):
        self.left, self.fits = cells, 0

    def fit(self, *arguments):
        self.fits += 1
        return super().fit(*arguments)

    def try_cells(self, fold, options, cells, control):
        for result in super().try_cells(fold, options, cells, control):
            if not self.left:
                return
            self.left -= 1
            yield result


def test_the_search_widens_until_the_best_is_surrounded():
    found = run(*stripes())
    assert found.chosen["gamma"] > max(found.grid.axes["gamma"].first)
    assert found.best.score > 0.93
    assert set() < set(found.grid.around(found.best.cell)) <= {trial.cell for trial in found.trials}
    assert summary.warnings(found) == []


def test_widening_stops_at_the_limit_and_says_so():
    found = run(*stripes(), max_cells=25)
    assert len(found.trials) == 25
    assert {notice.code for notice in summary.warnings(found)} == {"best_on_edge"}


def test_a_plateau_keeps_the_untuned_model():
    X, y = make_blobs(60, centers=[[0, 0], [9, 9]], random_state=0)
    found = run(X, y)
    assert found.chosen == pytest.approx({"C": 1, "gamma": 1 / (2 * X.var())})
    assert len(found.trials) == 25


@pytest.mark.parametrize("metric", ["accuracy", "balanced_accuracy", "f1", "auc"])
def test_dropping_saves_fits_and_keeps_the_winner(monkeypatch, metric):
    grid = {"C_grid": [0.01, 1, 30], "gamma_grid": [0.01, 1, 300], "metric": metric}
    pruned = run(*MOONS, **grid)
    monkeypatch.setattr(pruning, "MAX_DEFICIT", np.inf)
    full = run(*MOONS, **grid)
    assert pruned.chosen == full.chosen
    assert sum(trial.folds for trial in pruned.trials) < 0.75 * sum(trial.folds for trial in full.trials)


def test_large_data_is_subsampled_before_all_rows_are_fitted(monkeypatch):
    monkeypatch.setattr(halving, "MIN_ROWS", 200)
    progress = []
    found = run(*make_moons(1000, noise=0.3, random_state=0), Control(on_progress=progress.append))
    assert {trial.n_rows for trial in found.trials} == {250, 1000}
    assert {trial.status for trial in found.trials if trial.n_rows == 250} == {"dropped", "thinned"}
    assert 3 <= sum(trial.n_rows == 1000 for trial in found.trials) <= 10
    assert (found.on_all_rows, found.best.n_rows, found.best.folds) == (True, 1000, 5)
    assert found.best.score > 0.89
    assert np.diff(progress).min() > -1e-9
    assert 0.75 < progress[-1] <= 1


def test_subsamples_are_nested_and_keep_rare_classes():
    y = np.repeat([0, 1, 2], [60_000, 20_000, 30])
    small, large = halving.subsamples(y, np.arange(len(y)), folds=5, seed=0)
    assert np.isin(small, large).all()
    assert np.bincount(y[small]).tolist() == [3750, 1250, 30]
    assert halving.subsamples(y, np.arange(9999), folds=5, seed=0) == []


@pytest.mark.parametrize(("cells", "folds"), [(0, [0, 0, 0]), (2, [0, 1, 1]), (7, [2, 2, 2])])
def test_a_search_that_is_cut_short_compares_cells_on_the_same_folds(cells, folds):
    found = run(*MOONS, algorithm=Interrupted(cells), C_grid=[1, 2, 4], gamma_grid=[1])
    assert sorted(trial.folds for trial in found.trials) == folds
    assert found.best.folds == folds[-1]
    assert not any(trial.score > found.best.score for trial in found.trials)
    assert [notice.code for notice in summary.warnings(found)] == ["tuning_cut_short"]


@pytest.mark.parametrize("on_all_rows", [0, 1])
def test_a_search_that_is_cut_short_on_all_rows_keeps_the_subsamples_winner(monkeypatch, on_all_rows):
    monkeypatch.setattr(halving, "MIN_ROWS", 100)
    monkeypatch.setattr(pruning, "MAX_DEFICIT", np.inf)
    found = run(*MOONS, algorithm=Interrupted(4 * 5 + on_all_rows), C_grid=[0.01, 0.1, 1, 4], gamma_grid=[1])
    assert (found.cut_short, found.on_all_rows, found.best.n_rows) == (True, False, 100)
    assert found.best.score == max(trial.score for trial in found.trials if trial.n_rows == 100)
    assert [trial.status for trial in found.trials] == ["thinned", *["unfinished"] * 3]


@pytest.mark.parametrize(("cells", "fits"), [(0, 6), (4, 4), (10, 1)])
def test_a_job_fits_only_the_folds_that_its_search_did_not_finish(monkeypatch, cells, fits):
    monkeypatch.setitem(ALGORITHMS, "svm", algorithm := Interrupted(cells))
    problem = search_problem(*MOONS, C_grid=[1, 2], gamma_grid=[1], probability=True)
    data = TrainingInput(problem.options | {"max_grid_cells": 2}, problem.examples, np.ones(2), 10**8)
    validation = train(data.to_bundle(), Control(), lambda forecast: None).summary.validation
    assert (algorithm.fits, validation.folds, validation.n_rows) == (fits, 5, 400)


def test_a_cell_that_fails_leaves_the_others():
    options = {"kernel": "poly", "C_grid": [1]}
    found = run(*MOONS, gamma_grid=[0.5, 1e200], **options)
    assert [trial.status for trial in found.trials] == ["complete", "failed"]
    assert "overflow" in summary.warnings(found)[0].message
    with pytest.raises(KernelOverflowError):
        run(*MOONS, gamma_grid=[1e200], **options)


def test_dropped_cells_return_if_the_leader_fails():
    class Fragile(Svm):
        def try_cells(self, fold, options, cells, control):
            for cell, result in super().try_cells(fold, options, cells, control):
                yield cell, KernelOverflowError() if dict(cell)["gamma"] == len(cells) == 1 else result

    found = run(*MOONS, algorithm=Fragile(), C_grid=[1], gamma_grid=[1, 1e5])
    assert (found.chosen["gamma"], found.best.status) == (1e5, "complete")


@pytest.mark.parametrize("metric", ["f1", "auc"])
def test_a_lone_row_and_a_weightless_one_have_no_margins(metric):
    X, y = (
        np.array([0, 0.1, 0.2, 0.3, 5, 10, 10.1, 10.2, 10.3, 10.4])[:, None],
        np.repeat([0, 1, 2], [4, 1, 5]),
    )
    problem = search_problem(
        X, y, weights=1.0 * (np.arange(10) > 0), kernel="linear", C_grid=[10], metric=metric
    )
    best = search(problem, X, Control()).best
    margins = held_out_margins(best.predictions, problem.examples)
    assert np.isnan(margins).all(axis=1).nonzero()[0].tolist() == [0, 4]
    assert np.nanmin(margins) > 0
    assert best.score > 0.5


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("processes_die", [False, True])
def test_cells_spread_over_processes_score_as_in_one(monkeypatch, tmp_path, processes_die):
    monkeypatch.setattr(parallel, "MIN_ROWS", 0)
    parent, try_cells, seen = os.getpid(), Svm.try_cells, []

    def recorded(*arguments):
        (tmp_path / str(os.getpid())).touch()
        if processes_die and os.getpid() != parent:
            os._exit(1)
        return try_cells(*arguments)

    grid = {"C_grid": [0.1, 1, 10], "gamma_grid": [0.3, 1, 3]}
    earlier = set(multiprocessing.active_children())  # joblib keeps the workers of other tests
    one = run(*MOONS, Control(threads=lambda: 1), **grid)
    monkeypatch.setattr(Svm, "try_cells", recorded)
    two = run(*MOONS, Control(None, seen.append, lambda: 2), **grid)
    assert [(t.cell, t.status, t.score) for t in two.trials] == [
        (t.cell, t.status, t.score) for t in one.trials
    ]
    assert len({int(path.name) for path in tmp_path.iterdir()} - {parent}) >= 2
    assert seen == sorted(seen)
    assert set(multiprocessing.active_children()) <= earlier
