"""Runs an inference request on a loaded model."""

import math
import os
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import orjson
from fastapi import Response

from svmd.app.http.writing import PART_VALUES, WHOLE_VALUES, json_parts, to_json
from svmd.app.prediction.serving import ServedModel
from svmd.app.prediction.v2.bodies import Body, respond, respond_in_parts
from svmd.app.prediction.v2.inputs import Inputs
from svmd.app.prediction.v2.outputs import PAIRS, Outputs
from svmd.app.prediction.v2.schemas import Inference, parse_inference
from svmd.app.prediction.v2.tensors import Tensor, read_tensors

VALUE_BYTES = 8  # the size of a value in memory, whatever its datatype in the request


class Signature:
    def __init__(self, model: ServedModel) -> None:
        summary = model.summary
        self.inputs = Inputs(model.preparation)
        self.outputs = Outputs(model.answerer)
        self.name = summary.name or summary.id
        self.platform = f"svmd_{summary.algorithm}"


_signatures: WeakKeyDictionary[ServedModel, Signature] = WeakKeyDictionary()


def signature_of(model: ServedModel) -> Signature:
    """Cached for as long as the model stays in the model cache."""
    if (signature := _signatures.get(model)) is None:
        signature = _signatures[model] = Signature(model)
    return signature


def read_request(body: Body, limit: int) -> tuple[Inference, list[Tensor]]:
    text, binary = body.split(limit)
    inference = parse_inference(text)
    return inference, read_tensors(inference.inputs, binary, limit // VALUE_BYTES)


def run_inference(
    model: ServedModel, inference: Inference, tensors: list[Tensor], encoding: str | None
) -> Response:
    signature = signature_of(model)
    chosen = signature.outputs.choose(inference)
    X, warnings = signature.inputs.prepare(tensors)
    signature.outputs.check_rows(chosen, X.shape[0])
    answers = model.predict(X, PAIRS in chosen)
    outputs, binary = signature.outputs.write(chosen, answers)
    # A parameter cannot be a list, so the warnings are JSON in a string.
    notices = orjson.dumps([warning.model_dump() for warning in (*warnings, *answers.warnings)]).decode()
    reply: dict[str, Any] = {
        "model_name": signature.name,
        "id": os.urandom(12).hex() if inference.id is None else inference.id,
        "parameters": {"model_id": model.id, "warnings": notices},
        "outputs": outputs,
    }
    if model.summary.version:
        reply["model_version"] = str(model.summary.version)
    if X.shape[0] <= PART_VALUES and sum(math.prod(output["shape"]) for output in outputs) <= WHOLE_VALUES:
        return respond(to_json(reply), binary, encoding)
    return respond_in_parts(partial(json_parts, reply), binary, encoding)
