"""Takes a pipeline or a search apart, and refuses what cannot be served."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import sklearn.svm
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import svmd.svm
from svmd.app.errors import listing
from svmd.solver.kernels.functions import KERNELS

SVM_TYPES = {  # each estimator's svm_type in LIBSVM
    "SVC": "c_svc",
    "NuSVC": "nu_svc",
    "LinearSVC": "c_svc",
    "SVR": "epsilon_svr",
    "NuSVR": "nu_svr",
    "LinearSVR": "epsilon_svr",
    "OneClassSVM": "one_class",
}
SERVED = f"svmd serves {listing(SVM_TYPES)}, alone or in a Pipeline after StandardScaler or MinMaxScaler."


class Svm(NamedTuple):
    estimator: Any
    svm_type: str
    is_linear: bool  # LinearSVC or LinearSVR, which keeps w and no support vectors
    is_svmd: bool


def refusal(step: object, reason: str) -> ValueError:
    return ValueError(f"{type(step).__name__} cannot be uploaded: {reason}")


def take_apart(estimator: object) -> tuple[list[Any], Svm]:
    """The scalers in their order, and the SVM."""
    *scalers, last = list(_steps(estimator)) or [estimator]
    for scaler in scalers:
        if type(scaler) not in (StandardScaler, MinMaxScaler):  # a subclass may transform otherwise
            remedy = "Apply it to the rows yourself and upload the steps after it, or use client.train."
            raise refusal(scaler, f"it is a step that svmd cannot apply. {SERVED} {remedy}")
        _require_fitted(scaler, "scale_")
    svm = _recognise(last)
    if not svm.is_linear and (callable(last.kernel) or last.kernel not in KERNELS):
        name = getattr(last.kernel, "__name__", last.kernel)
        raise refusal(last, f"its kernel is {name!r}, and svmd serves only {listing(KERNELS)}.")
    _require_fitted(last, "coef_" if svm.is_linear else "support_vectors_")
    return scalers, svm


def _steps(step: Any) -> Iterator[Any]:
    if isinstance(step, Pipeline):
        for _, inner in step.steps:
            yield from _steps(inner)
    elif isinstance(step, FrozenEstimator):
        yield from _steps(step.estimator)
    elif hasattr(step, "refit") and hasattr(step, "estimator"):  # the searches have no public base class
        if not step.refit:
            raise refusal(step, "with refit=False it keeps no model. Search again with refit=True.")
        _require_fitted(step, "best_estimator_")
        yield from _steps(step.best_estimator_)
    elif step is not None and not (isinstance(step, str) and step == "passthrough"):
        yield step


def _recognise(estimator: Any) -> Svm:
    for library in (svmd.svm, sklearn.svm):
        for name, svm_type in SVM_TYPES.items():
            if isinstance(estimator, known := getattr(library, name)):
                if type(estimator).predict is not known.predict:
                    raise refusal(estimator, f"it replaces the predict method of {name}.")
                return Svm(estimator, svm_type, name.startswith("Linear"), library is svmd.svm)
    raise refusal(estimator, f"it is not an SVM. {SERVED}")


def _require_fitted(step: object, attribute: str) -> None:
    if not hasattr(step, attribute):
        raise refusal(step, "it is not fitted. Call fit first.")
