"""The one-class SVM, which finds unusual rows."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import OutlierMixin

from svmd.kernel_svm import Gamma, KernelChoice, KernelSvm
from svmd.solver.matrices import Floats, Indices
from svmd.solver.placement import Device
from svmd.solver.svm.one_machine import fit_one_class
from svmd.targets import row_weights


class OneClassSVM(OutlierMixin, KernelSvm):  # type: ignore[misc]
    """Learns the region where the rows lie. Its other parameters and attributes are those of SVR.

    Parameters
    ----------
    nu : float, default=0.5
        At least this share of the rows are support vectors, and at most this share are outside the region.
        A training row on its boundary may be predicted either way, as in scikit-learn.

    Attributes
    ----------
    offset_ : array of shape (1,)
        `score_samples` minus `decision_function`.
    """

    def __init__(
        self,
        *,
        kernel: KernelChoice = "rbf",
        degree: int = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        nu: float = 0.5,
        shrinking: bool = True,
        cache_size: float = 200,
        verbose: bool | int = False,
        max_iter: int = -1,
        time_limit: float | None = None,
        n_jobs: int | None = None,
        device: Device = "cpu",
        scheduler: str | None = None,
    ) -> None:
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.tol = tol
        self.nu = nu
        self.shrinking = shrinking
        self.cache_size = cache_size
        self.verbose = verbose
        self.max_iter = max_iter
        self.time_limit = time_limit
        self.n_jobs = n_jobs
        self.device = device
        self.scheduler = scheduler

    def fit(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """X has shape (rows, features), dense or sparse. y is ignored."""
        self._begin_fit()
        rows = self._accept(X)
        weights = row_weights(sample_weight, self.shape_fit_[0])
        given = self._training_input(rows)
        options = self._options(given, nu=float(self.nu))
        with self._placed(given) as control:
            result = fit_one_class(given.X, options, weights, control)
        self.offset_, self.n_iter_ = -result.model.intercepts, int(result.certificates[0].iterations)
        self._certify(self._keep(result, given), ["one class"])
        return self

    def predict(self, X: Any) -> Indices:
        """1 for a row inside the region, and −1 for any other."""
        return np.where(self.decision_function(X) > 0, 1, -1).astype(np.intp)

    def decision_function(self, X: Any) -> Floats:
        """Of shape (rows,), and positive inside the region."""
        return self._values(X)

    def score_samples(self, X: Any) -> Floats:
        """Σα·K(support vector, x), which is lower for a more unusual row."""
        return self.decision_function(X) + self.offset_
