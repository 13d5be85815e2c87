"""Parses a batch in `X` straight into an array, three times faster than going through Python floats."""

import sys
from typing import Any

import numpy as np

from svmd.app.prediction.schemas import PredictRequest
from svmd.solver.matrices import Floats

# pysimdjson has no wheel for Python 3.14. There, pydantic parses every body.
if sys.version_info < (3, 14):
    import simdjson

# A smaller body gains nothing, and a larger one would hold up the event loop.
BODY_SIZES = range(4 << 10, 2 << 20)


def read_matrix_body(body: bytes) -> tuple[PredictRequest, Floats] | None:
    """Returns (the request without X, X), or None if the body is invalid or of another shape.

    The caller then parses it with pydantic, which also produces the error message.
    """
    if sys.version_info >= (3, 14):
        return None
    if len(body) not in BODY_SIZES or not body.startswith(b"{") or body.find(b"{", 1) > 0:
        return None
    try:
        document: Any = simdjson.Parser().parse(body)
        names, rows = list(document.keys()), document["X"]
        if len(names) > len(PredictRequest.model_fields) or document.get("dataset_id") is not None:
            return None
        (width,) = set(map(len, rows))
        fields = {name: document[name] for name in names if name != "X"}
        n_brackets = len(rows) + 1
        for name in ("feature_names", "ids"):
            # An escaped bracket in a text is not among those of the body.
            if isinstance(fields.get(name), simdjson.Array) and b"\\u005" not in body:
                fields[name] = fields[name].as_list()
                n_brackets += 1 + "".join(fields[name]).count("[")
        # `as_buffer` would flatten deeper lists, and the two parsers disagree on duplicate keys.
        if not width or body.count(b"[") != n_brackets or len(set(names)) < len(names):
            return None
        X = np.frombuffer(rows.as_buffer(of_type="d")).reshape(len(rows), width)
        return PredictRequest.model_validate(fields), X
    except (AttributeError, KeyError, RuntimeError, TypeError, ValueError):
        return None
