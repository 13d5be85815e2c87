"""The linear estimators, which solve LIBLINEAR's problems: the intercept is penalised, and may be absent."""

from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from svmd.base import BaseSvm
from svmd.conventions import in_container
from svmd.parameters import BOOLEAN, POSITIVE, SHARED_RULES, check_parameters, is_among, is_boolean, one_of
from svmd.solver.kernels.functions import Linear
from svmd.solver.linear.fit import LinearFit, Penalty, fit_linear_svc, fit_linear_svr
from svmd.solver.matrices import Floats, as_matrix, dense
from svmd.solver.options import SvmOptions
from svmd.targets import encode_targets, real_targets, row_weights

_RULES = SHARED_RULES | {
    "dual": ("True, False or 'auto'", lambda value: is_boolean(value) or is_among(value, "auto")),
    "fit_intercept": BOOLEAN,
    "intercept_scaling": POSITIVE,
}


class _LinearSvm(BaseSvm):
    """Predicts from `coef_` and `intercept_` alone, so a caller may set them."""

    _model_attribute = "coef_"

    C: float
    tol: float
    dual: bool | Literal["auto"]
    fit_intercept: bool
    intercept_scaling: float
    coef_: Any

    def _options(self, penalty: str, loss: str, epsilon: float = 0.0) -> SvmOptions:
        """Refuses the combinations that scikit-learn refuses, so that a grid search skips the same cells."""
        squared, dual = loss.startswith("squared"), self.dual
        if penalty == "l1":
            supported = squared and (dual == "auto" or not dual)
            remedy = "loss='squared_hinge' and dual='auto'"
        else:
            supported, remedy = squared or bool(dual), "dual='auto'"
        if not supported:
            raise ValueError(f"Unsupported set of arguments: {penalty=}, {loss=} and {dual=}. Use {remedy}.")
        return SvmOptions(
            Linear(),
            float(self.C),
            float(self.tol),
            "squared_hinge" if squared else "hinge",
            epsilon=float(epsilon),
            max_iter=self._step_limit(),
        )

    @property
    def _constant(self) -> float:
        return float(self.intercept_scaling) if self.fit_intercept else 0.0

    def _keep(self, fit: LinearFit, coef: Floats) -> None:
        self.coef_, self.intercept_ = coef, fit.intercepts if self.fit_intercept else 0.0
        self.n_iter_ = max(proof.iterations for proof in fit.certificates)

    def _values(self, X: Any) -> Floats:
        values: Floats = dense(self._new_rows(X) @ self.coef_.T) + self.intercept_
        return values


class LinearSVC(ClassifierMixin, _LinearSvm):  # type: ignore[misc]
    """A linear classifier that stands in for `sklearn.svm.LinearSVC` and proves its optimality.

    Parameters
    ----------
    penalty, loss, C, fit_intercept, intercept_scaling, class_weight
        As in scikit-learn. With over two classes, a class's weight counts only in its own machine.
    tol : float, default=1e-4
        Bounds the duality gap relative to the primal objective.
    multi_class : {"ovr"}, default="ovr"
        Each class against the rest. "crammer_singer" is refused.
    max_iter : int, default=1000
        Newton steps for each machine, of which few problems need 100. −1 means no limit.
    time_limit, n_jobs, verbose
        As in `SVC`.
    dual, random_state
        No effect. The data decides the method, and no method is random.

    Attributes
    ----------
    certificates_ : list of Certificate
        One for each machine. Two classes have one machine, and more have one each.
    converged_ : bool
        Whether every certificate shows an optimum.
    coef_ : array of shape (machines, features)
    intercept_ : array of shape (machines,), or 0.0 without `fit_intercept`
    classes_, n_iter_, n_features_in_, feature_names_in_
        As in scikit-learn.
    """

    _rules = _RULES | {
        "penalty": one_of("l1", "l2"),
        "loss": one_of("hinge", "squared_hinge"),
        "multi_class": (
            "'ovr' (the joint problem of Crammer and Singer is not supported)",
            lambda value: is_among(value, "ovr"),
        ),
    }

    def __init__(
        self,
        penalty: Literal["l1", "l2"] = "l2",
        loss: Literal["hinge", "squared_hinge"] = "squared_hinge",
        *,
        dual: bool | Literal["auto"] = "auto",
        tol: float = 1e-4,
        C: float = 1.0,
        multi_class: Literal["ovr"] = "ovr",
        fit_intercept: bool = True,
        intercept_scaling: float = 1,
        class_weight: dict[Any, float] | Literal["balanced"] | None = None,
        verbose: bool | int = 0,
        random_state: int | np.random.RandomState | None = None,
        max_iter: int = 1000,
        time_limit: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.penalty = penalty
        self.loss = loss
        self.dual = dual
        self.tol = tol
        self.C = C
        self.multi_class = multi_class
        self.fit_intercept = fit_intercept
        self.intercept_scaling = intercept_scaling
        self.class_weight = class_weight
        self.verbose = verbose
        self.random_state = random_state
        self.max_iter = max_iter
        self.time_limit = time_limit
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """X has shape (rows, features), dense or sparse. `sample_weight` multiplies C row by row."""
        self._begin_fit()
        options = self._options(self.penalty, self.loss)
        penalty = Penalty(self._constant, self.penalty == "l1")
        X = self._training_rows(X)
        targets = encode_targets(y, X.shape[0], sample_weight, self.class_weight, balance_weights=True)
        fit = fit_linear_svc(
            X, targets.y, options, penalty, targets.row_weights, targets.class_weights, self._control()
        )
        self.classes_ = targets.classes
        self._keep(fit, fit.weights)
        self._certify(
            fit.certificates, (f"{own} against the rest" for own in self.classes_[-len(fit.weights) :])
        )
        return self

    def decision_function(self, X: Any) -> Floats:
        """Shape (rows, classes). With two classes, shape (rows,) and positive for `classes_[1]`."""
        values = self._values(X)
        return values[:, 0] if values.ndim == 2 and values.shape[1] == 1 else values

    def predict(self, X: Any) -> NDArray[Any]:
        """The label of each row: the class with the largest decision value."""
        values = self.decision_function(X)
        winners = (values > 0).astype(np.intp) if values.ndim == 1 else values.argmax(axis=1)
        labels: NDArray[Any] = self.classes_[winners]
        return labels

    def sparsify(self) -> Self:
        """Stores `coef_` as a sparse matrix, which saves memory after `penalty="l1"`."""
        check_is_fitted(self)
        self.coef_ = in_container(self.coef_, sparse=True)
        return self

    def densify(self) -> Self:
        """Stores `coef_` as an array, as `fit` does."""
        check_is_fitted(self)
        self.coef_ = in_container(self.coef_, sparse=False)
        return self


class LinearSVR(RegressorMixin, _LinearSvm):  # type: ignore[misc]
    """A linear regressor that stands in for `sklearn.svm.LinearSVR` and proves its optimality.

    Parameters
    ----------
    epsilon, C, loss, fit_intercept, intercept_scaling
        As in scikit-learn, but `epsilon` must not be negative.
    tol, max_iter, time_limit, n_jobs, verbose, dual, random_state
        As in `LinearSVC`.

    Attributes
    ----------
    certificates_ : list of one Certificate
    converged_ : bool
        Whether the certificate shows an optimum.
    coef_ : array of shape (features,)
    intercept_ : array of shape (1,), or 0.0 without `fit_intercept`
    n_iter_, n_features_in_, feature_names_in_
        As in scikit-learn.
    """

    _rules = _RULES | {"loss": one_of("epsilon_insensitive", "squared_epsilon_insensitive")}

    def __init__(
        self,
        *,
        epsilon: float = 0.0,
        tol: float = 1e-4,
        C: float = 1.0,
        loss: Literal["epsilon_insensitive", "squared_epsilon_insensitive"] = "epsilon_insensitive",
        fit_intercept: bool = True,
        intercept_scaling: float = 1.0,
        dual: bool | Literal["auto"] = "auto",
        verbose: bool | int = 0,
        random_state: int | np.random.RandomState | None = None,
        max_iter: int = 1000,
        time_limit: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.epsilon = epsilon
        self.tol = tol
        self.C = C
        self.loss = loss
        self.fit_intercept = fit_intercept
        self.intercept_scaling = intercept_scaling
        self.dual = dual
        self.verbose = verbose
        self.random_state = random_state
        self.max_iter = max_iter
        self.time_limit = time_limit
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """X has shape (rows, features), dense or sparse. `sample_weight` multiplies C row by row."""
        self._begin_fit()
        options, X = self._options("l2", self.loss, self.epsilon), self._training_rows(X)
        targets, weights = real_targets(y, X.shape[0]), row_weights(sample_weight, X.shape[0])
        fit = fit_linear_svr(X, targets, options, self._constant, weights, self._control())
        self._keep(fit, fit.weights[0])
        self._certify(fit.certificates, ["regression"])
        return self

    def predict(self, X: Any) -> Floats:
        """w·x + b for each row."""
        return self._values(X)


def l1_min_c(
    X: Any,
    y: ArrayLike,
    *,
    loss: Literal["squared_hinge", "log"] = "squared_hinge",
    fit_intercept: bool = True,
    intercept_scaling: float = 1.0,
) -> float:
    """The C up to which an L1-penalised classifier, each class against the rest, has only zero weights."""
    given = {"loss": loss, "fit_intercept": fit_intercept, "intercept_scaling": intercept_scaling}
    check_parameters("l1_min_c", given, _RULES | {"loss": one_of("squared_hinge", "log")})
    X = as_matrix(check_array(X, accept_sparse="csr"))
    classes = encode_targets(y, X.shape[0], None, None).y
    members = csr_array((np.ones(len(classes)), (classes, np.arange(len(classes)))))
    # A weight stays at zero while C times the loss's slope along it, which is a multiple of Σyx, is within 1.
    sums = np.column_stack([dense(members @ X), np.bincount(classes) * intercept_scaling * fit_intercept])
    steepest = np.abs(2 * sums - sums.sum(axis=0)).max() * (2 if loss == "squared_hinge" else 0.5)
    if not steepest:
        raise ValueError("Ill-posed l1_min_c calculation: every weight is zero on this data, whatever C is.")
    return float(1 / steepest)
