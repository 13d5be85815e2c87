"""Kernel values, with no knowledge of labels."""

from svmd.solver.kernels.functions import Kernel

__all__ = ["Kernel"]  # the pickles of 0.1.0 look for it here
