"""A pipeline's scalers, as one preparation."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.preprocessing import MinMaxScaler

from svmd.app.data.features.numbers import NumericEncoder, Scale
from svmd.app.models.exchange.estimators.steps import refusal
from svmd.solver.matrices import Floats, Matrix, dense

DEVIATIONS = 3  # a StandardScaler's rows are taken to lie this near its mean


@dataclass(frozen=True)
class Scaling:
    """A feature is (x − shift) / spread, clipped to `limits`."""

    scale: Scale
    shift: Floats
    spread: Floats
    limits: Floats | None  # (2, features)
    first: Any  # the scaler that saw the rows as they are sent, or None

    @classmethod
    def of(cls, scalers: list[Any], width: int) -> "Scaling":
        shift, spread, limits = np.zeros(width), np.ones(width), None
        scale: Scale = "none"
        for scaler in scalers:
            if scaler.n_features_in_ != width:
                raise refusal(scaler, f"it has {scaler.n_features_in_} features, and the SVM has {width}.")
            own_shift, own_spread = _affine(scaler)
            shift, spread = shift + own_shift * spread, spread * own_spread
            limits = None if limits is None else (limits - own_shift) / own_spread
            scale = "minmax" if isinstance(scaler, MinMaxScaler) else "standard"
            if scale == "minmax" and scaler.clip:
                ends = np.outer(scaler.feature_range, np.ones(width))
                limits = ends if limits is None else limits.clip(*ends)
        return cls(scale, shift, spread, limits, scalers[0] if scalers else None)

    @property
    def knows_range(self) -> bool:
        return isinstance(self.first, MinMaxScaler)

    def typical_row(self) -> Floats:
        """Prepared, of shape (1, features): the mean or the middle of the training rows, or else zeros."""
        middle: Floats = self._extent(np.zeros((2, len(self.shift)))).mean(axis=0, keepdims=True)
        return (middle - self.shift) / self.spread

    def encoder(self, names: list[str], rows: Matrix) -> NumericEncoder:
        """Prepared `rows` stand for the training rows where the scaler says nothing of those."""
        ends = np.vstack([dense(rows.min(axis=0)).ravel(), dense(rows.max(axis=0)).ravel()])
        low, high = self._extent(ends * self.spread + self.shift)
        if not isinstance(rows, np.ndarray):
            fill = np.zeros_like(low)
        elif (mean := getattr(self.first, "mean_", None)) is not None:
            fill = np.asarray(mean, float)
        else:
            fill = rows.mean(axis=0) * self.spread + self.shift
        return NumericEncoder(names, self.scale, fill, self.shift, self.spread, low, high)

    def _extent(self, otherwise: Floats) -> Floats:
        """The least and the greatest value of each feature, as sent."""
        first = self.first
        if self.knows_range:
            return np.array([first.data_min_, first.data_max_], float)
        if getattr(first, "mean_", None) is None:
            return otherwise
        reach = 0.0 if first.var_ is None else DEVIATIONS * np.sqrt(first.var_)
        return np.array([first.mean_ - reach, first.mean_ + reach], float)


def _affine(scaler: Any) -> tuple[Floats | float, Floats | float]:
    if isinstance(scaler, MinMaxScaler):
        spread = 1 / np.asarray(scaler.scale_, float)
        return -scaler.min_ * spread, spread
    return scaler.mean_ if scaler.with_mean else 0.0, scaler.scale_ if scaler.with_std else 1.0
