"""Support vector machines that carry a proof of their optimality."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from svmd import svm
    from svmd.svm import SVC, SVR, LinearSVC, LinearSVR, NuSVC, NuSVR, OneClassSVM, l1_min_c

__version__ = "0.2.0"
__all__ = ["SVC", "SVR", "LinearSVC", "LinearSVR", "NuSVC", "NuSVR", "OneClassSVM", "l1_min_c", "svm"]


def __getattr__(name: str) -> Any:
    """Imports on first use, so that the service does not wait for scikit-learn."""
    if name not in __all__:
        raise AttributeError(f"module 'svmd' has no attribute {name!r}")
    estimators = import_module("svmd.svm")
    return estimators if name == "svm" else getattr(estimators, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
