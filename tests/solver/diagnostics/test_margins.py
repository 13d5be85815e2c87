"""The losses and the distribution of any margins."""

import numpy as np
import pytest

from svmd.solver.diagnostics.margins import (
    LEVELS,
    MAX_BINS,
    margin_distribution,
    margin_loss,
    margin_losses,
    mean_losses,
)
from svmd.solver.one_vs_one import class_pair, class_pairs


def test_each_loss_by_hand():
    t = np.array([-1, 0, 0.25, 1, 3])
    expected = {
        "zero_one": 2 / 5,
        "hinge": 3.75 / 5,
        "squared_hinge": 5.5625 / 5,
        "margin": 2.5 / 5,
        "log": np.log(1 + np.exp(-t)).mean(),
        "exponential": np.exp(-t).mean(),
    }
    assert mean_losses(t, rho=0.5) == pytest.approx(expected)


def test_a_loss_beyond_float64_is_none():
    losses = mean_losses(np.array([-1000.0, 1000.0]), rho=5e-324)
    assert (losses["exponential"], losses["log"], losses["margin"]) == (None, 500, 0.5)


def test_the_margin_loss_at_many_rhos():
    t, rhos = np.sort(np.random.default_rng(0).normal(size=200).round(1)), np.arange(1, 50) / 10
    expected = [np.clip(1 - t / rho, 0, 1).mean() for rho in rhos]
    assert margin_losses(t, rhos) == pytest.approx(expected)
    assert [margin_loss(t, rho) for rho in rhos] == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(40))
def test_the_distribution_holds_every_row(seed):
    rng = np.random.default_rng(seed)
    t = rng.standard_cauchy(rng.choice([2, 9, 1000])) * 10.0 ** rng.choice([-20, -1, 0, 0, 2, 100])
    t = np.sort(t.round() if seed % 2 else t)
    found = margin_distribution(t)
    edges, counts = np.array(found["histogram"]["edges"]), np.array(found["histogram"]["counts"])
    assert [quantile["value"] for quantile in found["quantiles"]] == pytest.approx(np.quantile(t, LEVELS))
    assert (np.diff(edges) > 0).all()
    assert counts.sum() == len(t)
    assert len(counts) <= MAX_BINS + 2
    assert counts[edges[1:] <= 0].sum() == np.sum(t <= 0)


def test_one_far_row_does_not_flatten_the_histogram():
    edges = margin_distribution(np.append(np.linspace(-1, 2, 999), 1e6))["histogram"]["edges"]
    assert {-1, 0, 1} < set(edges)
    assert edges[-2] < 5 < edges[-1]


@pytest.mark.parametrize("n_classes", [2, 3, 9])
def test_a_machines_pair_is_found_without_the_list(n_classes):
    pairs = class_pairs(n_classes)
    assert [class_pair(n_classes, machine) for machine in range(len(pairs))] == pairs
