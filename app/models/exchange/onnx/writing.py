"""A stored model as one ONNX file."""

import json
import math
from typing import Any

import numpy as np

from svmd.app.data.features.preparation import load_preparation
from svmd.app.data.features.table import TablePreparation
from svmd.app.data.tables.labels import Label, quote_label
from svmd.app.learning.algorithms.logistic import Logistic
from svmd.app.learning.algorithms.svm import Svm
from svmd.app.models.exchange.onnx.answers import Answers, answers_of
from svmd.app.models.exchange.onnx.features import input_names, matrix_features, table_features
from svmd.app.models.exchange.onnx.graph import BOOL, DOUBLE, INT64, STRING, Graph, Value, not_exportable
from svmd.app.models.exchange.onnx.machines import Machines
from svmd.app.models.parts import ModelParts
from svmd.app.settings import Settings

ALGORITHMS = (Svm.name, Logistic.name)
BLOCK_CELLS = 1 << 21  # a batch runs in blocks of this many values, which bounds the runtime's memory
OVERFLOW = "A row has values so large that the kernel overflows"


def write_onnx(parts: ModelParts, settings: Settings) -> bytes:
    model = parts.model
    if model.algorithm not in ALGORITHMS:
        reason = f"Only SVMs and logistic regression are exported as ONNX, and this is {model.algorithm}."
        raise not_exportable(reason)
    preparation = load_preparation(parts.bundle("preparation"), settings.max_prepared_cells)
    predictor = parts.predictor()
    answers = answers_of(model, predictor, parts.calibration())

    if isinstance(preparation, TablePreparation):
        names = input_names(preparation.columns, list(answers.outputs))
        graph = Graph(names.values())
        X = table_features(graph, preparation, names)
    else:
        graph = Graph([])
        X = matrix_features(graph, preparation)
    _add_outputs(graph, X, answers)
    lists = {"classes": json.dumps(model.classes), "columns": json.dumps(preparation.columns)}
    if model.decision:
        lists["decision"] = json.dumps(model.decision.model_dump())
    return graph.to_bytes({"model_id": model.id, "task": model.task} | lists)


def _add_outputs(graph: Graph, X: Value, answers: Answers) -> None:
    op, labels, outputs = graph.op, answers.labels, answers.outputs
    machines = Machines(graph, answers.model)
    types: dict[str, int] = dict.fromkeys(outputs, DOUBLE) | {
        "inside_margin": BOOL,
        "predictions": INT64 if labels else DOUBLE,
    }

    def predict_block(rows: Value) -> list[Value]:
        values = machines.values(rows)
        nan_unless_finite = op("ReduceSum", op("Sub", values, values), [1])
        found = answers.compute(graph, values)
        return [op("Equal", nan_unless_finite, 0.0), *(found[name] for name in outputs)]

    results = [(BOOL, 1), *((types[name], math.prod(shape)) for name, shape in outputs.items())]
    block = BLOCK_CELLS // (machines.cells_per_row + len(labels or ()) ** 2) + 1
    finite, *found = graph.in_blocks(X, block, predict_block, results)
    finite = op("Squeeze", finite, [1])
    for (name, shape), stacked in zip(outputs.items(), found, strict=True):
        value, kind = stacked if shape else op("Squeeze", stacked, [1]), types[name]
        if name == "predictions" and labels:
            table, kind = _labels(labels)
            value = graph.checked_gather(table, value, finite, OVERFLOW)
        elif name == "predictions":
            value = op("Add", value, graph.checked_gather(np.zeros(1), 0, finite, OVERFLOW))
        graph.output(name, value, kind, *shape)


def _labels(classes: list[Label]) -> tuple[Any, int]:
    if isinstance(classes[0], str):
        return np.array(classes, object), STRING
    if isinstance(classes[0], bool):
        return np.array(classes), BOOL
    whole = all(isinstance(label, int) for label in classes)
    for label in classes:
        if isinstance(label, int) and not -(limit := 2**63 if whole else 2**53) <= label < limit:
            reason = f"The label {quote_label(label)} has more digits than an ONNX number holds."
            raise not_exportable(reason, "Train again with the labels as strings")
    return (np.array(classes, np.int64), INT64) if whole else (np.array(classes, float), DOUBLE)
