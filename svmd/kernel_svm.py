"""What the estimators that take a kernel share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Literal, TypeAlias

import numpy as np
from scipy.sparse import issparse
from sklearn.utils.validation import check_is_fitted

from svmd import conventions
from svmd.base import BaseSvm
from svmd.evaluator import Evaluator
from svmd.kernel_input import BoundKernel, KernelFunction, TrainingInput, shape_of
from svmd.parameters import KERNEL_RULES, is_among
from svmd.solver.certificate import Certificate
from svmd.solver.control import Control
from svmd.solver.kernels.functions import KernelName, Linear, make_kernel, resolve_gamma
from svmd.solver.matrices import Floats, Matrix
from svmd.solver.model import ExpansionFit, SvmFit
from svmd.solver.open_placement import open_placement
from svmd.solver.options import SvmOptions
from svmd.solver.placement import Device

KernelChoice: TypeAlias = KernelName | Literal["precomputed"] | KernelFunction
Gamma: TypeAlias = float | Literal["scale", "auto"]


class KernelSvm(BaseSvm):
    _rules = KERNEL_RULES
    _model_attribute = "_evaluator"

    kernel: KernelChoice
    degree: int
    gamma: Gamma
    coef0: float
    tol: float
    device: Device
    scheduler: str | None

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

    @property
    def _gamma(self) -> float:
        """The value of "scale" or "auto", under the name that scripts for scikit-learn read."""
        check_is_fitted(self)
        return self._evaluator.svm.kernel.gamma

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        # This makes cross-validation take a fold's columns as well as its rows.
        tags.input_tags.pairwise = is_among(self.kernel, "precomputed")
        tags.input_tags.sparse = not tags.input_tags.pairwise
        return tags

    def _accept(self, X: Any) -> Any:
        """The checked training rows. Sets `shape_fit_`."""
        if callable(self.kernel):  # only the function knows what a row may be
            for stale in ("n_features_in_", "feature_names_in_"):
                self.__dict__.pop(stale, None)
        else:
            if self.kernel == "precomputed" and issparse(X):
                raise TypeError("Sparse precomputed kernels are not supported. Pass K.toarray().")
            X = self._training_rows(X)
        self.shape_fit_ = shape_of(X)
        return X

    def _training_input(self, rows: Any) -> TrainingInput:
        """Call it after checking the other arguments, since it may compute the whole kernel matrix."""
        if callable(self.kernel):
            return TrainingInput.from_function(BoundKernel(self.kernel, rows))
        if self.kernel == "precomputed":
            return TrainingInput.from_matrix(rows)
        gamma = 1.0 if self.kernel == "linear" else resolve_gamma(self.gamma, rows)
        return TrainingInput(rows, make_kernel(self.kernel, gamma, int(self.degree), float(self.coef0)))

    def _options(self, given: TrainingInput, **problem: Any) -> SvmOptions:
        return SvmOptions(given.kernel, tol=float(self.tol), max_iter=self._step_limit(), **problem)

    @contextmanager
    def _placed(self, given: TrainingInput) -> Iterator[Control]:
        """The control of a fit, with its GPU or cluster open. Sets `computed_on_`."""
        with open_placement(self.device, self.scheduler) as placement:
            yield replace(self._control(), backend=given.backend or placement)
            self.computed_on_ = placement.computed_on

    def _keep(self, result: SvmFit | ExpansionFit, given: TrainingInput) -> list[Certificate]:
        """Sets the fitted attributes, and returns the certificates."""
        svm, sparse = result.model, issparse(given.X)
        order = conventions.support_order(svm)
        self.support_ = svm.support_rows[order].astype(np.int32)
        vectors = svm.support_vectors[order] if svm.kernel.from_features else np.empty((0, 0))
        self.support_vectors_ = conventions.in_container(vectors, sparse=sparse)
        self.n_support_ = conventions.support_counts(svm)
        self.dual_coef_ = conventions.in_container(conventions.dual_coefficients(svm), sparse=sparse)
        self.intercept_ = conventions.machine_sign(svm) * svm.intercepts
        self.n_landmarks_ = None if result.certificates[0].landmarks is None else len(order)
        self.fit_status_ = int(not result.converged)
        self._evaluator = Evaluator(svm, given.function)
        return [given.restricted(certificate) for certificate in result.certificates]

    def _prepared(self, X: Any) -> tuple[Any, Matrix]:
        """A predictor, and X as it takes it."""
        check_is_fitted(self)
        function = self._evaluator.function
        return self._evaluator.prepare(function.values(X) if function else self._new_rows(X), self.device)

    def _values(self, X: Any) -> Floats:
        """f(x) of a model that has one machine."""
        predictor, rows = self._prepared(X)
        values: Floats = predictor.values(rows, self._threads)
        return values.ravel()
