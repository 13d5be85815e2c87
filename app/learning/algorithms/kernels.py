"""From a request's options to the solver's kernel."""

from typing import Any

from svmd.app.learning.options import Options, pick
from svmd.solver.kernels.functions import KERNELS, Kernel, Polynomial, make_kernel, resolve_gamma
from svmd.solver.matrices import Matrix

KERNEL_OPTIONS = ("kernel", "gamma", "degree", "coef0")


def unused_kernel_options(kernel: str) -> dict[str, str]:
    names = [name for name in Polynomial.parameters if name not in KERNELS[kernel].parameters]
    return dict.fromkeys(names, f"the {kernel} kernel does not use it")


def with_numeric_gamma(used: dict[str, Any], X: Matrix) -> dict[str, Any]:
    return used | {"gamma": resolve_gamma(used["gamma"], X)} if "gamma" in used else used


def kernel_of(options: Options) -> Kernel:
    """If the kernel has a gamma, `options` must give it as a number."""
    return make_kernel(options["kernel"], **pick(options, KERNELS[options["kernel"]].parameters))
