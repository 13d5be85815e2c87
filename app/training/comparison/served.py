"""The families that /train serves, fitted by the same code. Their settings are options of /train."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from svmd.app.learning.algorithms.registry import ALGORITHMS
from svmd.app.training.comparison.family import PREDICTED_AT_ONCE, Classifier, Rows, Settings, Turn
from svmd.solver.kernels.functions import resolve_gamma
from svmd.solver.matrices import Floats, Indices, Matrix, slices
from svmd.solver.one_vs_one import class_margins
from svmd.solver.probability.platt import fit_sigmoids


@dataclass(frozen=True)
class Served:
    algorithm: str
    candidates: Callable[[Matrix], list[Settings]]
    defaults: Settings

    def fit(self, rows: Rows, settings: Settings, turn: Turn) -> Classifier:
        algorithm = ALGORITHMS[self.algorithm]
        options = self.defaults | settings | {"algorithm": self.algorithm, "seed": turn.seed}
        fitted = algorithm.fit(rows.X, rows.y, rows.weights, options, turn.control())
        predictor = algorithm.load_predictor(fitted.predictor)

        def classify(X: Matrix) -> tuple[Indices, Floats]:
            winners, values = [], []
            for part in slices(X.shape[0], PREDICTED_AT_ONCE):
                turn.check()
                votes = predictor.predict(X[part], keep_pairs=True)
                winners.append(votes.winners)
                values.append(votes.kept_values)
            return np.concatenate(winners), np.concatenate(values)

        return classify

    def calibrate(self, held_y: Indices, held_values: Floats) -> Callable[[Floats], Floats]:
        return fit_sigmoids(held_y, class_margins(held_y, held_values, int(held_y.max()) + 1)).probabilities


def served_families(defaults: Settings) -> dict[str, Served]:
    """`defaults` holds every option of /train."""
    return {
        "logistic_regression": Served("logistic_regression", _logistic_regressions, defaults),
        "boosted_stumps": Served("adaboost", _boosted_stumps, defaults),
        "svm": Served("svm", _svms, defaults),
    }


def _logistic_regressions(_: Matrix) -> list[Settings]:
    return [{"C": C} for C in (1.0, 0.1, 10.0, 0.01, 100.0)]


def _boosted_stumps(_: Matrix) -> list[Settings]:
    return [
        {"rounds": rounds, "depth": 1, "learning_rate": rate, "confidence_rated": rated}
        for rounds, rate, rated in (
            (200, 1.0, False),
            (50, 1.0, False),
            (200, 0.1, True),
            (200, 0.5, True),
            (400, 1.0, True),
        )
    ]


def _svms(X: Matrix) -> list[Settings]:
    scale = resolve_gamma("scale", X)
    radial = [
        {"kernel": "rbf", "C": C, "gamma": float(f"{scale * times:.3g}")}
        for C, times in ((1.0, 1), (10.0, 1), (100.0, 0.1), (3.0, 3))
    ]
    return [*radial, {"kernel": "linear", "C": 1.0}]
