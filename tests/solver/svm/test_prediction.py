"""What a model stores, and what it predicts."""

from dataclasses import replace

import numpy as np
import pytest

from svmd.solver.one_vs_one import class_pairs
from svmd.solver.svm.predict import Predictor
from tests.solver.examples import DEFINITE_KERNELS, LINEAR, RBF, SIGMOID, clouds, kernel_name, predict, train
from tests.solver.oracle import decision_values, pairs, signed_alphas

every_kernel = pytest.mark.parametrize("kernel", [*DEFINITE_KERNELS, SIGMOID], ids=kernel_name)


def voting_on(pair_values, n_classes):
    """The votes of a model whose machines give these decision values."""
    model = train(*clouds(30, n_classes), RBF).model
    far_away = np.full((1, 5), 1e3)  # every kernel value vanishes, which leaves the intercepts
    return Predictor(replace(model, intercepts=np.array(pair_values, dtype=float))).predict(far_away)


def test_machines_come_in_the_documented_order():
    assert np.asarray(class_pairs(4)).tolist() == [[0, 1], [0, 2], [0, 3], [1, 2], [1, 3], [2, 3]]


@pytest.mark.parametrize(
    ("pair_values", "n_classes", "winner"),
    [
        pytest.param([0.1], 2, 1, id="positive is the later class"),
        pytest.param([-0.1], 2, 0, id="negative is the earlier class"),
        pytest.param([-1, 5, -1], 3, 0, id="a cycle"),
        pytest.param([5, -1, 5], 3, 0, id="the other cycle"),
        pytest.param([1, 1, 1, 1, -1, 9], 4, 1, id="a cycle without the first class"),
        pytest.param([-9, 0.1, 0.1], 3, 2, id="votes count and sizes do not"),
    ],
)
def test_most_votes_win_and_a_tie_goes_to_the_earliest(pair_values, n_classes, winner):
    assert voting_on(pair_values, n_classes).winners.tolist() == [winner]


@every_kernel
@pytest.mark.parametrize("n_classes", [2, 4])
def test_decision_values_are_the_plain_kernel_expansion(kernel, n_classes):
    X, y = clouds(600, n_classes)
    X += 1  # off centre, so that a centre leaking into the model would show
    fit = train(X[:400], y[:400], kernel)
    expected = np.column_stack([decision_values(fit.model, X, m) for m in range(len(pairs(n_classes)))])
    np.testing.assert_allclose(predict(fit, X).pair_values, expected.astype(float), rtol=0, atol=1e-9)


@every_kernel
def test_stored_margins_are_those_that_prediction_gives(kernel):
    X, y = clouds(900, n_classes=3)
    fit = train(X, y, kernel)
    votes = predict(fit, X)
    for machine, (earlier, later) in enumerate(pairs(3)):
        values = votes.pair_values[:, machine]
        np.testing.assert_allclose(fit.margins[y == earlier, later - 1], -values[y == earlier], atol=1e-8)
        np.testing.assert_allclose(fit.margins[y == later, earlier], values[y == later], atol=1e-8)
    np.testing.assert_array_equal(fit.winners, votes.winners)


@pytest.mark.parametrize(("kernel", "n_classes"), [(RBF, 2), (RBF, 3), (LINEAR, 3)])
def test_5000_rows_together_equal_one_at_a_time(kernel, n_classes):
    X, y = clouds(5600, n_classes)
    X[-1, 0] = 1e9  # one wild row must not cost its neighbours their precision
    predictor, rows = Predictor(train(X[:600], y[:600], kernel).model), X[600:]
    together = predictor.predict(rows, keep_pairs=True)
    alone = [predictor.predict(row[None], keep_pairs=True) for row in rows]
    for field in ("winners", "inside_margin", "distances", "pair_values"):
        singly = np.concatenate([getattr(votes, field) for votes in alone])
        np.testing.assert_allclose(getattr(together, field), singly, rtol=1e-10, atol=1e-10, err_msg=field)


def test_distance_and_margin_zone_are_against_the_closest_rival():
    # Boundaries lie at 2 and 9, with margins of 2 and 5.
    fit = train([[0], [4], [14]], [0, 1, 2], LINEAR, hard_margin=True)
    votes = predict(fit, [[-3], [1.5], [3], [8], [20]])
    assert votes.winners.tolist() == [0, 0, 1, 1, 2]
    assert votes.distances == pytest.approx([5, 0.5, 1, 1, 11])
    assert votes.inside_margin.tolist() == [False, True, True, True, False]


@pytest.mark.parametrize(("n_classes", "kept"), [(2, True), (3, False)])
def test_pair_values_come_unasked_only_for_two_classes(n_classes, kept):
    X, y = clouds(60, n_classes)
    assert (Predictor(train(X, y, RBF).model).predict(X).pair_values is not None) == kept


def test_linear_weights_are_the_weighted_sum_of_support_vectors():
    model = train(*clouds(300, n_classes=3), LINEAR).model
    for machine in range(3):
        indices, values = model.weights(machine)
        expected = (signed_alphas(model, machine) @ model.support_vectors).astype(float)
        assert np.bincount(indices, values, minlength=5) == pytest.approx(expected, abs=1e-6)
        assert model.weight_norms[machine] == pytest.approx(np.linalg.norm(expected), abs=1e-6)


def test_a_hundred_classes_store_each_support_vector_once():
    X, y = clouds(600, n_classes=100, n_features=8, distance=12)
    fit = train(X, y, RBF)
    model = fit.model
    assert fit.converged
    assert (np.diff(model.support_rows) > 0).all()
    np.testing.assert_array_equal(model.support_vectors, X[model.support_rows])
    np.testing.assert_array_equal(model.support_classes, y[model.support_rows])
    assert model.alphas.shape == (len(model.support_rows), 99)
    assert (model.alphas.max(axis=1) > 0).all()
    assert model.intercepts.shape == (4950,)
    assert np.mean(predict(fit, X).winners == y) > 0.99
