from dataclasses import replace

import numpy as np
import pytest
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold, TimeSeriesSplit

from svmd.app.data.features.examples import Examples, examples_from_matrix
from svmd.app.data.features.fold_keys import FoldKeys
from svmd.app.db.bundles import Bundle
from svmd.app.learning.tuning.trial import Measure
from svmd.app.learning.validation.folds import most_folds, split_rows
from svmd.app.training.comparison.sampling import keyed_search_splits


def examples_of(y, scheme=None, values=None, gap=0, weights=None):
    weights = np.ones(len(y)) if weights is None else weights
    classes = [] if y.dtype.kind == "f" else list(range(y.max() + 1))
    examples = examples_from_matrix(np.zeros((len(y), 1)), None, classes, y, weights)
    return replace(examples, fold_keys=scheme and FoldKeys.of(scheme, values, weights > 0, "key", gap))


def listed(splits):
    return [(sorted(rows), sorted(held)) for rows, held in splits]


def test_the_folds_are_scikit_learns():
    random = np.random.default_rng(0)
    y, numbers, groups = random.integers(3, size=203), random.normal(size=203), random.integers(23, size=203)
    seeded = {"n_splits": 4, "shuffle": True, "random_state": 7}
    for examples, expected in [
        (examples_of(y), StratifiedKFold(**seeded).split(y, y)),
        (examples_of(numbers), KFold(**seeded).split(y)),
        (examples_of(y, "grouped", groups), StratifiedGroupKFold(**seeded).split(y, y, groups)),
        (examples_of(numbers, "grouped", groups), GroupKFold(4).split(y, groups=groups)),
    ]:
        assert listed(split_rows(examples, 4, 7)) == listed(expected)
    order = numbers.argsort()
    expected = [(order[rows], order[held]) for rows, held in TimeSeriesSplit(4, gap=9).split(order)]
    assert listed(split_rows(examples_of(y, "time", numbers, gap=9), 4, 7)) == listed(expected)


@pytest.mark.parametrize("scheme", ["grouped", "time", "given"])
def test_no_fold_parts_a_key_or_learns_from_the_future_in_any_subset(scheme):
    for seed in range(150):
        random = np.random.default_rng(seed)
        size, gap = random.integers(4, 80), random.integers(4) * (scheme == "time")
        values = random.geometric(random.uniform(0.02, 0.6), size)
        y, weights = random.integers(3, size=size), (random.random(size) > 0.1).astype(float)
        whole = examples_of(y if seed % 2 else y / 1, scheme, values, gap, weights)
        subset = np.flatnonzero((random.random(size) > 0.3 * (seed % 3)) & (weights > 0))
        if not len(subset):
            continue
        examples, folds = whole.take(subset), random.integers(2, 12)
        splits = split_rows(examples, folds, seed)
        if most_folds(examples) > 1 and scheme != "given":
            assert splits.n_planned == min(folds, most_folds(examples))
        times_held = np.zeros(size, int)
        for rows, held in ((subset[rows], subset[held]) for rows, held in splits):
            assert len(held)
            assert len(set(y[rows])) >= 1 + seed % 2
            assert not set(values[np.setdiff1d(subset, held)]) & set(values[held])
            assert not set(values[rows]) & set(values[held])
            times_held[held] += 1
            if scheme == "time":
                assert values[rows].max() < values[held].min()
                between = (values[rows].max() < values) & (values < values[held].min()) & (weights > 0)
                assert between.sum() >= gap
        assert times_held.max() <= 1


def test_more_folds_than_a_class_has_rows_are_even_and_spread_each_class():
    y = np.repeat([0, 1, 2], [9, 8, 2])
    for folds in (10, 19):
        held = [held for _, held in split_rows(examples_of(y), folds, 0)]
        assert sorted(np.concatenate(held)) == list(range(19))
        assert len(held) == folds
        assert np.ptp(list(map(len, held))) <= 1
        assert all(len(set(y[rows])) == len(rows) for rows in held)


def test_a_job_keeps_the_keys():
    examples = examples_of(np.arange(6) % 2, "time", np.array([5, 1, 1, 9, 3, 7]), gap=2)
    keys = Examples.from_bundle(Bundle.from_bytes(examples.to_bundle().to_bytes())).fold_keys
    assert (keys.scheme, keys.keys.tolist(), keys.column, keys.gap) == ("time", [3, 0, 0, 5, 2, 4], "key", 2)


def test_one_unlucky_group_is_no_reason_to_prune():
    groups = np.repeat(np.arange(5), 100)
    leader, trailing = Measure(1.0, np.zeros(500)), Measure(0.8, (groups == 0) / 500)
    assert trailing.deficit(leader) == pytest.approx(10)
    assert trailing.deficit(leader, groups) == pytest.approx(1)


@pytest.mark.parametrize("scheme", ["grouped", "time"])
def test_a_comparisons_search_keeps_to_the_keys(scheme):
    random = np.random.default_rng(0)
    y, values = random.integers(2, size=4000), random.integers(50, size=4000)
    (rows, held), *_ = keyed_search_splits(examples_of(y, scheme, values), 0)
    assert len(rows) + len(held) == pytest.approx(3000, abs=1)
    assert not set(values[rows]) & set(values[held])
    assert scheme == "grouped" or values[rows].max() < values[held].min()
