import math

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.metrics.pairwise import pairwise_kernels

from svmd.solver.explain.counterfactual import CounterfactualSearch, project
from svmd.solver.explain.expansion import Expansion
from svmd.solver.explain.neighbourhood import BagOfWords, Neighbourhood, OneHot
from svmd.solver.explain.shapley import sampled_shapley
from svmd.solver.kernels.functions import make_kernel

KERNELS = {
    "linear": {},
    "rbf": {"gamma": 0.7},
    "poly": {"gamma": 0.5, "degree": 3, "coef0": 1.0},
    "sigmoid": {"gamma": 0.3, "coef0": -0.5},
}


@pytest.mark.parametrize("layout", [np.asarray, csr_array])
@pytest.mark.parametrize("name", KERNELS)
def test_an_expansion_agrees_with_numerical_calculus(name, layout):
    random = np.random.default_rng(0)
    vectors, beta, (start, x) = random.normal(size=(9, 4)), random.normal(size=9), random.normal(size=(2, 4))
    expansion = Expansion(make_kernel(name, **KERNELS[name]), np.arange(9), layout(vectors), beta)

    def terms(points):
        return beta * pairwise_kernels(points, vectors, metric=name, **KERNELS[name])

    assert expansion.terms(x) == pytest.approx(terms([x])[0])
    steps = 1e-5 * np.eye(4)
    differences = (terms(x + steps) - terms(x - steps)).sum(axis=1) / 2e-5
    assert expansion.gradient(x) == pytest.approx(differences, abs=1e-6)
    nodes, weights = np.polynomial.legendre.leggauss(40)
    mean = weights / 2 @ [expansion.gradient(start + (t + 1) / 2 * (x - start)) for t in nodes]
    assert expansion.integrated_gradients(start, x) == pytest.approx((x - start) * mean)
    assert not expansion.integrated_gradients(x, x).any()
    assert expansion.integrated_gradients(x + 1e-12, x) == pytest.approx(np.zeros(4), abs=1e-9)


@pytest.mark.parametrize("name", ["rbf", "poly", "sigmoid"])
def test_with_a_gamma_of_zero_no_feature_has_a_share(name):
    expansion = Expansion(make_kernel(name, gamma=0.0), np.arange(2), np.eye(2), np.array([1.0, -1]))
    assert expansion.integrated_gradients(np.zeros(2), np.ones(2)).tolist() == [0, 0]


def test_shapley_shares_split_an_interaction_evenly():
    def f(points):
        return 3 * points[:, 0] + points[:, 1] * points[:, 2]

    shares = sampled_shapley(f, np.zeros((1, 4)), np.array([1.0, 2, 4, 9]), np.arange(4))
    assert shares == pytest.approx([3, 4, 4, 0])


def test_shapley_shares_sum_exactly_with_more_groups_than_players():
    starts, x = np.random.default_rng(0).normal(size=(3, 200)), np.ones(200)

    def f(points):
        return np.sin(points).sum(axis=1) ** 2

    assert sampled_shapley(f, starts, x, np.arange(200)).sum() == pytest.approx(
        f(x[None])[0] - f(starts).mean()
    )


def test_a_row_on_the_boundary_is_projected_to_the_positive_side():
    w = np.array([3.0, 4])
    assert 0 < w @ project(np.zeros(2), w, 0.0) < 1e-8


def box(origin, count, categories=(), texts=()):
    ones = np.ones(count)
    return Neighbourhood(
        np.array(origin, float), -5 * ones, 5 * ones, 0 * ones, ones / 1e3, categories, texts
    )


def search(space, lead, slope=None, others=(), deadline=math.inf):
    found = CounterfactualSearch(
        space, lambda points: (lead(points) < 0, lead(points)[:, None]), deadline, 50
    )
    found.run([slope], np.reshape(others, (-1, len(space.origin))))
    return found


@pytest.mark.parametrize("seed", range(10))
def test_the_search_finds_the_nearest_point_of_an_ellipse(seed):
    origin, axes = np.random.default_rng(seed).uniform(-0.6, 0.6, 2), np.array([3.0, 1.5])
    space, angles = box(origin, 2), np.linspace(0, 2 * np.pi, 20_000)
    found = search(space, lambda points: 1 - ((points / axes) ** 2).sum(axis=1), lambda x: -2 * x / axes**2)
    nearest = space.distances(np.c_[np.cos(angles), np.sin(angles)] * axes).min()
    assert space.distances(found.found[-1]) == pytest.approx(nearest, rel=0.01)


def test_values_alone_find_the_corner_of_a_step_function():
    def lead(points):
        return np.where((points[:, 0] > 1) & (points[:, 1] > 2) & (points[:, 4] > 0.5), -1.0, 1.0)

    space = box([0, 0, 0, 1, 0, 1, 0], 3, [OneHot(slice(3, 5), 2), OneHot(slice(5, 7), 2)])
    found = search(space, lead, others=[[4, 4, 4, 0, 1, 0, 1]])
    assert found.found[-1] == pytest.approx([1, 2, 0, 0, 1, 1, 0], abs=0.03)


def test_words_come_and_go_whole():
    space = box([0.6, 0.8, 0], 0, texts=[BagOfWords(slice(3), np.array([3.0, 4, 1]))])
    assert search(space, lambda points: points[:, 0] - 0.1).found[-1] == pytest.approx([0, 1, 0])


def test_a_search_with_no_time_left_keeps_its_first_flip():
    found = search(box([0, 0], 2), lambda points: 1 - points[:, 0], others=[[3, 3]], deadline=-math.inf)
    assert (found.finished, np.round(found.found, 9).tolist()) == (False, [[3, 3]])
