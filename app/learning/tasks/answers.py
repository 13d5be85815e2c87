"""A model's answers for new rows, whatever its task."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

from numpy.typing import NDArray

from svmd.app.data.tables.labels import Label
from svmd.app.errors import Notice
from svmd.solver.matrices import Floats, Mask, Matrix


class Answers(NamedTuple):
    """The fields of a Prediction, with one entry for each row. One that the model lacks is None."""

    predictions: NDArray[Any]  # positions in the answerer's `labels`, or numbers if it has none
    decision_values: Floats | None = None
    distances: Floats | None = None
    inside_margin: Mask | None = None
    probabilities: Floats | None = None
    pair_decision_values: Floats | None = None  # only if asked for
    class_scores: Floats | None = None
    lower: Floats | None = None
    upper: Floats | None = None
    warnings: Sequence[Notice] = ()


class Answerer(ABC):
    """Turns a stored model's f into answers. Safe to share between threads."""

    labels: list[Label] | None
    outputs: dict[str, tuple[int, ...]]  # the fields of Answers that it gives, with the shape of one row's
    nbytes: int
    cost_per_row: int  # multiply-adds

    @abstractmethod
    def answer(self, X: Matrix, keep_pairs: bool = False) -> Answers: ...

    def watched(self, answers: Answers) -> Mask | None:
        """The rows whose share is monitored, since a rise in it is a sign of drift."""
        return answers.inside_margin
