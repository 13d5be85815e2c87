"""The rows that are plotted for one machine, and their projection when there are over two features."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import eigh

from svmd.app.diagnostics.inspection.classifier import InspectedClassifier
from svmd.app.diagnostics.report.panel import Panel
from svmd.solver.matrices import Floats, Indices, Mask, Matrix, dense


@dataclass(frozen=True)
class Points:
    X: Matrix
    f: Floats
    positive: Mask
    support: Mask


@dataclass(frozen=True)
class Component:
    scores: Floats
    share: float  # of the rows' variance
    leading: list[int]  # the features that weigh most in it


def plotted_points(inspected: InspectedClassifier, panel: Panel, support_vectors: int) -> Points:
    """The sample's rows of the machine's classes, plus up to `support_vectors` support vectors outside it."""
    sample, members = inspected.sample, panel.rows.rows
    in_machine = np.flatnonzero(np.isin(sample.rows, members))
    rows, X = sample.rows[in_machine], sample.X[in_machine]
    support = np.zeros(len(inspected.y), bool)
    if total := panel.machine.n_support:
        support[inspected.machines.support_rows(panel.number)] = True
        if support_vectors > 0:
            evenly = slice(0, total, -(-total // support_vectors))
            _, more, _, vectors = inspected.machines.support_vectors(panel.number, evenly)
            rows, X = joined(rows, X, more, vectors)
    margins = np.zeros(len(inspected.y))
    margins[members] = panel.rows.functional_margin
    positive = inspected.y[rows] == inspected.pairs[panel.number][1]
    return Points(X, np.where(positive, margins[rows], -margins[rows]), positive, support[rows])


def joined(rows: Indices, X: Matrix, more: Indices, vectors: Matrix) -> tuple[Indices, Matrix]:
    """Adds the rows that are not there yet."""
    new = np.flatnonzero(~np.isin(more, rows))
    return np.concatenate([rows, more[new]]), _vstack(X, vectors[new])


def _vstack(above: Matrix, below: Matrix) -> Matrix:
    if isinstance(above, np.ndarray) and isinstance(below, np.ndarray):
        return np.vstack([above, below])
    return sparse.vstack([sparse.csr_array(above), sparse.csr_array(below)], format="csr")


def residual_component(points: Points) -> Component:
    """The first principal component of the rows, after f(x) is regressed out.

    It comes from their Gram matrix, since there are few rows and may be very many features.
    """
    X = points.X - points.X.mean(axis=0) if isinstance(points.X, np.ndarray) else points.X
    unit = float(abs(X).max()) or 1.0
    X = X / unit
    gram = dense(X @ X.T)
    variance = gram.trace() - gram.sum() / len(gram)
    known = np.linalg.qr(np.column_stack([np.ones(len(gram)), points.f]))[0]
    for _side in range(2):  # projects out the mean and f, from the left and then from the right
        gram = (gram - known @ (known.T @ gram)).T
    (value,), vectors = eigh(gram, subset_by_index=[len(gram) - 1] * 2)
    if variance <= 0 or value <= 1e-12 * variance:
        return Component(np.zeros(len(gram)), 0.0, [])
    loadings = X.T @ vectors[:, 0]
    leading = np.argsort(-np.abs(loadings), kind="stable")[:3]
    scores = vectors[:, 0] * np.sign(loadings[leading[0]]) * np.sqrt(value) * unit
    is_large = np.abs(loadings[leading]) >= np.abs(loadings[leading[0]]) / 2
    return Component(scores, min(float(value / variance), 1.0), leading[is_large].tolist())
