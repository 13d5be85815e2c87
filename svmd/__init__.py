"""Support vector machines that carry a proof of their optimality."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from svmd.estimator import SVC

__version__ = "0.2.0"
__all__ = ["SVC"]

# Imported on first use, so that the service does not wait for scikit-learn.
_MODULES = {"SVC": "svmd.estimator"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'svmd' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
