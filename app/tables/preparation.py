"""What is fitted on the training rows and then applied to every row that a model sees."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from app.errors import Notice, ProblemError, quote
from app.storage.bundles import Bundle
from solver.matrices import Floats, Matrix

Scale: TypeAlias = Literal["standard", "minmax", "none"]

FAR_OUTSIDE = 3  # widths of the training range


@dataclass(frozen=True)
class Preparation:
    """A prepared row is (x − shift) / spread. `low` and `high` bound the training rows as they were sent."""

    features: list[str]
    scale: Scale
    shift: Floats
    spread: Floats
    low: Floats
    high: Floats

    @classmethod
    def fit(cls, X: Floats, features: list[str], scale: Scale, weights: Floats) -> "Preparation":
        """Weighted, so that a weight of 2 is the row given twice, and one of 0 is the row left out."""
        if not weights.all():
            X, weights = X[weights > 0], weights[weights > 0]
        low, high = X.min(axis=0), X.max(axis=0)
        shift, spread = np.zeros_like(low), np.ones_like(low)
        if scale == "standard":
            shift, spread = _moments(X, weights / weights.max(), np.maximum(-low, high))
        elif scale == "minmax":
            with np.errstate(over="ignore"):  # `apply` reports it
                shift, spread = low, high - low
        if scale != "none":
            constant = (low == high) | (spread == 0)
            shift, spread = np.where(constant, low, shift), np.where(constant, 1.0, spread)
        return cls(features, scale, shift, spread, low, high)

    def apply(self, X: Floats) -> Matrix:
        if X.shape[1] != len(self.features):
            raise ProblemError(
                "wrong_feature_count",
                f"The rows of X have {X.shape[1]} values, but the model takes {len(self.features)} features. "
                "Send them in the order of the model's `features`.",
                field="X",
            )
        if self.scale == "none":
            return X
        with np.errstate(over="ignore", invalid="ignore"):
            prepared = (X - self.shift) / self.spread
        if not np.isfinite(prepared).all():
            row, column = map(int, np.argwhere(~np.isfinite(prepared))[0])
            detail = f"X at row {row}, column {column} overflows when it is scaled. Use smaller units."
            raise ProblemError("overflow", detail, field="X", row=row, column=column)
        return prepared

    def warnings(self, X: Floats) -> list[Notice]:
        lowest, highest = self._plausible_range
        far = (lowest > X) | (highest < X)
        if not far.any():
            return []
        row, column = divmod(int(far.argmax()), X.shape[1])
        message = (
            f"{far.any(axis=1).sum()} of {len(X)} rows hold values far outside the training range. "
            f"The first is row {row}, where {quote(self.features[column])} is {X[row, column]:g}; "
            f"training saw {self.low[column]:g} to {self.high[column]:g}. "
            "Check the units and the order of the columns."
        )
        return [Notice(code="outside_training_range", message=message)]

    @cached_property
    def _plausible_range(self) -> tuple[Floats, Floats]:
        with np.errstate(over="ignore"):
            width = np.where(self.high > self.low, self.high - self.low, np.maximum(np.abs(self.low), 1))
            return self.low - FAR_OUTSIDE * width, self.high + FAR_OUTSIDE * width

    def to_bundle(self) -> Bundle:
        return Bundle(
            {"kind": "matrix", "features": self.features, "scale": self.scale},
            {"shift": self.shift, "spread": self.spread, "low": self.low, "high": self.high},
        )

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> "Preparation":
        return cls(bundle.facts["features"], bundle.facts["scale"], **bundle.arrays)


def _moments(X: Floats, weights: Floats, sizes: Floats) -> tuple[Floats, Floats]:
    """Means and standard deviations, found in units of each column's size so that no square overflows."""
    units = np.ldexp(0.5, np.frexp(sizes)[1])
    shares, values = weights / weights.sum(), X / units
    mean = np.einsum("i,ij->j", shares, values)
    values -= mean
    return mean * units, np.sqrt(np.einsum("i,ij,ij->j", shares, values, values)) * units
