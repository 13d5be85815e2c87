"""Support vector machines that carry a proof of their optimality."""

from .estimator import SVC

__all__ = ["SVC"]
