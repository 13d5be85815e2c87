"""Cross-validation of fake model families, with a fake clock that only their fits advance."""

from types import SimpleNamespace

import numpy as np
import pytest

from svmd.app.learning.validation.folds import Fold
from svmd.app.training.comparison import cross_validation
from svmd.app.training.comparison.cross_validation import CrossValidation
from svmd.app.training.comparison.family import FitContext
from svmd.app.training.comparison.ranking import rank_families
from svmd.app.training.comparison.search import FoldSearch
from svmd.app.training.comparison.verdict import verdict
from svmd.solver import control
from svmd.solver.control import Control

ROWS, FOLDS = 900, 3
FITS_A_FOLD = 3  # two candidates on one split, and the refit
Y = np.arange(ROWS) % 2


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(control, "time", SimpleNamespace(monotonic=lambda: clock.now))

    class OneAtATime:
        """Stands in for `Subprocesses`. A task that takes too long costs its limit and has no result."""

        def __init__(self, work, count):
            self.work = work

        def run(self, tasks):
            for task, seconds in tasks:
                end, result = clock.now + seconds, self.work(task)
                if clock.now > end:
                    clock.now, result = end, None
                yield task, result

        def close(self):
            pass

    monkeypatch.setattr(cross_validation, "Subprocesses", OneAtATime)
    return clock


class Guesser:
    """A row's feature is its number. The second candidate errs on every `period`th row, the first on all."""

    def __init__(self, clock, seconds_a_fold=0, period=ROWS, fits_before_failing=np.inf):
        self.clock, self.cost, self.period = clock, seconds_a_fold / FITS_A_FOLD, period
        self.fits_before_failing, self.seen = fits_before_failing, []

    def candidates(self, X):
        return [{"period": 1}, {"period": self.period}]

    def fit(self, rows, settings, context):
        if len(self.seen) >= self.fits_before_failing:
            raise MemoryError("no room")
        self.clock.now += self.cost
        self.seen.append([rows.X[:, 0].tolist()])

        def classify(X):
            self.seen[-1].append(X[:, 0].tolist())
            winners = Y[X[:, 0]] ^ (X[:, 0] % settings["period"] == 0)
            return winners, np.eye(2)[winners]

        return classify

    def calibrate(self, held_y, held_values):
        return lambda values: values


def cross_validate(families, time_limit=None, on_progress=None):
    numbers, folds = np.arange(ROWS), []
    for held in np.split(numbers, FOLDS):
        rows = np.setdiff1d(numbers, held)
        fold = Fold(rows, rows[:, None], Y[rows], np.arange(2), held, held[:, None])
        folds.append(FoldSearch(fold, Y, np.ones(ROWS), 2, seed=0))
    validation = CrossValidation(families, "accuracy", 0, FOLDS, Control(time_limit, on_progress, lambda: 1))
    validation.run(folds.__getitem__)
    return validation


def outcome(validation):
    return {run.name: (run.status, len(run.results)) for run in validation.runs.values()}


def test_families_meet_the_same_rows_and_search_without_the_held_out_ones(clock):
    first, second, progress = Guesser(clock), Guesser(clock), []
    validation = cross_validate({"first": first, "second": second}, on_progress=progress.append)
    assert first.seen == second.seen
    for start in range(0, FOLDS * FITS_A_FOLD, FITS_A_FOLD):
        *search, (training, held) = first.seen[start : start + FITS_A_FOLD]
        assert not set(training) & set(held)
        assert all(set(fitted + validating) <= set(training) for fitted, validating in search)
    assert [result.settings for result in validation.runs["first"].results.values()] == [
        {"period": ROWS}
    ] * FOLDS
    assert progress == pytest.approx(np.arange(1, 7) / 6)


def test_a_time_limit_leaves_every_family_with_the_same_folds(clock):
    validation = cross_validate({"quick": Guesser(clock, 1), "slow": Guesser(clock, 10)}, time_limit=30)
    assert outcome(validation) == {"quick": ("scored", 2), "slow": ("scored", 2)}


def test_an_endless_family_starves_no_other(clock):
    validation = cross_validate(
        {"endless": Guesser(clock, 1e9), "a": Guesser(clock, 9), "b": Guesser(clock, 9)}, 30
    )
    assert outcome(validation) == {"endless": ("timed_out", 0), "a": ("scored", 1), "b": ("scored", 1)}
    assert clock.now <= 30


def test_a_family_that_overran_gets_the_time_that_the_others_left(clock):
    validation = cross_validate(
        {"slow": Guesser(clock, 15), "a": Guesser(clock, 1), "b": Guesser(clock, 1)}, 30
    )
    assert set(outcome(validation).values()) == {("scored", 1)}


def test_a_family_that_fails_in_a_later_fold_is_left_out_of_the_ranking(clock):
    validation = cross_validate(
        {"svm": Guesser(clock, fits_before_failing=4), "a": Guesser(clock), "b": Guesser(clock)}
    )
    (a, b, svm), _ = results = rank_families(validation, "accuracy", 0)
    assert (svm.status, svm.reason, svm.scores) == ("failed", "MemoryError: no room", None)
    assert (validation.folds, a.rank, b.rank, a.rank_probabilities) == (FOLDS, 1, 1, [0.5, 0.5])
    assert "The SVM has no scores: it failed." in verdict(results[0], "accuracy", 0.5)


def test_the_worse_half_of_the_settings_is_dropped_after_each_split(clock):
    family, rows, held = Guesser(clock), np.arange(1, 271), np.arange(271, 300)
    family.candidates = lambda _: [{"period": period} for period in (1, 2, ROWS, 3, ROWS)]
    search = FoldSearch(
        Fold(rows, rows[:, None], Y[rows], np.arange(2), held, held[:, None]), Y, np.ones(ROWS), 2, 0
    )
    assert search.run(family, "accuracy", FitContext(lambda: 1, 0)).candidate == 2  # the first of two best
    assert len(family.seen) == 5 + 3 + 2 + 1
