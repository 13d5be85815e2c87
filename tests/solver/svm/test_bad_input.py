"""Input that would make a solver spin or answer nonsense is refused first, with the reason."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from svmd.solver.errors import InvalidProblemError
from svmd.solver.kernels.functions import Polynomial, resolve_gamma
from tests.solver.examples import LINEAR, RBF, train

X = np.array([[0.0, 1], [1, 0], [4, 5], [5, 4]])
Y = [0, 0, 1, 1]


@pytest.mark.parametrize("storage", [np.asarray, csr_array])
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_a_cell_that_is_not_finite(value, storage):
    spoilt = X.copy()
    spoilt[2, 1] = value
    with pytest.raises(InvalidProblemError, match=r"NaN|finite") as raised:
        train(storage(spoilt), Y, RBF)
    assert raised.value.code == "invalid_data"


@pytest.mark.parametrize(
    ("rows", "y", "reason"),
    [
        pytest.param(X, [0, 0, 0, 0], "class", id="one class"),
        pytest.param(X, [0, 0, 2, 2], r"[Cc]lass 1", id="a class without rows"),
        pytest.param(X, [0, 0, 1], "row", id="too few labels"),
        pytest.param(X[:0], np.zeros(0, dtype=int), "row|class", id="no rows"),
        pytest.param(X[:, :0], Y, "feature", id="no features"),
    ],
)
def test_rows_and_labels_that_make_no_problem(rows, y, reason):
    with pytest.raises(InvalidProblemError, match=reason):
        train(rows, y, RBF)


@pytest.mark.parametrize(
    ("weights", "reason"),
    [
        pytest.param([1, 1, 0, 0], r"[Cc]lass 1", id="a weightless class"),
        pytest.param([0, 0, 0, 0], r"[Cc]lass 0", id="all zero"),
        pytest.param([1, -1, 1, 1], "eight", id="negative"),
        pytest.param([1, np.nan, 1, 1], "eight", id="NaN"),
        pytest.param([1, np.inf, 1, 1], "eight", id="infinite"),
        pytest.param([1, 1, 1], "eight", id="too few"),
    ],
)
def test_unusable_weights(weights, reason):
    with pytest.raises(InvalidProblemError, match=reason):
        train(X, Y, LINEAR, weights)


@pytest.mark.parametrize(
    ("option", "value"),
    [("C", 0), ("C", -1), ("C", np.nan), ("C", np.inf), ("tol", 0), ("tol", np.nan), ("loss", "huber")],
)
def test_an_option_out_of_range_is_named(option, value):
    with pytest.raises(InvalidProblemError, match=rf"\b{option}\b"):
        train(X, Y, RBF, **{option: value})


@pytest.mark.parametrize(
    ("parameter", "value"), [("gamma", -1), ("gamma", np.nan), ("degree", -1), ("coef0", np.inf)]
)
def test_a_kernel_parameter_out_of_range_is_named(parameter, value):
    with pytest.raises(InvalidProblemError, match=parameter):
        train(X, Y, Polynomial(**{parameter: value}))


def test_constant_rows_have_a_usable_gamma():
    assert resolve_gamma("scale", np.full((4, 2), 7.0)) == 1
