"""Which machines are solved together."""

from collections.abc import Iterator
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from svmd.solver.kernels.backend import Gram
from svmd.solver.kernels.stored import StoredGram
from svmd.solver.kernels.tiles import DENSE_PANEL_FEATURES
from svmd.solver.matrices import Indices, even_slices
from svmd.solver.one_vs_one import class_pairs
from svmd.solver.svm.methods import SMALL_ROWS, FitContext

Pair = tuple[int, int]

LARGE_MACHINE_ROWS = 6000  # from here one machine keeps the threads busy by itself
BATCH_MACHINES = 350
BATCH_ROWS = 600_000  # of all its machines, padding included
GROUP_ROWS = 1500  # two groups of classes share a stored kernel matrix of up to 72 MB
TINY_CLASS_ROWS = 100


class Batch(NamedTuple):
    gram: Gram
    pairs: list[Pair]


def batches(context: FitContext, class_rows: list[Indices]) -> Iterator[Batch]:
    gram, sizes = context.backend, [len(rows) for rows in class_rows]
    costly = len(context.points.centre) > DENSE_PANEL_FEATURES or np.mean(sizes) <= TINY_CLASS_ROWS
    own_method = context.prefers_interior_point or context.prefers_newton_cg
    shares = len(sizes) > 3 or sum(sizes) <= SMALL_ROWS  # a small fit's certificate shares it too
    if own_method or not (costly and shares and max(sizes) <= GROUP_ROWS):
        yield from _split(gram, class_pairs(len(sizes)), sizes)
        return
    groups = _group_classes(sizes)
    waiting = set(range(len(groups)))  # groups whose own pairs are still to be solved
    for chosen in combinations(range(len(groups)), min(len(groups), 2)):
        pairs = list(product(groups[chosen[0]], groups[chosen[1]])) if len(chosen) == 2 else []
        pairs += [pair for group in chosen if group in waiting for pair in combinations(groups[group], 2)]
        waiting -= set(chosen)
        rows = np.concatenate([class_rows[label] for group in chosen for label in groups[group]])
        if context.deadline.passed:
            yield from _split(gram, pairs, sizes)
        else:
            yield from _split(StoredGram(gram.block(rows, np.float64), rows, gram), pairs, sizes)


def _group_classes(sizes: list[int]) -> list[list[int]]:
    groups: list[list[int]] = [[]]
    for label, size in enumerate(sizes):
        if size + sum(sizes[member] for member in groups[-1]) > GROUP_ROWS:
            groups.append([])
        groups[-1].append(label)
    return groups


def _split(gram: Gram, pairs: list[Pair], sizes: list[int]) -> Iterator[Batch]:
    """Machines of like size go together, since a batch pads each to the largest."""
    by_size = sorted((sizes[a] + sizes[b], (a, b)) for a, b in pairs)
    small = [pair for rows, pair in by_size if rows <= LARGE_MACHINE_ROWS]
    if small:
        longest = min(BATCH_MACHINES, BATCH_ROWS // by_size[len(small) - 1][0])
        yield from (Batch(gram, small[part]) for part in even_slices(len(small), longest))
    yield from (Batch(gram, [pair]) for _, pair in by_size[len(small) :])
