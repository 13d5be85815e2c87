"""The solver as a scikit-learn classifier."""

import warnings
from collections import Counter
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from svmd import conventions
from svmd.cores import thread_count
from svmd.evaluator import Evaluator
from svmd.parameters import check_parameters, solver_options, wants_probability
from svmd.probability import fit_probabilities
from svmd.solver.certificate import advice
from svmd.solver.control import Budget, Control
from svmd.solver.kernels.functions import KernelName, Linear
from svmd.solver.matrices import Floats, as_matrix
from svmd.solver.model import SvmFit
from svmd.solver.one_vs_one import Votes, class_pairs, row_batches
from svmd.solver.svm.classification import fit_svm
from svmd.solver.svm.warm_start import start_from
from svmd.targets import encode_targets


class SVC(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A support vector classifier that stands in for `sklearn.svm.SVC` and proves its optimality.

    Parameters
    ----------
    C, kernel, degree, gamma, coef0, class_weight, decision_function_shape, break_ties
        As in scikit-learn, but a precomputed or callable kernel is refused.
    tol : float, default=1e-3
        Bounds both the KKT violation and the duality gap relative to the primal objective.
    loss : {"hinge", "squared_hinge"}, default="hinge"
        Minimise ½‖w‖² + CΣξ, or ½‖w‖² + CΣξ².
    hard_margin : bool, default=False
        Allow no slack, whatever `C` and `loss` are. Classes that cannot be separated raise a ValueError.
    time_limit : float, default=None
        Seconds after which the best model so far is kept, with a ConvergenceWarning.
    n_jobs : int, default=None
        Threads. None and −1 mean every core or, inside a joblib worker, that worker's share.
    warm_start : bool, default=False
        Start from the last fit's α, for its support vectors that are still in the same rows of X. That saves
        time when rows were appended or C has changed. The result is certified as ever.
    verbose : bool, default=False
        Print each machine's certificate after the fit.
    probability : bool, default=False
        Fit `predict_proba` on five folds. This never changes `predict`.
    random_state : int or RandomState, default=None
        Shuffles those folds.
    shrinking, cache_size, max_iter
        No effect. The fit runs to the optimum, and `time_limit` is the way to bound it.

    Attributes
    ----------
    certificates_ : list of Certificate
        One for each machine, in the order of `intercept_`.
    converged_ : bool
        Whether every certificate shows an optimum.
    classes_, class_weight_, n_support_ : arrays of shape (classes,)
    support_ : array of shape (support vectors,)
    support_vectors_ : array of shape (support vectors, features)
    dual_coef_ : array of shape (classes − 1, support vectors)
    intercept_, n_iter_ : arrays of shape (machines,)
    fit_status_, shape_fit_, n_features_in_, feature_names_in_
        All in scikit-learn's order and with its signs.
    """

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: KernelName = "rbf",
        degree: int = 3,
        gamma: float | Literal["scale", "auto"] = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        probability: bool = False,
        tol: float = 1e-3,
        cache_size: float = 200,
        class_weight: dict[Any, float] | Literal["balanced"] | None = None,
        verbose: bool | int = False,
        max_iter: int = -1,
        decision_function_shape: Literal["ovr", "ovo"] = "ovr",
        break_ties: bool = False,
        random_state: int | np.random.RandomState | None = None,
        loss: Literal["hinge", "squared_hinge"] = "hinge",
        hard_margin: bool = False,
        time_limit: float | None = None,
        n_jobs: int | None = None,
        warm_start: bool = False,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.shrinking = shrinking
        self.probability = probability
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.verbose = verbose
        self.max_iter = max_iter
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.random_state = random_state
        self.loss = loss
        self.hard_margin = hard_margin
        self.time_limit = time_limit
        self.n_jobs = n_jobs
        self.warm_start = warm_start

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({"warm_start": False} | state)  # 0.1.0 had no such parameter

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """X has shape (rows, features), dense or sparse. `sample_weight` multiplies C row by row."""
        # A fit that fails or is interrupted must not leave the last model under the new feature names.
        last = self.__dict__.pop("_evaluator", None)
        # Not get_params(), which lists only what a subclass's constructor takes.
        parameters = vars(self)
        check_parameters(parameters)
        X, labels = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64, order="C")
        X, n_threads = as_matrix(X), thread_count(self.n_jobs)
        targets = encode_targets(labels, sample_weight, self.class_weight)
        budget = Budget(Control(self.time_limit, threads=lambda: n_threads))
        options, start = solver_options(parameters, X), None
        if self.warm_start and last:
            start = start_from(last.svm, parameters.get("_fitted_C", options.C), X, targets.y, options.C)
        result = fit_svm(X, targets.y, options, targets.weights, budget.part(1), start)
        self._sigmoids = None
        if wants_probability(self.probability):
            self._sigmoids = fit_probabilities(X, targets, result, budget, self.random_state)

        self.classes_, self.class_weight_, self.shape_fit_ = targets.classes, targets.class_weights, X.shape
        self._set_attributes(result, sparse=issparse(X))
        self._report()
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """The label of each row. A tie in votes goes to the earliest class, unless `break_ties` is set."""
        check_is_fitted(self)
        if self.break_ties and self.decision_function_shape == "ovo":
            raise ValueError("break_ties must be False when decision_function_shape is 'ovo'.")
        if self.break_ties and len(self.classes_) > 2:
            winners = self.decision_function(X).argmax(axis=1)
        else:
            winners = self._votes(X, keep_pairs=False).winners
        labels: NDArray[Any] = self.classes_[winners]
        return labels

    def decision_function(self, X: Any) -> Floats:
        """With two classes, shape (rows,) and positive for `classes_[1]`.

        With more, "ovr" gives (rows, classes), and "ovo" gives (rows, machines) for the pairs of classes
        (0, 1), (0, 2), …, (1, 2), …, positive for the earlier class.
        """
        values = self._votes(X, keep_pairs=True).kept_values
        if len(self.classes_) == 2:
            return values.ravel()
        if self.decision_function_shape == "ovo":
            return -values
        return conventions.one_vs_rest(values, len(self.classes_))

    @available_if(lambda self: wants_probability(self.probability))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        """Shape (rows, classes). `predict` follows the votes, so it may not give the most probable class."""
        X = self._checked(X)
        if self._sigmoids is None:
            raise NotFittedError("predict_proba is not available when fitted with probability=False")
        predict, threads = self._evaluator.predictor.predict, lambda: thread_count(self.n_jobs)
        parts = row_batches(X.shape[0], len(self.classes_))
        values = (predict(X[part], True, threads).kept_values for part in parts)
        return np.vstack([self._sigmoids.probabilities(each) for each in values])

    @available_if(lambda self: wants_probability(self.probability))  # type: ignore[untyped-decorator]
    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithm of `predict_proba`, which is always finite."""
        return np.asarray(np.log(self.predict_proba(X)))

    @property
    def coef_(self) -> Any:
        """w, of shape (machines, features). Read-only, and only for the linear kernel."""
        check_is_fitted(self)
        svm = self._evaluator.svm
        if not isinstance(svm.kernel, Linear):
            raise AttributeError("coef_ is only available when using a linear kernel")
        sparse = issparse(self.support_vectors_)
        weights = conventions.in_container(conventions.primal_coefficients(svm), sparse=sparse)
        (weights.data if sparse else weights).flags.writeable = False
        return weights

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_evaluator")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _set_attributes(self, result: SvmFit, *, sparse: bool) -> None:
        svm, order = result.model, conventions.support_order(result.model)
        self.support_ = svm.support_rows[order].astype(np.int32)
        self.support_vectors_ = conventions.in_container(svm.support_vectors[order], sparse=sparse)
        self.n_support_ = np.bincount(svm.support_classes, minlength=svm.n_classes).astype(np.int32)
        self.dual_coef_ = conventions.in_container(conventions.dual_coefficients(svm), sparse=sparse)
        self.intercept_ = conventions.machine_sign(svm.n_classes) * svm.intercepts
        self.certificates_, self.converged_ = result.certificates, result.converged
        self.n_iter_ = np.array([proof.iterations for proof in result.certificates])
        self.fit_status_ = int(not result.converged)
        self._evaluator, self._fitted_C = Evaluator(svm), result.options.C

    def _report(self) -> None:
        if self.verbose:
            pairs = class_pairs(len(self.classes_))
            for (earlier, later), proof in zip(pairs, self.certificates_, strict=True):
                print(f"[svmd] {self.classes_[earlier]} against {self.classes_[later]}: {proof}")
        stops = Counter(proof.stop_reason for proof in self.certificates_ if not proof.converged)
        for reason, count in stops.items():
            warnings.warn(
                f"{count} of {len(self.certificates_)} machines did not converge. " + advice(reason),
                ConvergenceWarning,
                stacklevel=3,
            )

    def _checked(self, X: Any) -> Any:
        check_is_fitted(self)
        return validate_data(self, X, accept_sparse="csr", dtype=np.float64, order="C", reset=False)

    def _votes(self, X: Any, *, keep_pairs: bool) -> Votes:
        X = self._checked(X)
        return self._evaluator.predictor.predict(X, keep_pairs, lambda: thread_count(self.n_jobs))
