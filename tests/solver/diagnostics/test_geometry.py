"""Each training row's position relative to a machine's margin."""

import numpy as np
import pytest

from svmd.solver.diagnostics.geometry import ROLES, machine_geometry, machine_rows
from tests.solver.examples import DEFINITE_KERNELS, LINEAR, clouds, kernel_name, train
from tests.solver.oracle import audit


def test_every_role_on_a_line():
    # The rows at ±2 fix f(x) = x/2; the two light ones cannot move it.
    X, y = [[-2], [2], [6], [1], [-1]], [0, 1, 1, 1, 1]
    fit = train(X, y, LINEAR, weights=[1, 1, 1, 0.01, 0.01])
    rows, geometry = machine_rows(fit, 0), machine_geometry(fit, 0)

    assert rows.rows[[0, 1, 4]].tolist() == [4, 3, 2]
    roles = [ROLES[role] for role in rows.role]
    assert roles == ["misclassified", "inside_margin", "on_margin", "on_margin", "outside_margin"]
    assert rows.functional_margin == pytest.approx([-0.5, 0.5, 1, 1, 3], abs=1e-3)
    assert rows.distance == pytest.approx([-1, 1, 2, 2, 6], abs=1e-3)
    assert rows.slack == pytest.approx([1.5, 0.5, 0, 0, 0], abs=1e-3)
    assert (geometry.n_rows, geometry.n_support, geometry.n_free, geometry.n_bounded) == (5, 4, 2, 2)
    assert geometry.n_misclassified == 1
    assert (geometry.slack_sum, geometry.margin, geometry.margin_width) == pytest.approx((2, 2, 4), abs=1e-3)


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
@pytest.mark.parametrize("kernel", DEFINITE_KERNELS, ids=kernel_name)
@pytest.mark.parametrize("machine", range(3))
def test_rows_and_counts_match_the_oracle(kernel, loss, machine):
    X, y = clouds(300, n_classes=3)
    fit = train(X, y, kernel, loss=loss)
    truth = audit(fit, X, y, machine=machine)
    rows, geometry = machine_rows(fit, machine), machine_geometry(fit, machine)
    as_sent = np.argsort(rows.rows)

    assert (np.diff(rows.functional_margin) >= 0).all()
    np.testing.assert_array_equal(rows.rows[as_sent], np.flatnonzero(y != 2 - machine))
    assert rows.alpha[as_sent] == pytest.approx(truth.alpha)
    assert rows.functional_margin[as_sent] == pytest.approx(truth.margins, abs=1e-6)
    assert rows.distance[as_sent] == pytest.approx(truth.margins / truth.weight_norm, abs=1e-6)

    roles = np.array(ROLES)[rows.role[as_sent]]
    assert set(roles[truth.margins < 0]) <= {"misclassified"}
    assert set(roles[(truth.margins > 0) & (truth.margins < 0.99)]) == {"inside_margin"}
    assert set(roles[truth.margins > 1.01]) == {"outside_margin"}

    assert geometry.n_support == geometry.n_free + geometry.n_bounded == np.count_nonzero(truth.alpha)
    assert geometry.n_bounded == np.sum(truth.alpha == truth.upper)
    assert geometry.n_misclassified == np.sum(truth.margins < 0)
    assert geometry.slack_sum == pytest.approx(np.maximum(0, 1 - truth.margins).sum(), abs=1e-4)
