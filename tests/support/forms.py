"""A trained model of each form that is not a plain classifier, with rows to ask it about."""

from functools import cache

import numpy as np

from tests.support.exchanging import blobs, customers, libsvm_text

X, CLASSES = blobs(["b", "a", "c"], n=60, width=3)
X = X.astype(np.float32).astype(float)  # as an ONNX graph takes it
NUMBERS = (5000 + 300 * np.sin(X[:, 0]) + 100 * X[:, 1]).tolist()
TABLE = [
    {name: row[name] for name in ("age", "plan", "joined")} | {"price": price}
    for row, price in zip(customers(60), NUMBERS, strict=True)
]
REGRESSION, ANOMALY = {"task": "regression", "y": NUMBERS}, {"task": "anomaly"}
GRID = {"tune": True, "folds": 2, "C_grid": [1, 4], "gamma_grid": [0.3]}
FORMS = {
    "svr": REGRESSION | GRID | {"scale": "standard", "coverage": 0.8, "metric": "rmse"},
    "linear nu-svr": REGRESSION | {"kernel": "linear", "nu": 0.4, "C": 100},
    "svr without vectors": REGRESSION | {"epsilon": 1e4},
    "table svr": {"task": "regression", "target": "price", "coverage": 0.8, "records": TABLE},
    "sparse svr": {"task": "regression", "kernel": "poly", "file": libsvm_text(X, NUMBERS)},
    "one class": ANOMALY | {"nu": 0.2, "folds": 2},
    "table one class": ANOMALY | {"nu": 0.3, "kernel": "sigmoid", "records": TABLE},
    "nu-svc": {"y": CLASSES, "nu": 0.5},
    "ovr": {"y": CLASSES, "multiclass": "ovr", "probability": True} | GRID,
    "rule": {"y": [each == "a" for each in CLASSES], "positive_class": "false", "threshold": 0.8},
    "two-class ovr": {"y": [each == "a" for each in CLASSES], "multiclass": "ovr", "kernel": "linear"},
    "landmarks": {"y": CLASSES, "landmarks": 20, "C": 10, "probability": True, "class_weight": {"a": 2}},
    "ovr landmarks": {"y": CLASSES, "landmarks": 20, "C": 10, "multiclass": "ovr", "loss": "squared_hinge"},
    "svr landmarks": REGRESSION | GRID | {"landmarks": 20, "scale": "standard", "coverage": 0.8},
}


@cache
def trained(server, form):
    """The model, its rows, and what evaluating them needs."""
    options = dict(FORMS[form])
    rows = {"records": TABLE} if "records" in options else {"X": X.tolist()}
    if file := options.pop("file", None):
        return server.train_file(file, **options), rows, {"y": NUMBERS}
    return server.train(rows | options), rows, {"y": options["y"]} if "y" in options else {}
