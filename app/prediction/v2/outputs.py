"""A model's outputs: their metadata, a request's choice among them, and their serialisation."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from svmd.app.data.tables.labels import Label, label_text
from svmd.app.errors import ProblemError, quote
from svmd.app.http.writing import PART_VALUES
from svmd.app.learning.tasks.answers import Answerer, Answers
from svmd.app.prediction.serving import MAX_PAIR_VALUES
from svmd.app.prediction.v2.schemas import Inference
from svmd.app.prediction.v2.tensors import LENGTH

PAIRS = "pair_decision_values"
MAX_LABEL_BYTES = 1 << 28


class Outputs:
    def __init__(self, answerer: Answerer) -> None:
        datatypes = dict.fromkeys(answerer.outputs, "FP64") | {"inside_margin": "BOOL"}
        self._labels: NDArray[Any] | None = None
        self._row_limits: dict[str, int] = {}
        if labels := answerer.labels:
            datatypes["predictions"], self._labels = _label_tensor(labels)
            texts = [label_text(label).encode() for label in labels]
            self._binary_labels = np.array([LENGTH.pack(len(text)) + text for text in texts], object)
            self._row_limits["predictions"] = MAX_LABEL_BYTES // max(map(len, self._binary_labels))
        if PAIRS in answerer.outputs:
            self._row_limits[PAIRS] = MAX_PAIR_VALUES // answerer.outputs[PAIRS][0]
        self._declared = {name: (datatypes[name], [-1, *shape]) for name, shape in answerer.outputs.items()}
        self._defaults = [name for name in self._declared if name != PAIRS]

    def describe(self) -> list[tuple[str, str, list[int]]]:
        """The name, datatype and shape of each output."""
        return [(name, datatype, shape) for name, (datatype, shape) in self._declared.items()]

    def choose(self, inference: Inference) -> dict[str, bool]:
        """Maps the name of each requested output, in order, to whether it is sent as binary."""
        all_binary = bool(inference.parameters and inference.parameters.binary_data_output)
        if not inference.outputs:
            return dict.fromkeys(self._defaults, all_binary)
        chosen = {}
        for output in inference.outputs:
            if output.name not in self._declared:
                choices = ", ".join(self._declared)
                detail = f"This model has no output {quote(output.name)}. Choose from {choices}."
                raise ProblemError("unknown_field", detail)
            binary = output.parameters.binary_data if output.parameters else None
            chosen[output.name] = all_binary if binary is None else binary
        return chosen

    def check_rows(self, chosen: dict[str, bool], n_rows: int) -> None:
        for name, limit in self._row_limits.items():
            if n_rows > limit and name in chosen:
                detail = f"This model gives {name} for {limit:,} rows at a time. Send them in parts."
                raise ProblemError("reply_too_large", detail)

    def write(
        self, chosen: dict[str, bool], answers: Answers
    ) -> tuple[list[dict[str, Any]], list[bytes | memoryview]]:
        """Returns each output's JSON object, holding arrays for orjson, and the binary outputs' bytes."""
        described, tensors = [], []
        for name, binary in chosen.items():
            datatype, shape = self._declared[name]
            data = getattr(answers, name).ravel()
            if name == "predictions" and self._labels is not None:
                data = (self._binary_labels if binary and datatype == "BYTES" else self._labels)[data]
            output: dict[str, Any] = {"name": name, "datatype": datatype}
            output["shape"] = [len(answers.predictions), *shape[1:]]
            if binary:
                tensors.append(_joined(data) if datatype == "BYTES" else memoryview(data).cast("B"))
                output["parameters"] = {"binary_data_size": len(tensors[-1])}
            else:
                output["data"] = data
            described.append(output)
        return described, tensors


def _joined(labels: NDArray[Any]) -> bytes:
    """In two steps, because `join` takes 80 bytes for each item."""
    starts = range(0, len(labels), PART_VALUES)
    return b"".join([b"".join(labels[start : start + PART_VALUES].tolist()) for start in starts])


def _label_tensor(classes: list[Label]) -> tuple[str, NDArray[Any]]:
    """The first datatype that holds every label exactly."""
    types = set(map(type, classes))
    if types == {bool}:
        return "BOOL", np.array(classes, np.bool_)
    if types == {int} and all(-(1 << 63) <= label < 1 << 63 for label in classes):
        return "INT64", np.array(classes, "<i8")
    if float in types and all(type(label) is float or abs(label) <= 1 << 53 for label in classes):
        return "FP64", np.array(classes, "<f8")
    return "BYTES", np.array([label_text(label) for label in classes], object)
