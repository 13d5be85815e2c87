"""An estimator's machines, as a stored predictor. Only its public attributes and methods are used."""

import warnings
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from svmd.app.learning.algorithms import expansion_format, svm_format
from svmd.app.learning.algorithms.svm_imported import BREAKS_TIES, CLASS_ORDER, IMPORTED
from svmd.app.models.exchange.estimators.gamma import find_gamma
from svmd.app.models.exchange.estimators.steps import Svm, refusal
from svmd.app.models.exchange.libsvm.model_file import Classes, ModelFile
from svmd.app.models.exchange.libsvm.predictors import Converted, convert_classifier, convert_one_machine
from svmd.solver.kernels.functions import Kernel, Linear, make_kernel
from svmd.solver.matrices import Floats, Matrix, dense
from svmd.solver.model import ExpansionModel, SvmModel


def on_prepared_rows(svm: Svm) -> Any:
    """A shallow copy that takes rows without names, and gives each machine's own value."""
    estimator = copy(svm.estimator)
    vars(estimator).pop("feature_names_in_", None)
    if hasattr(estimator, "decision_function_shape"):
        estimator.decision_function_shape = "ovo"
    return estimator


def own_values(svm: Svm, X: Matrix) -> Floats:
    """The estimator's f(x), of shape (rows, machines), with the signs that svmd stores."""
    estimator = on_prepared_rows(svm)
    values = getattr(estimator, "decision_function", estimator.predict)(as_fitted(svm, X))
    values = np.asarray(values, float).reshape(X.shape[0], -1)
    return -values if values.shape[1] > 1 and not svm.is_linear else values


def as_fitted(svm: Svm, X: Matrix) -> Matrix:
    """scikit-learn takes sparse rows only after a sparse fit, and only with indices of 32 bits."""
    if not issparse(X) or not (svm.is_linear or issparse(svm.estimator.support_vectors_)):
        return dense(X)
    X = csr_array(X)
    return csr_array((X.data, X.indices.astype(np.int32), X.indptr.astype(np.int32)), X.shape)


def kernel_machines(svm: Svm, vectors: Matrix) -> Converted:
    """The attributes are LIBSVM's arrays, except that two classes have the opposite signs."""
    estimator, n_classes = svm.estimator, len(getattr(svm.estimator, "classes_", ()))
    sign = -1.0 if n_classes == 2 else 1.0
    coefficients = sign * np.array(dense(estimator.dual_coef_), float).T
    rho = -sign * np.asarray(estimator.intercept_, float).ravel()
    if n_classes and not coefficients.shape[1] + 1 == len(estimator.n_support_) == n_classes:
        raise refusal(estimator, "one of its classes had no weight. Fit it again without those rows.")
    file = ModelFile(svm.svm_type, _kernel(svm, vectors), rho, coefficients, csr_array((0, 0)))
    weights = _linear_weights(svm, n_classes)
    if not n_classes:
        return convert_one_machine(file, vectors, None, weights)
    if svm.is_svmd:
        file = replace(file, rho=_zero_to_earlier(rho))
    classes = Classes(list(range(n_classes)), np.asarray(estimator.n_support_, np.intp), _sigmoids(estimator))
    converted = convert_classifier(file, classes, vectors, weights)
    if estimator.break_ties and n_classes > 2:
        converted = converted._replace(
            predictor=expansion_format.extend(converted.predictor, {BREAKS_TIES: True})
        )
    if converted.calibration:
        weighted = estimator.class_weight is not None
        calibration = replace(converted.calibration, class_weighted=weighted, iterated=not svm.is_svmd)
        converted = converted._replace(calibration=calibration)
    return converted


def linear_machines(svm: Svm, no_vectors: Matrix) -> Converted:
    """LinearSVC or LinearSVR. `y` has one entry, for the row that stands for the training rows."""
    estimator, y, none = svm.estimator, np.zeros(1, np.intp), np.empty(0, np.intp)
    w = np.array(dense(estimator.coef_), float, ndmin=2, order="C")
    intercepts = np.zeros(len(w)) + estimator.intercept_
    fields: dict[str, Any] = {
        "kernel": Linear(),
        "centre": np.zeros(w.shape[1]),
        "support_vectors": no_vectors,
        "support_rows": none,
        "weight_norms": np.linalg.norm(w, axis=1),
        "linear_weights": w,
    }
    if len(getattr(estimator, "classes_", ())) == 2:
        fields["intercepts"] = _zero_to_earlier(intercepts)
        pair = SvmModel(**fields, n_classes=2, support_classes=none, alphas=np.empty((0, 1)))
        return Converted(pair, expansion_format.extend(svm_format.pack_model(pair), {CLASS_ORDER: [0, 1]}), y)
    model = ExpansionModel(**fields, intercepts=intercepts, betas=np.empty((0, len(w))))
    predictor = expansion_format.extend(expansion_format.pack_model(model), {IMPORTED: svm.svm_type})
    if len(w) > 1:
        halves = [np.linalg.norm(w[own + 1 :] - w[own], axis=1) / 2 for own in range(len(w))]
        predictor = expansion_format.extend(predictor, pair_norms=np.concatenate(halves))
    return Converted(model, predictor, y)


def _zero_to_earlier(intercepts: Floats) -> Floats:
    """An imported machine gives f = 0 to its later class, and these estimators to the earlier one."""
    return np.asarray(np.nextafter(intercepts, -np.inf))


def _kernel(svm: Svm, vectors: Matrix) -> Kernel:
    estimator = svm.estimator
    kernel = make_kernel(estimator.kernel, 1.0, int(estimator.degree), float(estimator.coef0))
    if "gamma" not in kernel.parameters:
        return kernel
    if not isinstance(estimator.gamma, str):
        return replace(kernel, gamma=float(estimator.gamma))
    if estimator.gamma == "auto":
        return replace(kernel, gamma=1 / vectors.shape[1])
    # The first machine's support vectors come first, and their coefficients are in the first row.
    many = len(estimator.intercept_) > 1
    count = int(estimator.n_support_[:2].sum()) if many else vectors.shape[0]
    betas, sign = dense(estimator.dual_coef_)[0, :count], -1.0 if many else 1.0
    gamma = find_gamma(
        kernel, vectors[:count], betas, lambda X: sign * own_values(svm, X)[:, 0] - estimator.intercept_[0]
    )
    return replace(kernel, gamma=gamma)


def _linear_weights(svm: Svm, n_classes: int) -> Floats | None:
    """svmd predicts with w, which on unscaled features is more exact than the sum over its vectors."""
    if not svm.is_svmd or svm.estimator.kernel != "linear" or issparse(svm.estimator.support_vectors_):
        return None
    w: Floats = np.array(svm.estimator.coef_, float, order="C")
    return -w if n_classes > 2 else w


def _sigmoids(estimator: Any) -> tuple[Floats, Floats] | None:
    if not hasattr(estimator, "predict_proba"):
        return None
    # scikit-learn 1.9 deprecates these two together with probability=True, of which `fit` has warned.
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        A, B = np.asarray(estimator.probA_, float), np.asarray(estimator.probB_, float)
    return (A, B) if len(A) and np.isfinite([A, B]).all() else None
