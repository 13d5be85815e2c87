"""Exports a model as ONNX, runs the graph, and compares its answers with those of /predict."""

import json

import numpy as np
import onnx
import onnxruntime

from tests.support.exchanging import export

TYPES = {"tensor(double)": float, "tensor(string)": object}
NOT_OUTPUTS = {"model_id", "warnings", "pair_decision_values"}


def load(server, model):
    graph = export(server, model, "onnx")
    onnx.checker.check_model(graph, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    return onnxruntime.InferenceSession(graph, options)


def run(session, feed):
    return dict(zip((each.name for each in session.get_outputs()), session.run(None, feed), strict=True))


def feed_of(session, records):
    columns = json.loads(session.get_modelmeta().custom_metadata_map["columns"])
    feed = {}
    for column, each in zip(columns, session.get_inputs(), strict=True):
        gap = "" if each.type == "tensor(string)" else np.nan
        cells = [gap if record[column] is None else record[column] for record in records]
        feed[each.name] = np.array(cells, TYPES[each.type])
    return feed


def assert_same(found, served):
    assert set(found) == {name for name, value in served.items() if value is not None} - NOT_OUTPUTS
    if served["distances"] is not None:  # the predictions are labels
        assert found.pop("predictions").tolist() == served["predictions"]
    if served["inside_margin"] is not None:
        # For a row on the margin, rounding decides.
        on_margin = (np.abs(np.abs(served["pair_decision_values"]) - 1) < 1e-9).any(axis=1)
        assert (found.pop("inside_margin") == served["inside_margin"])[~on_margin].all()
    for name, values in found.items():
        np.testing.assert_allclose(values, np.array(served[name], float), rtol=1e-8, atol=1e-9, err_msg=name)


def check_matrix(server, model, X):
    session, X = load(server, model), np.asarray(X, np.float32)
    served = server.predict(model["id"], X.tolist(), include_pairs=bool(model["classes"]))
    assert_same(run(session, {"X": X}), served)
    return served


def check_records(server, model, records):
    session = load(server, model)
    served = server.predict_records(model["id"], records, include_pairs=bool(model["classes"]))
    assert_same(run(session, feed_of(session, records)), served)
    return session
