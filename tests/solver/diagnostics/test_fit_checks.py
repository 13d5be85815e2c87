from collections import Counter, defaultdict

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.metrics.pairwise import rbf_kernel

from svmd.solver.diagnostics.fit_checks import find_conflicts, kernel_sums_to_others
from svmd.solver.kernels.functions import Rbf
from svmd.solver.options import SvmOptions
from svmd.solver.svm.classification import fit_svm
from svmd.solver.svm.duplicates import first_copies


@pytest.mark.parametrize("layout", [np.array, csr_array])
@pytest.mark.parametrize("seed", range(5))
def test_conflicts_match_a_count_by_dictionary(seed, layout):
    random = np.random.default_rng(seed)
    X, y = random.integers(-2, 3, (200, 3)).astype(float), random.integers(3, size=200)
    labels = defaultdict(Counter)
    for row, label in zip(X, y, strict=True):
        labels[tuple(row)][label] += 1
    conflicts = find_conflicts(first_copies(layout(X)), y)
    assert sorted(conflicts.rows) == [at for at, row in enumerate(X) if len(labels[tuple(row)]) > 1]
    assert conflicts.n_sets == sum(len(counts) > 1 for counts in labels.values())
    assert conflicts.forced_errors == sum(counts.total() - max(counts.values()) for counts in labels.values())


def test_rows_that_differ_only_beside_a_huge_feature_are_not_copies():
    assert first_copies(np.array([[1e30, 1], [1e30, 2], [1e30, 1], [1e30, 2]])).tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize(("layout", "offset"), [(np.array, 1e7), (csr_array, 0)])
def test_similarities_match_the_kernel_matrix(layout, offset):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(80, 3)), random.integers(2, size=80)
    fit = fit_svm(layout(X + offset), y, SvmOptions(Rbf(2.0)))
    expected = rbf_kernel(X[fit.model.support_rows], gamma=2).sum(axis=1) - 1
    assert sorted(kernel_sums_to_others(fit, np.arange(80))) == pytest.approx(sorted(expected), abs=1e-6)
