"""A feasible β for a ν form, in which β = 0 is not."""

import numpy as np

from svmd.solver.matrices import Floats
from svmd.solver.qp.descent import Descent
from svmd.solver.qp.problem import side_slices


def fill_sides(descent: Descent) -> Floats:
    """Fills the boxes of random rows until each side has its Σα. In a regression the two sides cancel."""
    dual, rows = descent.dual, descent.rows
    assert dual.shares is not None
    keys, alpha = np.random.default_rng(0).random(rows.max() + 1)[rows], np.zeros(len(rows))
    for side in side_slices(dual.y):
        order = side.start + np.argsort(keys[side])
        boxes, wanted = dual.costs[order], dual.shares[1] * dual.costs.sum()
        alpha[order] = np.clip(wanted - (np.cumsum(boxes) - boxes), 0, boxes)
    return dual.y * alpha
