import numpy as np
import pytest
from scipy.sparse import csr_array

from svmd.app.diagnostics.evaluation.overlap import TrainingSample, hash_rows, hash_values


def scores(X):
    return np.sin(X @ [[1], [2.1], [0.37]])


def sample_of(X, random):
    rows = np.sort(random.choice(len(X), min(len(X), 1000), replace=False))
    return TrainingSample(len(X), rows, hash_rows(X[rows]), hash_values(scores(X)))


def test_a_hash_follows_the_values_and_their_places_but_not_the_layout_or_the_last_digits():
    X = np.array([[0, 0, 0], [1, 0, 0.1], [0.1, 0, 1], [-1, 0, 0.1], [1, 0.1, 0], [1, 0, 0.100001]])
    hashes = hash_rows(X).tolist()
    assert len(set(hashes)) == len(X)
    assert hash_rows(csr_array(X)).tolist() == hash_rows(X * (1 - 1e-15)).tolist() == hashes


@pytest.mark.parametrize("levels", [2, 4, 10, 40, 10**6])
@pytest.mark.parametrize("sizes", [(30, 10), (200, 5000), (5000, 50), (5000, 5000)])
def test_independent_rows_are_not_taken_for_training_rows_however_often_they_repeat(levels, sizes):
    random = np.random.default_rng(0)
    for _ in range(10):
        trained, fresh = (random.integers(levels, size=(size, 3)) for size in sizes)
        sample, hashes = sample_of(trained, random), hash_rows(fresh)
        assert not sample.overlaps(hashes)
        assert not sample.shares_values(hash_values(scores(fresh)))
        assert not sample.is_training_data(hashes)
        assert sample.is_training_data(hash_rows(trained))


@pytest.mark.parametrize("size", [40, 800, 20_000])
def test_a_shuffled_copy_a_part_and_a_larger_set_overlap(size):
    random = np.random.default_rng(0)
    X = random.normal(size=(5 * size, 3))
    sample = sample_of(X[:size], random)
    for rows in (random.permutation(X[:size]), X[: size // 10], X[size // 2 : 2 * size], X):
        assert sample.overlaps(hash_rows(rows))
