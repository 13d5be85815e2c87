"""What a model takes: each column's kind and range, and a value to start from."""

import math
from typing import Any

import numpy as np

from svmd.app.data.features.estimator import EstimatorPreparation
from svmd.app.data.features.interface import Record
from svmd.app.data.features.matrix import MatrixPreparation
from svmd.app.diagnostics.inspection.model import InspectedModel
from svmd.app.diagnostics.schemas import ModelInput, ModelInputPage
from svmd.solver.matrices import dense

DIGITS = 11  # significant digits kept of an unscaled number; the rest is rounding error


def list_inputs(model: InspectedModel, span: slice) -> ModelInputPage:
    preparation, typical = model.preparation, typical_row(model)
    numbers = preparation.encoding.numbers
    positions = {name: at for at, name in enumerate(numbers.columns)}
    categories = {part.name: part.levels for part in preparation.encoding.indicators}

    def describe(name: str) -> ModelInput:
        value = typical[name]
        if name in categories:
            return ModelInput(name=name, kind="categorical", typical=value, categories=categories[name])
        if components := numbers.vectors.get(name):
            vector = list(map(_round_restored, value, numbers.shift[components]))
            return ModelInput(name=name, kind="vector", typical=vector, length=len(vector))
        if name not in positions:
            return ModelInput(name=name, kind="text", typical=value)
        at, write = positions[name], numbers.dates.get(name, float)
        ends = {"low": float(numbers.low[at]), "high": float(numbers.high[at])}
        known: dict[str, Any] = {end: write(limit) for end, limit in ends.items() if model.has_rows}
        if name in numbers.dates:
            return ModelInput(name=name, kind="date", typical=value, **known)
        rounded = _round_restored(value, numbers.shift[at])
        return ModelInput(name=name, kind="numeric", typical=rounded, **known)

    items = list(map(describe, preparation.columns[span]))
    return ModelInputPage(items=items, total=len(preparation.columns), sparse=_is_numbered(model))


def _is_sparse(model: InspectedModel) -> bool:
    return isinstance(model.preparation, MatrixPreparation) and model.preparation.sparse


def _is_numbered(model: InspectedModel) -> bool:
    return _is_sparse(model) and not isinstance(model.preparation, EstimatorPreparation)


def typical_row(model: InspectedModel) -> Record:
    """Medians and commonest categories. Words, sparse features and vectors copy one row."""
    preparation, encoding = model.preparation, model.preparation.encoding
    X = model.sample.X[:, : len(preparation.features)]
    if not X.shape[0]:
        return preparation.to_record(np.zeros(X.shape[1]))
    by_length = np.argsort((X != 0).sum(axis=1), kind="stable")
    x = dense(X[[by_length[len(by_length) // 2]]])[0].astype(float)
    if not _is_sparse(model):
        numeric = np.flatnonzero([name not in encoding.numbers.vectors for name in encoding.numbers.columns])
        x[numeric] = np.quantile(dense(X[:, numeric]), 0.5, axis=0, method="lower")
        for part in encoding.indicators:
            x[encoding.spans[part.name]] = X[:, encoding.spans[part.name]].sum(axis=0)
    return preparation.to_record(x)


def _round_restored(value: float, shift: float) -> float:
    size = max(abs(value), abs(shift))
    return round(value, DIGITS - math.floor(math.log10(size))) + 0.0 if size else 0.0
