"""One tile of a kernel matrix: a strip of rows against a panel of columns."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from svmd.solver.kernels.exponential import MIN_EXPONENT
from svmd.solver.kernels.points import Points
from svmd.solver.kernels.rounding import FAR_NORM
from svmd.solver.kernels.scratch import scratch
from svmd.solver.matrices import (
    Floats,
    Indices,
    Matrix,
    Precision,
    cached_slices,
    dense,
    entries_per_row,
    even_slices,
    slices,
    squared_norms,
)
from svmd.solver.threads import Threads

STRIP_ROWS = 512
TILE_BYTES = 1 << 20  # a smaller tile is better cached, but its threads wait more for the GIL
WIDE_FEATURES = 200  # from here BLAS's copying of a tile's dense rows outweighs the tile's own traffic
DENSE_PANEL_FEATURES = 2048  # panels of sparse rows wider than this stay sparse
SPARSE_ENTRY_COST = 7  # a multiply-add in a CSR product, against one in BLAS
NEGLIGIBLE_EXPONENTS = {np.float32: -20.0, np.float64: -40.0}  # exp of these is far under rounding error
ENTRY_WORK = 30  # exp and the sum, in multiply-adds


@dataclass
class Strip:
    points: Points
    rows: Indices
    span: slice  # where these rows stand among those that were cut into strips
    features: Indices | slice  # the features of `values`; the others are zero in every row
    values: Matrix
    max_norm: float  # the largest ‖z‖

    @cached_property
    def box(self) -> tuple[Indices, Floats, Floats]:
        """The features that are not zero in every row, with their least and greatest values as columns."""
        values, n_features = dense(self.values), len(self.points.centre)
        features = np.arange(n_features + 2)[self.features]
        used = (features < n_features) & values.any(axis=0)
        return features[used], values.min(axis=0)[used, None], values.max(axis=0)[used, None]


class Panel(NamedTuple):
    points: Points
    rows: Indices
    values: Matrix  # (features, rows), with the last two features swapped
    max_norm: float


def panel_width(points: Points, precision: Precision) -> int:
    width = TILE_BYTES // (STRIP_ROWS * np.dtype(precision).itemsize)
    return STRIP_ROWS if _is_wide(points) else width


def _is_wide(points: Points) -> bool:
    return isinstance(points.Z, np.ndarray) and len(points.centre) >= WIDE_FEATURES


def cut_strips(
    points: Points,
    rows: Indices,
    precision: Precision,
    height: int = STRIP_ROWS,
    threads: Threads | None = None,
) -> list[Strip]:
    """The rows in strips, each in the form that multiplies fastest."""
    sparse = None if isinstance(points.augmented, np.ndarray) else points.augmented[rows]

    def cut(span: slice) -> Strip:
        if sparse is None:
            features, values = _dense_strip(points.augmented.take(rows[span], axis=0), precision)
        else:
            features, values = _sparse_strip(sparse, span, precision)
        return Strip(points, rows[span], span, features, values, points.norms[rows[span]].max())

    return (threads or Threads()).map(cut, slices(len(rows), height))


def _dense_strip(augmented: Floats, precision: Precision) -> tuple[Indices | slice, Matrix]:
    values = augmented.astype(precision, copy=False)
    if np.count_nonzero(values[0]) < 0.8 * values.shape[1]:
        used = np.flatnonzero(values.any(axis=0))
        if len(used) < 0.8 * values.shape[1]:
            return used, values.take(used, axis=1)
    return slice(None), values


def _sparse_strip(augmented: csr_array, span: slice, precision: Precision) -> tuple[Indices | slice, Matrix]:
    starts = augmented.indptr[span.start : span.stop + 1]
    height, width = len(starts) - 1, augmented.shape[1]
    data, columns = augmented.data[starts[0] : starts[-1]], augmented.indices[starts[0] : starts[-1]]
    if width <= DENSE_PANEL_FEATURES:
        used = np.bincount(columns, minlength=width) > 0
        features = np.flatnonzero(used)
        if height * len(features) <= SPARSE_ENTRY_COST * len(data):
            values = np.zeros((height, len(features)), precision)
            values[np.repeat(np.arange(height), np.diff(starts)), (np.cumsum(used) - 1)[columns]] = data
            return features, values
    return slice(None), csr_array((data.astype(precision), columns, starts - starts[0]), (height, width))


def cut_panels(points: Points, rows: Indices, precision: Precision, width: int) -> list[Panel]:
    augmented = points.augmented[rows]
    last = augmented.shape[1] - 1
    if isinstance(augmented, np.ndarray) or last < DENSE_PANEL_FEATURES:
        augmented = dense(augmented)
        augmented[:, -2:] = augmented[:, :-3:-1]
    else:
        augmented.indices = np.where(
            augmented.indices < last - 1, augmented.indices, 2 * last - 1 - augmented.indices
        )
        augmented.has_sorted_indices = False
    panels = []
    for span in slices(len(rows), width):
        columns = augmented[span].T
        if isinstance(columns, np.ndarray):
            values: Matrix = columns.astype(precision, order="K" if _is_wide(points) else "C", copy=False)
        else:
            values = columns.tocsr().astype(precision)
        panels.append(Panel(points, rows[span], values, points.norms[rows[span]].max()))
    return panels


def tile(strip: Strip, panel: Panel, *, reuse: bool = False) -> Floats:
    """K[strip, panel]. With `reuse`, this thread's next such tile may overwrite it."""
    right = panel.values if isinstance(strip.features, slice) else panel.values[strip.features]
    if reuse and isinstance(strip.values, np.ndarray) and isinstance(right, np.ndarray):
        buffer = scratch("tile", (len(strip.rows), len(panel.rows)), right.dtype)
        arguments = np.matmul(strip.values, right, out=buffer)
    else:
        arguments = dense(strip.values @ right)
    kernel = strip.points.kernel
    if kernel.stationary and min(strip.max_norm, panel.max_norm) > FAR_NORM:
        _measure_far_rows(arguments, strip, panel)
    return kernel.apply(arguments, strip.max_norm + panel.max_norm)


def near_panels(strip: Strip, panel: Panel, width: int) -> list[tuple[Indices, Panel]]:
    """The columns of a dense RBF panel that are not negligible against the strip, as narrower panels.

    A column's distance from the strip's bounding box bounds its distance from every row of the strip.
    """
    features, least, greatest = strip.box
    right = panel.values[features]
    nearest = np.minimum(np.maximum(right, least), greatest)
    # −‖z − nearest‖²/2, from the column's own offset −‖z‖²/2.
    exponents = panel.values[-1] + np.einsum("ij,ij->j", nearest, right - nearest / 2)
    near = np.flatnonzero(exponents > NEGLIGIBLE_EXPONENTS[right.dtype.type])
    return [
        (
            near[span],
            panel._replace(rows=panel.rows[near[span]], values=panel.values.take(near[span], axis=1)),
        )
        for span in even_slices(len(near), width)
    ]


def _measure_far_rows(exponents: Floats, strip: Strip, panel: Panel) -> None:
    """Recomputes from direct differences each exponent between two far rows that might matter."""
    left, right = strip.points.norms[strip.rows], panel.points.norms[panel.rows]
    error = 1e-12 * left * left
    i, j = np.nonzero(
        (exponents > (MIN_EXPONENT - error)[:, None]) & (left > FAR_NORM)[:, None] & (right > FAR_NORM)
    )
    X, other = strip.points.X, panel.points.X
    for part in cached_slices(len(i), max(entries_per_row(X), entries_per_row(other))):
        differences = X[strip.rows[i[part]]] - other[panel.rows[j[part]]]
        exponents[i[part], j[part]] = -strip.points.kernel.gamma * squared_norms(differences)
