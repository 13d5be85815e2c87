"""The tests of significance, against SciPy's and against chance."""

import numpy as np
import pytest
from scipy.stats import fisher_exact, ks_2samp

from svmd.app.diagnostics.drift.signals import category_signals, judge, share_signal, smirnov_p_values


@pytest.mark.parametrize(
    ("before", "n_before", "after", "n_after"), [(0, 500, 3, 40), (30, 100, 500, 1000), (5, 26, 9, 10)]
)
def test_a_share_has_about_fishers_p_value(before, n_before, after, n_after):
    exact = fisher_exact([[before, n_before - before], [after, n_after - after]]).pvalue
    assert exact / 3 < share_signal(before, n_before, after, n_after, str).p_value < exact * 5


@pytest.mark.parametrize("sizes", [(10, 1000), (100, 100), (2000, 300)])
def test_a_distance_is_never_called_surer_than_it_is(sizes):
    random = np.random.default_rng(0)
    found = ks_2samp(random.normal(size=sizes[0]), random.normal(0.4, size=sizes[1]), method="exact")
    assert smirnov_p_values(found.statistic, *sizes) >= 0.9 * found.pvalue


@pytest.mark.parametrize("sizes", [(100, 10_000), (10_000, 5), (500, 500)])
@pytest.mark.parametrize("n_categories", [2, 20, 300])
def test_categories_seldom_drift_by_chance(sizes, n_categories):
    random = np.random.default_rng(0)
    shares = random.dirichlet(np.ones(n_categories))
    samples = ([random.multinomial(size, shares) for size in sizes] for _ in range(200))
    assert sum(judge(category_signals(*pair, str, watch_rare=True), 2).drifted for pair in samples) <= 3
