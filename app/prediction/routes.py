"""The routes /predict and /predict/file."""

import asyncio
from functools import partial
from io import BytesIO
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from starlette.routing import Route

from svmd.app.http.bodies import read_chunks
from svmd.app.http.problems import problems
from svmd.app.http.routing import BODY_BYTES, StrictRoute, here_or_in_helper, parse_json, serve_json
from svmd.app.http.state import CurrentSettings
from svmd.app.http.uploads import BINARY
from svmd.app.http.validation import choose_one, refuse_given
from svmd.app.http.warnings import WARNINGS_DOCUMENTED
from svmd.app.http.writing import PART_VALUES, WHOLE_VALUES, in_chunks, json_parts, to_json
from svmd.app.models.routes import Cache
from svmd.app.prediction.datasets import check_dataset_request, reply_to_dataset
from svmd.app.prediction.files import predict_to_file
from svmd.app.prediction.logged import check_ids, log_body, logs_inline
from svmd.app.prediction.matrix_body import read_matrix_body
from svmd.app.prediction.output.batch import JSONL_MEDIA_TYPE, PARQUET_MEDIA_TYPE
from svmd.app.prediction.schemas import (
    MODEL_HEADER,
    PredictFileRequest,
    Prediction,
    PredictRequest,
)
from svmd.app.prediction.serving import ServedModel
from svmd.solver.matrices import Floats

router = APIRouter(tags=["prediction"], route_class=StrictRoute)


@router.post(
    "/predict",
    operation_id="predict",
    summary="Predict rows",
    response_model=Prediction,
    responses=problems(400, 404, 413, 415, 422),
)
async def predict(body: PredictRequest, request: Request, cache: Cache) -> Response:
    if (source := choose_one(body, ("X", "records", "dataset_id"))) == "dataset_id":
        check_dataset_request(request, body)
        served = await cache.get(body.model_id, ServedModel)
        return await run_in_threadpool(lambda: _written(reply_to_dataset(request, served, body), body))
    if source == "records" and body.feature_names:
        refuse_given(body, ["feature_names"], "records name their own columns")
    model = await cache.get(body.model_id, ServedModel)
    await asyncio.sleep(0)  # parsing all waiting requests before predicting any improves cache locality
    if body.records:
        runs_inline = model.runs_inline(len(body.records), len(body.records[0]), request.scope[BODY_BYTES])
    else:
        runs_inline = model.matrix_runs_inline(len(body.X or ()), body.feature_names)
    if runs_inline and (not body.ids or logs_inline(body, model)):
        return _reply(request, model, body)
    return await run_in_threadpool(_reply, request, model, body)


async def _predict_directly(request: Request) -> Response:
    body, cache = b"".join(await read_chunks(request)), request.app.state.models
    if (batch := read_matrix_body(body)) is None:
        parsed = await parse_json(request, PredictRequest, body)
        if parsed.dataset_id is not None:
            return await here_or_in_helper(request, partial(predict, parsed, request, cache), BytesIO(body))
        del body  # it may be large, and the prediction takes memory too
        return await predict(parsed, request, cache)
    options, X = batch
    model = await cache.get(options.model_id, ServedModel)
    if model.matrix_runs_inline(len(X), options.feature_names) and logs_inline(options, model):
        return _reply(request, model, options, X)
    return await run_in_threadpool(_reply, request, model, options, X)


def _reply(request: Request, model: ServedModel, body: PredictRequest, X: Floats | None = None) -> Response:
    log = None
    if body.ids:
        check_ids(body, X)
        log = partial(log_body, request, model, body, X)
    reply = model.reply_to(body, X, log)
    return _written(reply, body)


def _written(reply: dict[str, Any], body: PredictRequest) -> Response:
    longest = reply["pair_decision_values"] if body.include_pairs else reply["probabilities"]
    if longest is None:
        longest = reply["class_scores"]
    if len(reply["predictions"]) <= PART_VALUES and (longest is None or longest.size <= WHOLE_VALUES):
        return _JsonReply(to_json(reply))
    return StreamingResponse(in_chunks(json_parts(reply)), media_type="application/json")


class _JsonReply(Response):
    def __init__(self, body: bytes) -> None:
        """Skips Starlette's constructor, which takes longer over the headers than orjson over the body."""
        self.status_code, self.body, self.background = 200, body, None
        self.raw_headers = [(b"content-length", b"%d" % len(body)), (b"content-type", b"application/json")]


SHORTCUT = Route("/predict", partial(serve_json, handle=_predict_directly))


@router.post(
    "/predict/file",
    operation_id="predict_file",
    summary="Predict each row of a file",
    response_class=Response,
    responses={
        200: {
            "description": "The file's columns, then prediction and those that the model has of "
            "decision_value, distance, inside_margin, lower, upper, probability_<label> and score_<label>. "
            "The type follows output. A generated client expects CSV, so read the others as raw bytes.",
            "content": {  # generators take the first for the method's return type
                "text/csv": {"schema": {"type": "string"}},
                PARQUET_MEDIA_TYPE: {"schema": BINARY},
                JSONL_MEDIA_TYPE: {"schema": {"type": "string"}},
            },
            "headers": {
                MODEL_HEADER: {"description": "The model that answered.", "schema": {"type": "string"}},
                **WARNINGS_DOCUMENTED,
            },
        },
        **problems(400, 404, 413, 415, 422),
    },
)
async def predict_file(
    form: PredictFileRequest, request: Request, cache: Cache, settings: CurrentSettings
) -> Response:
    model = await cache.get(form.model_id, ServedModel)
    return await run_in_threadpool(predict_to_file, request, model, form, settings)
