"""A fitted model with its predictor, which is left out of pickles."""

from typing import Any

from svmd.kernel_input import BoundKernel
from svmd.solver.kernels.backend import BackendFactory
from svmd.solver.kernels.precomputed import given_values, row_numbers
from svmd.solver.matrices import Matrix, dense
from svmd.solver.model import KernelModel, SvmModel
from svmd.solver.open_placement import open_placement
from svmd.solver.placement import Device
from svmd.solver.svm.predict import DecisionFunction, Predictor


class Evaluator:
    def __init__(self, svm: KernelModel, function: BoundKernel | None = None) -> None:
        self.svm, self.function = svm, function
        self._predictors: dict[Device, DecisionFunction] = {}

    def __reduce__(self) -> tuple[type["Evaluator"], tuple[KernelModel, BoundKernel | None]]:
        return Evaluator, (self.svm, self.function)  # the predictor is large and quick to rebuild

    def prepare(self, X: Matrix, device: Device) -> tuple[Any, Matrix]:
        """A predictor and the rows to give it. X holds features, or kernel values if the fit took those."""
        if not self.svm.kernel.from_features:
            return self._build(given_values(dense(X))), row_numbers(X.shape[0])
        if device not in self._predictors:
            self._predictors[device] = self._build(open_placement(device))
        return self._predictors[device], X

    def _build(self, backend: BackendFactory) -> DecisionFunction:
        svm = self.svm
        return Predictor(svm, backend) if isinstance(svm, SvmModel) else DecisionFunction(svm, backend)
