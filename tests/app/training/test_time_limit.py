"""The work that a job starts after its deadline, by a fake clock on which each step takes a second."""

from types import SimpleNamespace

import numpy as np
import pytest

from svmd.app.learning.algorithms.logistic import Logistic
from svmd.app.learning.tuning.trial import Measure
from svmd.app.learning.validation import folds
from svmd.app.settings import Settings
from svmd.app.training.intake import accept
from svmd.app.training.job import train
from svmd.app.training.schemas import TrainRequest
from svmd.app.training.tuning import TIME_SHARE
from svmd.solver.control import Control
from svmd.solver.logistic import fit

X = np.random.default_rng(0).normal(size=(60, 2))
BODY = {"X": X.tolist(), "y": (X[:, 0] > 0).tolist(), "algorithm": "logistic_regression"}


@pytest.fixture
def steps(monkeypatch):
    """The names of the steps so far. A fit's last step, its scoring pass, takes no time."""
    steps = []

    def watch(owner, name, step):
        function = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given: steps.append(step) or function(*given))

    watch(folds, "fit_preparation", "prepare")
    watch(Logistic, "fit", "fit")
    watch(fit, "training_winners", "score")
    watch(Measure, "of", "measure")
    clock = SimpleNamespace(monotonic=lambda: len(steps) - steps.count("score"))
    monkeypatch.setattr("svmd.solver.control.time", clock)
    return steps


def run(**options):
    return train(
        accept(TrainRequest(**BODY, **options), None, Settings()).to_bundle(), Control(), print
    ).summary


@pytest.mark.parametrize("options", [{"folds": 5}, {"probability": True}])
@pytest.mark.parametrize(
    ("limit", "after_the_model"),
    [(1, ""), (2, "prepare"), (3, "prepare fit"), (4, "prepare fit score prepare")],
)
def test_no_fold_is_prepared_fitted_or_scored_after_the_deadline(steps, options, limit, after_the_model):
    run(time_limit=limit, **options)
    assert steps == ["fit", "score", *after_the_model.split()]


@pytest.mark.parametrize("seconds", range(1, 20))
def test_a_search_starts_no_step_after_its_deadline(steps, seconds):
    summary = run(tune=True, metric="auc", C_grid=[1, 2, 3], time_limit=(seconds - 0.5) / TIME_SHARE)
    assert "tuning_cut_short" in [warning.code for warning in summary.warnings]
    timed = [step for step in steps if step != "score"]
    assert timed[seconds:][:2] in (["fit"], ["fit", "prepare"])  # the model, then the winner's folds
    assert "measure" not in timed[seconds:]
