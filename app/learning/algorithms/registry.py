"""The classifiers by the name that requests and stored models use."""

from svmd.app.learning.algorithms.adaboost import AdaBoost
from svmd.app.learning.algorithms.interface import Algorithm
from svmd.app.learning.algorithms.logistic import Logistic
from svmd.app.learning.algorithms.svm import Svm

ALGORITHMS: dict[str, Algorithm] = {each.name: each for each in (Svm(), AdaBoost(), Logistic())}
