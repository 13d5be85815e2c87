"""svmd and its peers behind one interface, each given the same problem and tolerance."""

import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

import sklearn.svm
from sklearn.exceptions import ConvergenceWarning

import svmd
from benchmarks.problems import Labels, Problem
from svmd.solver.matrices import Matrix

TOL = 1e-3
PEER_CACHE_MB = 2000


@dataclass(frozen=True)
class Fitted:
    """`converged` is the contender's own claim; None where it makes none."""

    predict: Callable[[Matrix], Labels]
    converged: bool | None


@dataclass(frozen=True)
class Contender:
    title: str
    fit: Callable[[Problem, Matrix, Labels], Fitted]
    python: Path | None = None  # of another environment, in which it is measured


def _fit_svmd(problem: Problem, X: Matrix, y: Labels, **hardware: str | int) -> Fitted:
    parameters = _parameters(problem) | ({"loss": problem.loss} if problem.kernel == "linear" else {})
    model = getattr(svmd, problem.estimator)(**parameters, **hardware).fit(X, y)
    return Fitted(model.predict, model.converged_)


def _parameters(problem: Problem) -> dict[str, Any]:
    cost = {"nu": problem.nu} if problem.estimator in ("NuSVC", "OneClassSVM") else {"C": problem.C}
    kernel = {"kernel": problem.kernel, "gamma": problem.gamma, "cache_size": PEER_CACHE_MB}
    return {"tol": TOL, **cost, **({} if problem.estimator == "LinearSVC" else kernel)}


def _fit_libsvm(problem: Problem, X: Matrix, y: Labels) -> Fitted:
    model = getattr(sklearn.svm, problem.estimator)(**_parameters(problem)).fit(X, y)
    return Fitted(model.predict, model.fit_status_ == 0)


def _fit_liblinear(problem: Problem, X: Matrix, y: Labels) -> Fitted:
    model = sklearn.svm.LinearSVC(C=problem.C, loss=problem.loss, tol=TOL, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(X, y)
    return Fitted(model.predict, bool(model.n_iter_ < model.max_iter))


def _fit_onedal(problem: Problem, X: Matrix, y: Labels) -> Fitted:
    from sklearnex import svm  # imported late, so that only its own process has its threads

    with _requiring_onedal():
        model = getattr(svm, problem.estimator)(**_parameters(problem), n_jobs=-1).fit(X, y)

    def predict(rows: Matrix) -> Labels:
        with _requiring_onedal():
            labels: Labels = model.predict(rows)
        return labels

    return Fitted(predict, None)


@contextmanager
def _requiring_onedal() -> Iterator[None]:
    """scikit-learn-intelex falls back to LIBSVM, and says which of the two ran only in its log."""
    log, logger = BufferingHandler(capacity=1000), logging.getLogger("sklearnex")
    logger.handlers, logger.propagate = [log], False
    logger.setLevel(logging.INFO)
    yield
    messages = [record.getMessage() for record in log.buffer]
    if not any("svm" in message and "running accelerated version" in message for message in messages):
        raise RuntimeError(f"scikit-learn-intelex did not use oneDAL: {messages}")


def baseline(python: Path) -> Contender:
    """The svmd that is installed for another Python."""
    return Contender("baseline", _fit_svmd, python)


def on_device(device: str) -> Contender:
    """svmd, for a problem with a kernel."""
    return SVMD if device == "cpu" else Contender(SVMD.title, partial(_fit_svmd, device=device))


def on_cores(count: int) -> Contender:
    return Contender(f"svmd on {count} of the cores", partial(_fit_svmd, n_jobs=count))


SVMD = Contender("svmd", _fit_svmd)
PEERS = {
    "libsvm": Contender("LIBSVM", _fit_libsvm),
    "onedal": Contender("oneDAL", _fit_onedal),
    "liblinear": Contender("LIBLINEAR", _fit_liblinear),
}
