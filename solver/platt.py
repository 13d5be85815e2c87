"""Where the pickles of 0.1.0 look for their sigmoids."""

from svmd.solver.probability.platt import Sigmoids

__all__ = ["Sigmoids"]
