"""A fitted model with its predictor, which is left out of pickles."""

from functools import cached_property

from svmd.solver import model
from svmd.solver.svm import predict as prediction


class Evaluator:
    def __init__(self, svm: model.SvmModel) -> None:
        self.svm = svm

    def __reduce__(self) -> tuple[type["Evaluator"], tuple[model.SvmModel]]:
        return Evaluator, (self.svm,)  # the predictor is large and quick to rebuild

    @cached_property
    def predictor(self) -> prediction.Predictor:
        return prediction.Predictor(self.svm)
