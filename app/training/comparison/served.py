"""The families that /train serves, fitted by its code and calibrated by Platt scaling (Platt, 1999)."""

from collections.abc import Callable
from dataclasses import dataclass

from svmd.app.learning.algorithms.adaboost import AdaBoost
from svmd.app.learning.algorithms.interface import Algorithm
from svmd.app.learning.algorithms.logistic import Logistic
from svmd.app.learning.algorithms.svm import Svm
from svmd.app.learning.options import Options, override
from svmd.app.training.comparison.family import Classifier, FitContext, Rows, Settings, ToProbabilities
from svmd.solver.control import Control
from svmd.solver.kernels.functions import resolve_gamma
from svmd.solver.matrices import Floats, Indices, Matrix
from svmd.solver.one_vs_one import class_margins
from svmd.solver.probability.platt import fit_sigmoids


@dataclass(frozen=True)
class ServedFamily:
    algorithm: Algorithm
    candidates: Callable[[Matrix], list[Settings]]
    defaults: Options

    def fit(self, rows: Rows, settings: Settings, context: FitContext) -> Classifier:
        options = override(self.defaults, settings | {"algorithm": self.algorithm.name, "seed": context.seed})
        fitted = self.algorithm.fit(rows.X, rows.y, rows.weights, options, Control(threads=context.threads))
        predictor = self.algorithm.load_predictor(fitted.predictor)

        def classify(X: Matrix) -> tuple[Indices, Floats]:
            votes = predictor.predict(X, keep_pairs=True)
            return votes.winners, votes.kept_values

        return classify

    def calibrate(self, held_y: Indices, held_values: Floats) -> ToProbabilities:
        return fit_sigmoids(held_y, class_margins(held_y, held_values, int(held_y.max()) + 1)).probabilities


def served_families(defaults: Options) -> dict[str, ServedFamily]:
    """`defaults` holds every option of /train, and a family's settings override them."""
    return {
        "logistic_regression": ServedFamily(Logistic(), _logistic_regressions, defaults),
        "boosted_stumps": ServedFamily(AdaBoost(), _boosted_stumps, defaults),
        "svm": ServedFamily(Svm(), _svms, defaults),
    }


def _logistic_regressions(_: Matrix) -> list[Settings]:
    return [{"C": C} for C in (1.0, 0.1, 10.0, 0.01, 100.0)]


def _boosted_stumps(_: Matrix) -> list[Settings]:
    choices = (200, 1.0, False), (50, 1.0, False), (200, 0.1, True), (200, 0.5, True), (400, 1.0, True)
    return [
        {"rounds": rounds, "depth": 1, "learning_rate": rate, "confidence_rated": rated}
        for rounds, rate, rated in choices
    ]


def _svms(X: Matrix) -> list[Settings]:
    scale = resolve_gamma("scale", X)
    radial = [
        {"kernel": "rbf", "C": C, "gamma": float(f"{scale * times:.3g}")}
        for C, times in ((1.0, 1), (10.0, 1), (100.0, 0.1), (3.0, 3))
    ]
    return [*radial, {"kernel": "linear", "C": 1.0}]
