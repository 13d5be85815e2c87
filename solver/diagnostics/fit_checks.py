"""Signs of a poor fit or of poor data, measured without fitting again."""

from dataclasses import dataclass

import numpy as np

from svmd.solver.matrices import Floats, Indices, Mask, cached_slices, dense, squared_norms
from svmd.solver.model import ExpansionFit, SvmFit, SvmModel
from svmd.solver.one_vs_one import machines_by_class

SAMPLED_VECTORS = 200


@dataclass(frozen=True)
class Conflicts:
    """Sets of identical rows that hold more than one class."""

    n_sets: int
    rows: Indices  # set by set, in the order of their first rows
    forced_errors: int  # no classifier makes fewer on these rows


def find_conflicts(copies: Indices, y: Indices) -> Conflicts:
    """`copies` numbers the rows so that identical ones share a number."""
    n_classes = int(y.max()) + 1
    cells, counts = np.unique(copies * n_classes + y, return_counts=True)
    sets = cells // n_classes
    mixed = np.bincount(sets) > 1
    largest = np.zeros(len(mixed), np.intp)
    np.maximum.at(largest, sets, counts)
    rows = np.flatnonzero(mixed[copies])
    rows = rows[np.argsort(copies[rows], kind="stable")]
    return Conflicts(int(mixed.sum()), rows, len(y) - int(largest.sum()))


def support_share(fit: SvmFit) -> float:
    """The share of support vectors among a machine's rows, pooled over the machines."""
    return float(np.count_nonzero(fit.model.alphas) / fit.margins[fit.weights > 0].size)


@np.errstate(over="ignore", invalid="ignore")
def correct_without_own_term(fit: SvmFit) -> Mask:
    """Whether y·f(x) − α·K(x, x) > 0 in each machine: leave-one-out, as in Jaakkola and Haussler (1999)."""
    model, kernel = fit.model, fit.model.kernel
    own = kernel.diagonal(kernel.scale**2 * squared_norms(model.support_vectors))
    margins = fit.margins.copy()
    margins[model.support_rows] -= model.alphas * own[:, None]
    correct: Mask = margins.min(axis=1) > 0
    return correct


@np.errstate(over="ignore", invalid="ignore")
def kernel_sums_to_others(fit: SvmFit | ExpansionFit, copies: Indices) -> Floats:
    """For a sample of an RBF model's distinct support vectors, ΣK(x, z) over the other distinct ones."""
    model = fit.model
    vectors = model.support_vectors[np.unique(copies[model.support_rows], return_index=True)[1]]
    if isinstance(vectors, np.ndarray):
        vectors -= model.centre
    count, squares = vectors.shape[0], squared_norms(vectors)
    sampled = np.random.default_rng(0).choice(count, min(count, SAMPLED_VECTORS), replace=False)
    sample, totals = vectors[sampled].T, np.zeros(len(sampled))
    for part in cached_slices(count, len(sampled)):
        distances = squares[part, None] + squares[sampled] - 2 * dense(vectors[part] @ sample)
        others = np.arange(count)[part, None] != sampled
        totals += (np.exp(-model.kernel.gamma * distances.clip(min=0)) * others).sum(axis=0)
    return totals


def expansion_error(model: SvmModel) -> float:
    """How far the f of Σ y·α·x is from that of a linear model's own w, on some support vectors."""
    if model.linear_weights is None or not len(model.support_rows):
        return 0.0
    vectors, expansion = model.support_vectors, np.zeros_like(model.linear_weights)
    for own, (machines, signs) in enumerate(zip(*machines_by_class(model.n_classes), strict=True)):
        members = np.flatnonzero(model.support_classes == own)
        expansion[machines] += (model.alphas[members] * signs).T @ vectors[members]
    excess = model.linear_weights - expansion
    return float(np.abs(vectors[:: vectors.shape[0] // SAMPLED_VECTORS + 1] @ excess.T).max())


def commonest_values(values: Floats, tolerance: float, most: int, share: float) -> tuple[Floats, Indices]:
    """The commonest values, to within ±`tolerance`, that together hold this share, and each one's count.

    Both are empty if that takes more than `most` values.
    """
    left, found, sizes = np.sort(values), [], []
    # A quick test, which most models fail: the commonest value must occur at least `run` times.
    run = int(share * len(values) / most)
    if run > 1 and not (left[run - 1 :] <= left[: 1 - run] + 2 * tolerance).any():
        return np.empty(0), np.empty(0, np.intp)
    for _ in range(most):
        ends = left.searchsorted(left + 2 * tolerance, side="right")
        start = int((ends - np.arange(len(left))).argmax())
        found.append(np.median(left[start : ends[start]]))
        sizes.append(ends[start] - start)
        if sum(sizes) >= share * len(values):
            return np.array(found), np.array(sizes)
        left = np.delete(left, slice(start, ends[start]))
    return np.empty(0), np.empty(0, np.intp)
