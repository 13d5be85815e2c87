"""The kernel regressors."""

from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from svmd.kernel_svm import Gamma, KernelChoice, KernelSvm
from svmd.solver.matrices import Floats
from svmd.solver.placement import Device
from svmd.solver.svm.one_machine import fit_svr
from svmd.targets import real_targets, row_weights


class KernelRegressor(RegressorMixin, KernelSvm):  # type: ignore[misc]
    C: float

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """X has shape (rows, features), dense or sparse. `sample_weight` multiplies C row by row."""
        self._begin_fit()
        rows = self._accept(X)
        targets, weights = real_targets(y, self.shape_fit_[0]), row_weights(sample_weight, self.shape_fit_[0])
        given = self._training_input(rows)
        options = self._options(given, C=float(self.C), **self._form())
        with self._placed(given) as control:
            result = fit_svr(given.X, targets, options, weights, control)
        self.epsilon_, self.n_iter_ = float(result.options.epsilon), int(result.certificates[0].iterations)
        self._certify(self._keep(result, given), ["regression"])
        return self

    def predict(self, X: Any) -> Floats:
        """f(x), of shape (rows,)."""
        return self._values(X)

    def _form(self) -> dict[str, Any]:
        """The solver's options that differ between the regressors."""
        raise NotImplementedError


class SVR(KernelRegressor):
    """Regression that ignores errors of up to ε. Its other parameters and attributes are those of SVC.

    Parameters
    ----------
    C : float, default=1.0
        The cost of each unit of error beyond ε. It must be finite.
    epsilon : float, default=0.1
        Half the width of the tube, in the units of y.

    Attributes
    ----------
    epsilon_ : float
        The ε of the fit.
    dual_coef_ : array of shape (1, support vectors)
    intercept_, n_support_ : arrays of shape (1,)
    n_iter_ : int
    """

    def __init__(
        self,
        *,
        kernel: KernelChoice = "rbf",
        degree: int = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        C: float = 1.0,
        epsilon: float = 0.1,
        shrinking: bool = True,
        cache_size: float = 200,
        verbose: bool | int = False,
        max_iter: int = -1,
        time_limit: float | None = None,
        n_jobs: int | None = None,
        landmarks: int | None = None,
        device: Device = "cpu",
        scheduler: str | None = None,
    ) -> None:
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.tol = tol
        self.C = C
        self.epsilon = epsilon
        self.shrinking = shrinking
        self.cache_size = cache_size
        self.verbose = verbose
        self.max_iter = max_iter
        self.time_limit = time_limit
        self.n_jobs = n_jobs
        self.landmarks = landmarks
        self.device = device
        self.scheduler = scheduler

    def _form(self) -> dict[str, Any]:
        return {"epsilon": float(self.epsilon), "landmarks": self.landmarks}


class NuSVR(KernelRegressor):
    """Regression that finds its own ε, and gives it as `epsilon_`. It is otherwise like SVR.

    Parameters
    ----------
    nu : float, default=0.5
        At least this share of the rows are support vectors, and at most this share are outside the tube.
    """

    def __init__(
        self,
        *,
        nu: float = 0.5,
        C: float = 1.0,
        kernel: KernelChoice = "rbf",
        degree: int = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        tol: float = 1e-3,
        cache_size: float = 200,
        verbose: bool | int = False,
        max_iter: int = -1,
        time_limit: float | None = None,
        n_jobs: int | None = None,
        device: Device = "cpu",
        scheduler: str | None = None,
    ) -> None:
        self.nu = nu
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.shrinking = shrinking
        self.tol = tol
        self.cache_size = cache_size
        self.verbose = verbose
        self.max_iter = max_iter
        self.time_limit = time_limit
        self.n_jobs = n_jobs
        self.device = device
        self.scheduler = scheduler

    def _form(self) -> dict[str, Any]:
        return {"nu": float(self.nu)}
