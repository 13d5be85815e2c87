"""Stands in for the module `sklearn.svm`."""

from svmd.estimator import SVC, NuSVC
from svmd.linear import LinearSVC, LinearSVR, l1_min_c
from svmd.one_class import OneClassSVM
from svmd.regression import SVR, NuSVR

__all__ = ["SVC", "SVR", "LinearSVC", "LinearSVR", "NuSVC", "NuSVR", "OneClassSVM", "l1_min_c"]
