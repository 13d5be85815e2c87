"""What the tasks without classes share: one machine, whose f(x) is the answer or decides it."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from svmd.app.data.features.examples import Examples
from svmd.app.db.bundles import Bundle
from svmd.app.learning.algorithms import expansion_format
from svmd.app.learning.algorithms.findings import ValueRows
from svmd.app.learning.algorithms.one_machine import FittedMachine, OneMachine
from svmd.app.learning.algorithms.svm_imported import IMPORTED, ImportedFunction
from svmd.app.learning.tasks.answers import Answerer
from svmd.app.learning.tasks.interface import Conclusion, Task, Training
from svmd.app.learning.validation.folds import Fold
from svmd.app.learning.validation.held_out import FoldEstimates, HeldOutRows, held_out_values
from svmd.solver.kernels.backend import BackendFactory
from svmd.solver.matrices import Floats, Matrix
from svmd.solver.svm.predict import DecisionFunction

MachineTraining = Training[FittedMachine, FoldEstimates]


class OneMachineTask(Task[FittedMachine, Floats, FoldEstimates]):
    learners: Mapping[str, OneMachine]

    def score_cell(self, fold: Fold, examples: Examples, held: Floats) -> FoldEstimates:
        return FoldEstimates(examples.y[fold.held_rows], held, rows=fold.held_rows)

    def predict(self, values: Floats) -> NDArray[Any]:
        """The `predictions` of Answers, from f."""
        return values

    def conclude(self, training: MachineTraining) -> Conclusion:
        """Without scores, which each task adds."""
        fitted = training.fitted
        held_out = held_out_values(training.folds, training.examples) if training.folds else None
        rows = ValueRows(**vars(training.rows), y=training.examples.y, held_out=held_out)
        findings = self.learners[training.options["algorithm"]].findings(fitted.fit, rows)
        scored = None
        if training.is_scored:
            folds = training.scored_folds
            scored = HeldOutRows.of(folds, training.examples, [self.predict(fold.values) for fold in folds])
        return Conclusion(fitted.predictor, fitted.diagnostics, findings, scores=None, held_out=scored)


class OneMachineAnswerer(Answerer):
    def __init__(self, predictor: Bundle, backend: BackendFactory) -> None:
        kind = ImportedFunction if IMPORTED in predictor.facts else DecisionFunction
        self._function = kind(expansion_format.unpack_model(predictor), backend)
        self.nbytes, self.cost_per_row = self._function.nbytes, self._function.cost_per_row

    def values(self, X: Matrix) -> Floats:
        return self._function.values(X).ravel()
