"""Each kind of model's outputs, from f(x), as svmd.app.learning.tasks gives them."""

from abc import ABC, abstractmethod

import numpy as np

from svmd.app.data.tables.labels import Label
from svmd.app.db.bundles import Bundle
from svmd.app.learning.algorithms import expansion_format, svm_format
from svmd.app.learning.algorithms.interface import boundary_of
from svmd.app.learning.algorithms.svm_imported import BREAKS_TIES, CLASS_ORDER
from svmd.app.learning.calibration.calibrated import Calibration
from svmd.app.learning.tasks import anomaly
from svmd.app.learning.tasks.regression import Regression
from svmd.app.models.exchange.onnx.graph import INT64, Graph, Value, not_exportable
from svmd.app.models.exchange.onnx.votes import probabilities, vote, vote_as_libsvm
from svmd.app.models.schemas import Model
from svmd.solver.model import KernelModel


class Answers(ABC):
    model: KernelModel
    labels: list[Label] | None = None
    outputs: dict[str, tuple[int, ...]]  # the shape of one row's

    @abstractmethod
    def compute(self, graph: Graph, values: Value) -> dict[str, Value]:
        """At least the `outputs`, each (rows, width). `predictions` are positions in `labels`, if any."""


def answers_of(model: Model, predictor: Bundle, calibration: Calibration | None) -> Answers:
    if predictor.facts.get(BREAKS_TIES) or (calibration and calibration.iterated):
        reason = (
            "The graph has neither the break_ties nor the probabilities of an uploaded scikit-learn model."
        )
        raise not_exportable(reason, "Upload one that was fitted without them")
    if model.classes:
        kind = _OneVsRest if expansion_format.is_expansion(predictor) else _OneVsOne
        return kind(predictor, model.classes, calibration)
    return _Numbers(predictor) if model.task == Regression.name else _Anomalies(predictor)


class _Classes(Answers):
    labels: list[Label]

    def __init__(self, predictor: Bundle, classes: list[Label], calibration: Calibration | None) -> None:
        self._predictor, self.labels, self._calibration = predictor, classes, calibration
        self._boundary = boundary_of(predictor)
        names = ["predictions", *["decision_values"] * (len(classes) == 2), "distances", "inside_margin"]
        self.outputs = dict.fromkeys(names, ())
        if calibration:
            self.outputs["probabilities"] = (len(classes),)

    def _from_pairs(self, graph: Graph, pairs: Value, votes: list[Value]) -> dict[str, Value]:
        found = dict(zip(("predictions", "distances", "inside_margin"), votes, strict=True))
        if self._calibration:
            found["probabilities"] = probabilities(graph, pairs, self._calibration.sigmoids)
        return found | {"decision_values": pairs}


class _OneVsOne(_Classes):
    def __init__(self, predictor: Bundle, classes: list[Label], calibration: Calibration | None) -> None:
        super().__init__(predictor, classes, calibration)
        self.model = svm_format.unpack_model(predictor)

    def compute(self, graph: Graph, values: Value) -> dict[str, Value]:
        if order := self._predictor.facts.get(CLASS_ORDER):
            votes = vote_as_libsvm(
                graph, values, np.array(order), self.model.weight_norms, self._boundary.edge
            )
        else:
            votes = vote(graph, values, len(self.labels), self.model.weight_norms, self._boundary)
        return self._from_pairs(graph, values, votes)


class _OneVsRest(_Classes):
    def __init__(self, predictor: Bundle, classes: list[Label], calibration: Calibration | None) -> None:
        super().__init__(predictor, classes, calibration)
        self.model = expansion_format.unpack_model(predictor)
        self.outputs["class_scores"] = (len(classes),)

    def compute(self, graph: Graph, values: Value) -> dict[str, Value]:
        """A pair's value is (f_later − f_earlier) / 2, so the class with the largest f wins every vote."""
        op, k = graph.op, len(self.labels)
        halves = op("Mul", values, 0.5)
        earlier, later = (op("Gather", halves, side, axis=1) for side in np.triu_indices(k, 1))
        pairs = op("Sub", later, earlier)
        votes = vote(graph, pairs, k, self._predictor.arrays["pair_norms"], self._boundary)
        return self._from_pairs(graph, pairs, votes) | {"class_scores": values}


class _Numbers(Answers):
    def __init__(self, predictor: Bundle) -> None:
        self.model = expansion_format.unpack_model(predictor)
        width = predictor.facts.get(expansion_format.HALF_WIDTH)
        self._offsets = {} if width is None else {"lower": -float(width), "upper": float(width)}
        self.outputs = dict.fromkeys(["predictions", *self._offsets], ())

    def compute(self, graph: Graph, values: Value) -> dict[str, Value]:
        ends = {name: graph.op("Add", values, offset) for name, offset in self._offsets.items()}
        return {"predictions": values} | ends


class _Anomalies(Answers):
    labels = anomaly.AnomalyAnswerer.labels
    outputs = anomaly.AnomalyAnswerer.outputs

    def __init__(self, predictor: Bundle) -> None:
        self.model = expansion_format.unpack_model(predictor)

    def compute(self, graph: Graph, values: Value) -> dict[str, Value]:
        op, norm = graph.op, float(self.model.weight_norms[0]) or np.nan
        return {
            "predictions": op("Cast", op("GreaterOrEqual", values, 0.0), to=INT64),
            "decision_values": values,
            "distances": op("Div", op("Abs", values), norm),
        }
