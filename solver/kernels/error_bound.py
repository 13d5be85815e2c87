"""A float32 product with the RBF kernel, and a worst-case bound on its error.

A sum of n terms is off by at most n·u·Σ|term|, in any order (Higham, 2002, section 3.1). An RBF exponent has
Σ|term| ≤ ‖z‖² + ‖z'‖², and its absolute error is the relative error of K.
"""

import numpy as np

from svmd.solver.kernels.backend import Backend
from svmd.solver.kernels.tiles import NEGLIGIBLE_EXPONENTS, panel_width
from svmd.solver.matrices import Floats, Indices

UNIT_ROUNDOFF = 2.0**-24  # u, of float32


def product_with_bounds(
    backend: Backend, rows: Indices, columns: Indices, weights: Floats
) -> tuple[Floats, Floats]:
    Z, squares = backend.points.Z, backend.points.norms**2
    # The 8 covers the two offsets and the rounding of z. The 16 covers exp and the rounding of the weights.
    exponent_terms = 8 + (Z.shape[1] if isinstance(Z, np.ndarray) else int(np.diff(Z.indptr).max()))
    sum_terms = 16 + panel_width(backend.points, np.float32)
    # Errors are counted in units of u. A second vector of weights sums the part that the column decides.
    column_units = np.abs(weights) * (exponent_terms * squares[columns] + sum_terms)
    sums, units = backend.product(rows, np.float32)(columns, np.column_stack([weights, column_units])).T
    least_units = exponent_terms * squares[columns].min() + sum_terms
    units = units * (1 + exponent_terms * squares[rows] / least_units)
    skipped = 2 * np.exp(NEGLIGIBLE_EXPONENTS[np.float32]) * np.abs(weights).sum()
    # The units were computed with the same relative errors, and the factor makes up for that.
    exponent_error = exponent_terms * 2 * squares.max() * UNIT_ROUNDOFF
    return sums, 1.01 * np.exp(2 * exponent_error) * (UNIT_ROUNDOFF * units + skipped)
