"""A fitted model with its predictor, which is left out of pickles."""

from functools import cached_property

from svmd.solver.model import SvmModel
from svmd.solver.svm.predict import Predictor


class Evaluator:
    def __init__(self, svm: SvmModel) -> None:
        self.svm = svm

    def __reduce__(self) -> tuple[type["Evaluator"], tuple[SvmModel]]:
        return Evaluator, (self.svm,)  # the predictor is large and quick to rebuild

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor(self.svm)
