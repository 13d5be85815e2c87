"""Kernel products for many machines at once.

In one-against-one, the rows on one side of a machine are also a side of many others. One wide product for
each such side is several times quicker than a narrow one for each machine.
"""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

import numpy as np

from svmd.solver.kernels.backend import Gram, Product
from svmd.solver.matrices import Floats, Indices, Precision, cached_slices
from svmd.solver.threads import Threads

TINY_ROWS = 160  # machines this small are quicker one by one, in a few calls for them all
THREADED_ENTRIES = 1 << 19


class Side(NamedTuple):
    rows: Indices
    machines: Indices
    places: Indices  # (machines, rows): where each machine has these rows
    products: dict[Precision, Product]


class BatchedProducts:
    def __init__(self, gram: Gram, rows: Indices, y: Floats, sizes: Indices, threads: Threads) -> None:
        """`rows` and `y` have shape (machines, rows), and are padded beyond `sizes`."""
        self._gram, self._rows, self._y, self._sizes, self._threads = gram, rows, y, sizes, threads

    def __call__(self, machines: Indices, columns: Indices, weights: Floats, precision: Precision) -> Floats:
        """K[rows[m], columns[i]] @ weights[i] for the i-th machine m of `machines`."""
        result = np.zeros((len(machines), len(self._rows[0])))
        worthwhile = np.count_nonzero(weights) * len(self._rows[0]) > THREADED_ENTRIES
        slots = np.full(len(self._rows), -1)
        slots[machines] = np.arange(len(machines))

        def fill_machines(part: slice) -> None:
            K = self._gram.batch(columns[part], self._rows[machines[part]], precision)
            result[part] = (weights[part, None].astype(precision) @ K)[:, 0]

        def fill_side(side: Side) -> None:
            wanted = slots[side.machines] >= 0
            own = slots[side.machines[wanted]]
            outputs, entries = np.nonzero(weights[own])
            if not len(outputs):
                return
            distinct, places = np.unique(columns[own[outputs], entries], return_inverse=True)
            matrix = np.zeros((len(distinct), len(own)))
            matrix[places, outputs] = weights[own[outputs], entries]
            if precision not in side.products:
                side.products[precision] = self._gram.product(side.rows, precision)
            result[own[:, None], side.places[wanted]] = side.products[precision](distinct, matrix).T

        if len(self._rows[0]) <= TINY_ROWS:
            parts = cached_slices(len(machines), len(columns[0]) * len(self._rows[0]))
            self._threads.each(fill_machines, parts, worthwhile=bool(worthwhile))
        else:
            self._threads.each(fill_side, self._sides, worthwhile=bool(worthwhile))
        return result

    @cached_property
    def _sides(self) -> list[Side]:
        members = defaultdict(list)
        for machine, size in enumerate(self._sizes.tolist()):
            for sign in (-1, 1):
                places = np.flatnonzero(self._y[machine, :size] == sign)
                members[self._rows[machine, places].tobytes()].append((machine, places))
        sides = []
        for sharing in members.values():
            machines, places = map(np.array, zip(*sharing, strict=True))
            sides.append(Side(self._rows[machines[0], places[0]], machines, places, {}))
        return sorted(sides, key=lambda side: -side.places.size)
