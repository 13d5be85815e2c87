"""A fitted model with its predictor, which is left out of pickles."""

from functools import cached_property
from typing import Any

from svmd.kernel_input import BoundKernel
from svmd.solver.kernels.backend import BackendFactory
from svmd.solver.kernels.precomputed import given_values, row_numbers
from svmd.solver.kernels.tiled import TiledBackend
from svmd.solver.matrices import Matrix, dense
from svmd.solver.model import KernelModel, SvmModel
from svmd.solver.svm.predict import DecisionFunction, Predictor


class Evaluator:
    def __init__(self, svm: KernelModel, function: BoundKernel | None = None) -> None:
        self.svm, self.function = svm, function

    def __reduce__(self) -> tuple[type["Evaluator"], tuple[KernelModel, BoundKernel | None]]:
        return Evaluator, (self.svm, self.function)  # the predictor is large and quick to rebuild

    def prepare(self, X: Matrix) -> tuple[Any, Matrix]:
        """A predictor and the rows to give it. X holds features, or kernel values if the fit took those."""
        if self.svm.kernel.from_features:
            return self._predictor, X
        return self._build(given_values(dense(X))), row_numbers(X.shape[0])

    @cached_property
    def _predictor(self) -> DecisionFunction:
        return self._build(TiledBackend)

    def _build(self, backend: BackendFactory) -> DecisionFunction:
        svm = self.svm
        return Predictor(svm, backend) if isinstance(svm, SvmModel) else DecisionFunction(svm, backend)
