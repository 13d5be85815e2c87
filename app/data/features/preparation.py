"""Fits the preparation that suits the examples, and loads a stored one."""

from typing import Literal

from svmd.app.data.features.estimator import EstimatorPreparation
from svmd.app.data.features.examples import Examples
from svmd.app.data.features.imported import ImportedPreparation
from svmd.app.data.features.interface import Preparation
from svmd.app.data.features.matrix import MatrixPreparation
from svmd.app.data.features.numbers import Scale
from svmd.app.data.features.table import TablePreparation
from svmd.app.db.bundles import Bundle


def resolve_scale(examples: Examples, scale: Scale | Literal["auto"]) -> Scale:
    if scale == "auto":
        return "standard" if isinstance(examples.rows, list) else "none"
    return scale


def fit_preparation(examples: Examples, scale: Scale | Literal["auto"], max_cells: int) -> Preparation:
    rows, weights, scale = examples.rows, examples.sample_weights, resolve_scale(examples, scale)
    if isinstance(rows, list):
        return TablePreparation.fit(rows, scale, weights, max_cells)
    return MatrixPreparation.fit(rows, examples.features, scale, weights, max_cells)


def load_preparation(bundle: Bundle, max_cells: int) -> Preparation:
    match bundle.facts["kind"]:
        case "table":
            return TablePreparation.from_bundle(bundle, max_cells)
        case "imported":
            return ImportedPreparation.from_bundle(bundle, max_cells)
        case "estimator":
            return EstimatorPreparation.from_bundle(bundle, max_cells)
    return MatrixPreparation.from_bundle(bundle, max_cells)
