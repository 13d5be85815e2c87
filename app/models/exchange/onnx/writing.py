"""A stored model as one ONNX file."""

import json
from typing import Any

import numpy as np
from sqlalchemy import Connection

from svmd.app.data.features.preparation import load_preparation
from svmd.app.data.features.table import TablePreparation
from svmd.app.data.tables.labels import Label, quote_label
from svmd.app.db.bundles import Bundle
from svmd.app.learning.algorithms import svm_format
from svmd.app.learning.algorithms.logistic import Logistic
from svmd.app.learning.algorithms.svm import Svm
from svmd.app.learning.algorithms.svm_imported import CLASS_ORDER
from svmd.app.models import store
from svmd.app.models.exchange.onnx.features import input_names, matrix_features, table_features
from svmd.app.models.exchange.onnx.graph import BOOL, DOUBLE, INT64, STRING, Graph, Value, not_exportable
from svmd.app.models.exchange.onnx.machines import Machines
from svmd.app.models.exchange.onnx.outputs import probabilities, vote, vote_as_libsvm
from svmd.app.models.schemas import Model
from svmd.app.settings import Settings
from svmd.solver.probability.platt import Sigmoids

ALGORITHMS = (Svm.name, Logistic.name)
BLOCK_CELLS = 1 << 21  # a batch runs in blocks of this many values, which bounds the runtime's memory
OVERFLOW = "A row has values so large that the kernel overflows"


def write_onnx(connection: Connection, model: Model, settings: Settings) -> bytes:
    if model.algorithm not in ALGORITHMS:
        reason = f"Only SVMs and logistic regression are exported as ONNX, and this is {model.algorithm}."
        raise not_exportable(reason)
    stored = store.read_part(connection, model.id, "preparation")
    preparation = load_preparation(stored, settings.max_prepared_cells)
    calibration = store.read_calibration(connection, model)
    classes = model.classes or []
    outputs = ["predictions", "distances", "inside_margin"]
    outputs += ["decision_values"] * (len(classes) == 2) + ["probabilities"] * bool(calibration)

    if isinstance(preparation, TablePreparation):
        names = input_names(preparation.columns, outputs)
        graph = Graph(names.values())
        X = table_features(graph, preparation, names)
    else:
        graph = Graph([])
        X = matrix_features(graph, preparation)
    predictor = store.read_predictor(connection, model.id)
    _add_outputs(graph, X, predictor, classes, calibration.sigmoids if calibration else None)
    lists = {"classes": classes, "columns": preparation.columns}
    return graph.to_bytes({"model_id": model.id} | {name: json.dumps(each) for name, each in lists.items()})


def _add_outputs(
    graph: Graph, X: Value, predictor: Bundle, classes: list[Label], sigmoids: Sigmoids | None
) -> None:
    op, k = graph.op, len(classes)
    model, file_order = svm_format.unpack_model(predictor), predictor.facts.get(CLASS_ORDER)
    labels, label_type = _labels(classes)
    machines = Machines(graph, model)

    def predict_block(rows: Value) -> list[Value]:
        values = machines.values(rows)
        first = op("Gather", values, [0], axis=1)
        nan_unless_finite = op("ReduceSum", op("Sub", values, values), [1])
        if file_order:
            votes = vote_as_libsvm(graph, values, np.array(file_order), model.weight_norms)
        else:
            votes = vote(graph, values, k, model.weight_norms)
        found = [first, op("Equal", nan_unless_finite, 0.0), *votes]
        return [*found, probabilities(graph, values, sigmoids)] if sigmoids else found

    results = [(kind, 1) for kind in (DOUBLE, BOOL, INT64, DOUBLE, BOOL)] + [(DOUBLE, k)] * bool(sigmoids)
    found = graph.in_blocks(X, BLOCK_CELLS // (machines.cells_per_row + k * k) + 1, predict_block, results)
    first, finite, winners, distances, inside_margin = (op("Squeeze", each, [1]) for each in found[:5])
    graph.output("predictions", graph.checked_gather(labels, winners, finite, OVERFLOW), label_type)
    if k == 2:
        graph.output("decision_values", first, DOUBLE)
    graph.output("distances", distances, DOUBLE)
    graph.output("inside_margin", inside_margin, BOOL)
    if sigmoids:
        graph.output("probabilities", found[5], DOUBLE, k)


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
