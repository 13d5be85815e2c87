"""Support vector machines that carry a proof of their optimality."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from svmd.version import __version__ as __version__

if TYPE_CHECKING:
    from svmd import svm
    from svmd.client.client import Client
    from svmd.client.errors import SvmdError, SvmdWarning
    from svmd.client.loaded import load
    from svmd.svm import SVC, SVR, LinearSVC, LinearSVR, NuSVC, NuSVR, OneClassSVM, l1_min_c

__all__ = ["SVC", "SVR", "LinearSVC", "LinearSVR", "NuSVC", "NuSVR", "OneClassSVM", "l1_min_c", "svm"]
__all__ += ["Client", "SvmdError", "SvmdWarning", "load"]

# The names that are not in svmd.svm.
_MODULES = {
    "Client": "svmd.client.client",
    "SvmdError": "svmd.client.errors",
    "SvmdWarning": "svmd.client.errors",
    "load": "svmd.client.loaded",
}


def __getattr__(name: str) -> Any:
    """Imports on first use, so that neither the service nor the client waits for scikit-learn."""
    if name not in __all__:
        raise AttributeError(f"module 'svmd' has no attribute {name!r}")
    module = import_module(_MODULES.get(name, "svmd.svm"))
    return module if name == "svm" else getattr(module, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
