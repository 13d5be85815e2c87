"""The kernel classifiers. Pickles name this module, so SVC stays in it."""

import math
import warnings
from typing import Any, Literal

import numpy as np

from svmd.classifier import KernelClassifier
from svmd.evaluator import Evaluator
from svmd.kernel_input import TrainingInput
from svmd.kernel_svm import Gamma, KernelChoice
from svmd.solver.control import Control
from svmd.solver.model import SvmFit, SvmModel
from svmd.solver.placement import Device
from svmd.solver.svm.classification import fit_svm
from svmd.solver.svm.warm_start import start_from
from svmd.targets import Targets


class SVC(KernelClassifier):
    """A support vector classifier that stands in for `sklearn.svm.SVC` and proves its optimality.

    Parameters
    ----------
    C, degree, gamma, coef0, class_weight, decision_function_shape, break_ties
        As in scikit-learn.
    kernel : {"linear", "rbf", "poly", "sigmoid", "precomputed"} or callable, default="rbf"
        With "precomputed", X holds kernel values, with a column for each training row. A callable gets
        two collections of rows, of any type, and returns that matrix.
        A matrix of up to 5,000 rows is checked for eigenvalues below −10⁻⁶ times its largest entry. If it
        has one, or is larger, `duality_gap` is None.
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
    landmarks : int, default=None
        Fit the best model on at most this many of the rows, in time that is linear in the number of rows.
        It needs a soft margin and a definite, named kernel. The linear kernel ignores it.
    device : {"cpu", "cuda"}, default="cpu"
        Where the kernel products of fits and of batch predictions run. "cuda" needs CuPy and a GPU.
    scheduler : str, default=None
        The address of a Dask scheduler, whose workers then share the rows of a large fit.
    warm_start : bool, default=False
        Start from the last fit's α, for its support vectors that are still in the same rows of X. That saves
        time when rows were appended or C has changed. The result is certified as usual. A fit with landmarks
        neither uses a start nor gives one.
    verbose : bool, default=False
        Print each machine's certificate after the fit.
    probability : bool, default=False
        Fit `predict_proba` on five folds. This never changes `predict`.
    random_state : int or RandomState, default=None
        Shuffles those folds.
    max_iter : int, default=-1
        Steps after which a machine stops, with a ConvergenceWarning. −1 means no limit.
    shrinking, cache_size
        No effect.

    Attributes
    ----------
    certificates_ : list of Certificate
        One for each machine, in the order of `intercept_`.
    converged_ : bool
        Whether every certificate shows an optimum.
    n_landmarks_ : int or None
        None for an exact fit. Otherwise the support vectors are the landmarks, `dual_coef_` holds their
        coefficients in f, which C does not bound, and the certificates prove the best model on them.
    computed_on_ : {"cpu", "cuda", "dask"}
        Where the fit ran. One that would gain nothing elsewhere stays on the CPU.
    classes_, class_weight_, n_support_ : arrays of shape (classes,)
    support_ : array of shape (support vectors,)
    support_vectors_ : array of shape (support vectors, features)
    dual_coef_ : array of shape (classes − 1, support vectors)
    intercept_, n_iter_ : arrays of shape (machines,)
    coef_ : array of shape (machines, features)
        Only with the linear kernel.
    probA_, probB_, fit_status_, shape_fit_, n_features_in_, feature_names_in_
        All in scikit-learn's order and with its signs.
    """

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: KernelChoice = "rbf",
        degree: int = 3,
        gamma: Gamma = "scale",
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
        landmarks: int | None = None,
        device: Device = "cpu",
        scheduler: str | None = None,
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
        self.landmarks = landmarks
        self.device = device
        self.scheduler = scheduler
        self.warm_start = warm_start

    def __setstate__(self, state: dict[str, Any]) -> None:
        added = {"warm_start": False, "landmarks": None, "device": "cpu", "scheduler": None}  # since 0.1.0
        if self._model_attribute in state:
            added |= {"n_landmarks_": None, "computed_on_": "cpu"}
        super().__setstate__(added | state)

    def _solve(
        self, given: TrainingInput, targets: Targets, control: Control, last: Evaluator | None
    ) -> SvmFit:
        # An infinite C is how scikit-learn's users ask for a hard margin.
        hard_margin = bool(self.hard_margin or math.isinf(self.C))
        C, start = 1.0 if hard_margin else float(self.C), None
        if self.warm_start and last and not (self.landmarks or self.n_landmarks_):
            assert isinstance(last.svm, SvmModel)
            start = start_from(last.svm, vars(self).get("_fitted_C", C), given.X, targets.y, C)
        self._fitted_C = C
        options = self._options(given, C=C, loss=self.loss, hard_margin=hard_margin, landmarks=self.landmarks)
        return fit_svm(given.X, targets.y, options, targets.weights, control, start)


class NuSVC(KernelClassifier):
    """A classifier that takes ν in place of C. Its other parameters and its attributes are those of SVC.

    Parameters
    ----------
    nu : float, default=0.5
        At least this share of a machine's rows are support vectors, and at most this share are inside its
        margin. A ν that the sizes of the classes do not allow, or that leaves no margin, raises a ValueError.
    class_weight
        No effect, as in scikit-learn, and it warns. Use `sample_weight`.
    """

    def __init__(
        self,
        *,
        nu: float = 0.5,
        kernel: KernelChoice = "rbf",
        degree: int = 3,
        gamma: Gamma = "scale",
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
        time_limit: float | None = None,
        n_jobs: int | None = None,
        device: Device = "cpu",
        scheduler: str | None = None,
    ) -> None:
        self.nu = nu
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
        self.time_limit = time_limit
        self.n_jobs = n_jobs
        self.device = device
        self.scheduler = scheduler

    def _solve(
        self, given: TrainingInput, targets: Targets, control: Control, last: Evaluator | None
    ) -> SvmFit:
        if self.class_weight is not None:
            message = "class_weight has no effect on NuSVC, as in scikit-learn. Pass sample_weight to fit."
            warnings.warn(message, stacklevel=3)
        options = self._options(given, nu=float(self.nu))
        return fit_svm(given.X, targets.y, options, targets.row_weights, control)
