"""A classifier's answers: labels, margins and, if it has them, probabilities."""

import math

import numpy as np

from svmd.app.data.tables.labels import Label
from svmd.app.errors import ProblemError
from svmd.app.learning.algorithms.interface import Predictor
from svmd.app.learning.algorithms.one_vs_rest import OneVsRestPredictor, pair_values
from svmd.app.learning.calibration.calibrated import Calibration
from svmd.app.learning.tasks.answers import Answerer, Answers
from svmd.solver.matrices import Floats, Matrix
from svmd.solver.one_vs_one import Votes, row_batches
from svmd.solver.probability.coupling import coupling_cost

MAX_CLASS_VALUES = 1 << 25  # probabilities or class scores in one reply
HAS_RULE = "has_rule"  # a key of a loaded predictor's facts, beside its boundary


class ClassAnswerer(Answerer):
    labels: list[Label]
    _by_votes = True

    def __init__(
        self, predictor: Predictor, classes: list[Label], calibration: Calibration | None, has_rule: bool
    ) -> None:
        self._predictor, self.labels, self._calibration = predictor, classes, calibration
        self._binary, self._has_rule = len(classes) == 2, has_rule
        self.nbytes, self.cost_per_row = predictor.nbytes, predictor.cost_per_row
        self.outputs = {"predictions": ()}
        if self._binary:
            self.outputs["decision_values"] = ()
        self.outputs |= {"distances": (), "inside_margin": ()}
        if calibration:
            self.outputs["probabilities"] = (len(classes),)
            self.nbytes += calibration.to_bundle().nbytes
            self.cost_per_row += coupling_cost(len(classes))
        self.outputs["pair_decision_values"] = (math.comb(len(classes), 2),)

    def answer(self, X: Matrix, keep_pairs: bool = False) -> Answers:
        if self._calibration is None:
            return self._answers(self._predictor.predict(X, keep_pairs), keep_pairs)
        self._check_size(X, "probabilities")
        votes, probabilities = self._calibration.predict(self._predictor, X, keep_pairs)
        return self._answers(votes, keep_pairs, probabilities)

    def _answers(self, votes: Votes, keep_pairs: bool, probabilities: Floats | None = None) -> Answers:
        values = votes.kept_values.ravel() if self._binary else None
        pairs = votes.pair_values if keep_pairs else None
        answers = Answers(votes.winners, values, votes.distances, votes.inside_margin, probabilities, pairs)
        if self._calibration is None or probabilities is None or self._has_rule:
            return answers
        warnings = self._calibration.disagreements(votes.winners, probabilities, self.labels, self._by_votes)
        return answers._replace(warnings=warnings)

    def _check_size(self, X: Matrix, what: str) -> None:
        if X.shape[0] > (limit := MAX_CLASS_VALUES // len(self.labels)):
            detail = f"With its {what} this model takes {limit:,} rows at a time. Send them in parts."
            raise ProblemError("reply_too_large", detail)


class OneVsRestAnswerer(ClassAnswerer):
    _predictor: OneVsRestPredictor
    _by_votes = False

    def __init__(
        self, predictor: Predictor, classes: list[Label], calibration: Calibration | None, has_rule: bool
    ) -> None:
        super().__init__(predictor, classes, calibration, has_rule)
        self.outputs["class_scores"] = (len(classes),)

    def answer(self, X: Matrix, keep_pairs: bool = False) -> Answers:
        self._check_size(X, "class scores")
        scores, probabilities = self._predictor.scores(X), None
        if self._calibration:
            probabilities = np.empty_like(scores)
            for part in row_batches(*scores.shape):
                probabilities[part] = self._calibration.sigmoids.probabilities(pair_values(scores[part]))
        answers = self._answers(self._predictor.vote(scores, keep_pairs), keep_pairs, probabilities)
        return answers._replace(class_scores=scores)
