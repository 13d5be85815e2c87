"""A fitted estimator as the summary and bundles of a stored model, checked against its own answers."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from svmd.app.data.features.estimator import EstimatorPreparation
from svmd.app.data.tables.labels import KINDS, Label
from svmd.app.errors import Notice
from svmd.app.models.exchange.estimators.gamma import spaced_rows
from svmd.app.models.exchange.estimators.machines import (
    as_fitted,
    kernel_machines,
    linear_machines,
    on_prepared_rows,
    own_values,
)
from svmd.app.models.exchange.estimators.scaling import Scaling
from svmd.app.models.exchange.estimators.steps import Svm, refusal, take_apart
from svmd.app.models.exchange.libsvm.importing import imported_model, norm_warnings
from svmd.app.models.exchange.libsvm.model_file import SVM_TYPES
from svmd.app.models.exchange.libsvm.predictors import Converted
from svmd.app.models.format import NewModel
from svmd.solver.matrices import Floats, Matrix, as_matrix, dense
from svmd.solver.svm.predict import DecisionFunction

WIDE = 1000  # a linear estimator does not say if its rows were sparse. With more features, they may be
PROBES = 32
VALUE_TOLERANCE = 1e-6  # of f, relative to its largest value on the probes or to 1
PROBABILITY_TOLERANCE = 1e-6
NO_PROBABILITIES = Notice(
    code="probabilities_not_imported",
    message="svmd cannot reproduce this estimator's predict_proba, so the model gives no probabilities. Its "
    "predictions are the same.",
)


def convert_estimator(estimator: object, feature_names: Sequence[str] | None = None) -> NewModel:
    """Raises a ValueError that names the step which cannot be served."""
    scalers, svm = take_apart(estimator)
    last = svm.estimator
    width = int(last.n_features_in_ if not svm.is_linear else last.coef_.shape[-1])
    classes, scaling = _classes(last), Scaling.of(scalers, width)
    keeps_zeros = not scaling.shift.any() and scaling.limits is None
    sparse = keeps_zeros and (width > WIDE if svm.is_linear else issparse(last.support_vectors_))
    vectors = _in_form(np.empty((0, width)) if svm.is_linear else last.support_vectors_, width, sparse)
    converted = linear_machines(svm, vectors) if svm.is_linear else kernel_machines(svm, vectors)

    rows = vectors if vectors.shape[0] else _in_form(scaling.typical_row(), width, sparse)
    converted = converted._replace(y=converted.y if len(converted.y) else np.zeros(1, np.intp))
    warnings, probes = list(norm_warnings(converted.model)), spaced_rows(rows, PROBES)
    values = own_values(svm, probes)
    _check_values(svm, values, DecisionFunction(converted.model).values(probes))
    if not _same_probabilities(svm, converted, probes, values):
        converted, warnings = converted._replace(calibration=None), [*warnings, NO_PROBABILITIES]
    names = _names([*scalers, last][0], feature_names, width)
    numbers = scaling.encoder(names, rows)
    preparation = EstimatorPreparation(numbers, sparse, 0, scaling.limits, scaling.knows_range)
    summary, parts = imported_model(SVM_TYPES[svm.svm_type], classes, preparation, converted, rows, warnings)
    summary.parameters = summary.parameters.model_copy(update=_parameters(svm, bool(scalers), classes))
    summary.n_support = None if svm.is_linear else summary.n_support
    return NewModel.of(None, summary, parts)


def _in_form(rows: Any, width: int, sparse: bool) -> Matrix:
    if not sparse:
        return as_matrix(dense(rows)).reshape(-1, width)
    return as_matrix(csr_array(rows))


def _classes(estimator: Any) -> list[Label] | None:
    if not hasattr(estimator, "classes_"):
        return None
    given = np.asarray(estimator.classes_)
    labels = [each.item() if isinstance(each, np.generic) else each for each in given]
    if given.dtype.kind in "Mm" or not all(type(label) in KINDS for label in labels):
        reason = f"its labels are of type {type(given[0]).__name__}. Fit it on strings, numbers or booleans."
        raise refusal(estimator, reason)
    return labels


def _names(first: Any, given: Sequence[str] | None, width: int) -> list[str]:
    """Without names, they are those of a file with no header, so that a table is matched by position."""
    names = getattr(first, "feature_names_in_", None) if given is None else given
    if names is None:
        return [f"column_{number + 1}" for number in range(width)]
    if isinstance(names, str) or not len(names) == len(set(map(str, names))) == width:
        raise refusal(first, f"feature_names must have a different name for each of its {width} features.")
    return list(map(str, names))


def _check_values(svm: Svm, wanted: Floats, found: Floats) -> None:
    """Refuses the estimator unless the converted model gives its f(x)."""
    tolerance = VALUE_TOLERANCE * max(float(np.abs(wanted).max()), 1)
    if wanted.shape != found.shape or not np.abs(wanted - found).max() <= tolerance:
        raise refusal(
            svm.estimator,
            "its fitted attributes do not give its own decision values. Fit it again if a parameter has "
            "changed since, or scale its features if they are so large that rounding decides the values.",
        )


def _same_probabilities(svm: Svm, converted: Converted, probes: Matrix, values: Floats) -> bool:
    if converted.calibration is None:
        return not hasattr(svm.estimator, "predict_proba")
    own = on_prepared_rows(svm).predict_proba(as_fitted(svm, probes))
    return bool(np.abs(own - converted.calibration.probabilities(values)).max() <= PROBABILITY_TOLERANCE)


def _parameters(svm: Svm, is_scaled: bool, classes: list[Label] | None) -> dict[str, Any]:
    """The estimator's parameters that mean the same in /train.

    A regression after a scaler leaves out C and epsilon, since /train would standardise the target too.
    """
    estimator = svm.estimator
    taken = {"c_svc": ["C"], "epsilon_svr": ["C", "epsilon"], "nu_svr": ["C", "nu"]}.get(svm.svm_type, ["nu"])
    names = ["tol", *(name for name in taken if classes or name == "nu" or not is_scaled)]
    found: dict[str, Any] = {name: float(getattr(estimator, name)) for name in names}
    if getattr(estimator, "hard_margin", False) or math.isinf(found.get("C", 0)):
        found |= {"C": None, "hard_margin": True}
    if classes:
        found["multiclass"] = "ovr" if svm.is_linear and len(classes) > 2 else "ovo"
    if getattr(estimator, "n_landmarks_", None):
        found["landmarks"] = int(estimator.landmarks)
    return found
