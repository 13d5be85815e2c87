"""What every estimator does before and after it calls the solver."""

import math
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from svmd.cores import thread_count
from svmd.parameters import SHARED_RULES, Rule, check_parameters
from svmd.solver.certificate import Certificate, advice
from svmd.solver.control import Control
from svmd.solver.matrices import Matrix, as_matrix

_ROWS = {"accept_sparse": "csr", "dtype": np.float64, "order": "C"}


class BaseSvm(BaseEstimator):  # type: ignore[misc]
    """A subclass's `fit` starts with `_begin_fit` and ends with `_certify`."""

    _rules: ClassVar[Mapping[str, Rule]] = SHARED_RULES
    _model_attribute: ClassVar[str]  # present only after a successful fit

    max_iter: int
    time_limit: float | None
    n_jobs: int | None
    verbose: bool | int

    def __sklearn_is_fitted__(self) -> bool:
        return self._model_attribute in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _begin_fit(self) -> Any:
        """Checks the parameters. Removes the last model, and returns it or None."""
        # A fit that fails or is interrupted must not leave the last model under the new feature names.
        last = self.__dict__.pop(self._model_attribute, None)
        # Not get_params(), which lists only what a subclass's constructor takes.
        check_parameters(type(self).__name__, vars(self), self._rules)
        return last

    def _training_rows(self, X: Any) -> Matrix:
        return as_matrix(validate_data(self, X, **_ROWS))

    def _new_rows(self, X: Any) -> Matrix:
        check_is_fitted(self)
        return as_matrix(validate_data(self, X, reset=False, **_ROWS))

    def _threads(self) -> int:
        return thread_count(self.n_jobs)

    def _control(self) -> Control:
        n_threads = self._threads()
        return Control(self.time_limit, threads=lambda: n_threads)

    def _step_limit(self) -> float:
        return math.inf if self.max_iter is None or self.max_iter < 0 else self.max_iter

    def _certify(self, certificates: list[Certificate], names: Iterable[str]) -> None:
        """Keeps the certificates and warns of any that fell short. `names` has one for each machine."""
        self.certificates_ = certificates
        stops = Counter(proof.stop_reason for proof in certificates if not proof.converged)
        self.converged_ = not stops
        if self.verbose:
            for name, proof in zip(names, certificates, strict=True):
                print(f"[svmd] {name}: {proof}")
        for reason, count in stops.items():
            message = f"{count} of {len(certificates)} machines did not converge. {advice(reason)}"
            if reason == "max_iter":  # scripts filter scikit-learn's warning by its first words
                message = f"Solver terminated early (max_iter={self.max_iter}). {message}"
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
