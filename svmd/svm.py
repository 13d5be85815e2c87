"""Stands in for the module `sklearn.svm`."""

from svmd.estimator import SVC, NuSVC
from svmd.one_class import OneClassSVM
from svmd.regression import SVR, NuSVR

__all__ = ["SVC", "SVR", "NuSVC", "NuSVR", "OneClassSVM"]
