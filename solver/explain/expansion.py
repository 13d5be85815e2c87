"""One machine as its expansion f(x) = Σ β·K(s, x) + b: the terms, gradient and integrated gradients."""

import math

import numpy as np
from scipy.special import erf

from svmd.solver.kernels.functions import Kernel
from svmd.solver.matrices import Floats, Indices, Matrix, squared_norms

# Over a shorter relative step, the derivative replaces the secant, which is mostly rounding.
MIN_SECANT = 1e-7


class Expansion:
    """Every x is one dense row."""

    def __init__(self, kernel: Kernel, rows: Indices, vectors: Matrix, beta: Floats) -> None:
        self.rows, self._kernel, self._beta = rows, kernel, beta
        # Centring avoids cancellation in ‖s‖² − 2s·x + ‖x‖² far from the origin.
        centred = kernel.stationary and isinstance(vectors, np.ndarray) and len(vectors) > 0
        self._centre = vectors.mean(axis=0) if centred else np.zeros(vectors.shape[1])
        self._vectors = vectors - self._centre if centred else vectors
        self._norms = squared_norms(self._vectors)

    def terms(self, x: Floats) -> Floats:
        """β·K(s, x) for each support vector."""
        if self._kernel.stationary:
            values: Floats = np.exp(-self._kernel.gamma * self._squared_distances(x))
        else:
            values = self._kernel.apply(self._arguments(x))
        return self._beta * values

    def gradient(self, x: Floats) -> Floats:
        gradient: Floats
        if self._kernel.stationary:
            terms = self.terms(x)
            gradient = 2 * (terms @ self._vectors - terms.sum() * (x - self._centre))
        else:
            gradient = (self._beta * self._kernel.derivative(self._arguments(x))) @ self._vectors
        return self._kernel.gamma * gradient

    def integrated_gradients(self, baseline: Floats, x: Floats) -> Floats:
        """Integrated gradients (Sundararajan, Taly and Yan 2017), exactly. Sums to f(x) − f(baseline)."""
        if not self._kernel.gamma or not (x - baseline) @ (x - baseline):
            return np.zeros_like(x)
        if self._kernel.stationary:
            return self._integrate_rbf(baseline, x)
        first, last = self._arguments(baseline), self._arguments(x)
        short = np.abs(last - first) <= MIN_SECANT * np.abs(first)
        rises = self._kernel.apply(last.copy()) - self._kernel.apply(first.copy())
        slopes = np.where(short, self._kernel.derivative(first), rises / np.where(short, 1, last - first))
        shares: Floats = self._kernel.gamma * (x - baseline) * ((self._beta * slopes) @ self._vectors)
        return shares

    def _integrate_rbf(self, baseline: Floats, x: Floats) -> Floats:
        """Along baseline + t·d each kernel value is a Gaussian in t, which peaks at `peaks`."""
        gamma, d, origin = self._kernel.gamma, x - baseline, baseline - self._centre
        length = float(d @ d)
        peaks = (self._vectors @ d - origin @ d) / length
        heights = np.exp(-gamma * (self._squared_distances(baseline) - length * peaks**2).clip(min=0))
        rate = math.sqrt(gamma) * math.sqrt(length)
        areas = heights * math.sqrt(math.pi) / (2 * rate) * (erf(rate * (1 - peaks)) + erf(rate * peaks))
        masses = self._beta * areas  # ∫ βK dt
        rise = (self.terms(x) - self.terms(baseline)).sum()
        moment = masses @ peaks - rise / (2 * gamma) / length  # Σ ∫ t·βK dt
        shares: Floats = 2 * gamma * d * (masses @ self._vectors - masses.sum() * origin - moment * d)
        return shares

    def _squared_distances(self, x: Floats) -> Floats:
        z = x - self._centre
        squares: Floats = (self._norms - 2 * (self._vectors @ z) + z @ z).clip(min=0)
        return squares

    def _arguments(self, x: Floats) -> Floats:
        arguments: Floats = self._kernel.gamma * (self._vectors @ x) + self._kernel.coef0
        return arguments
