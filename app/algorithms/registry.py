"""The algorithms by the name that requests and stored models use."""

from app.algorithms.interface import Algorithm
from app.algorithms.svm import Svm

ALGORITHMS: dict[str, Algorithm] = {"svm": Svm()}
