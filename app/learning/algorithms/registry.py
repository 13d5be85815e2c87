"""The algorithms by the name that requests and stored models use."""

from svmd.app.learning.algorithms.adaboost import AdaBoost
from svmd.app.learning.algorithms.interface import Algorithm
from svmd.app.learning.algorithms.logistic import Logistic
from svmd.app.learning.algorithms.svm import Svm
from svmd.app.learning.options import Options

ALGORITHMS: dict[str, Algorithm] = {each.name: each for each in (Svm(), AdaBoost(), Logistic())}


def unused_options(options: Options) -> dict[str, str]:
    """The options that have no effect on this request, each with the reason."""
    name = options["algorithm"]
    chosen = ALGORITHMS[name]
    foreign = [each for other in ALGORITHMS.values() for each in other.options if each not in chosen.options]
    return dict.fromkeys(foreign, f"the {name} algorithm does not use it") | chosen.unused_options(options)
