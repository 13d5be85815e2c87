"""Between a model file's order of classes and the sorted one."""

import numpy as np

from svmd.solver.matrices import Floats, Indices
from svmd.solver.one_vs_one import contests


def coefficient_places(order: Indices, counts: Indices) -> tuple[Indices, Floats]:
    """For each coefficient of each vector in a file: its column among the alphas, and its sign.

    `order` lists the classes as the file does, and `counts` says how many vectors each has.
    """
    rivals = np.array([np.delete(order, own) for own in range(len(order))])
    columns, signs = rivals - (rivals > order[:, None]), -contests(len(order))[1]
    return columns.repeat(counts, axis=0), signs.repeat(counts, axis=0)
