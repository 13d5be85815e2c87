"""Hands the rows of a request that has ids to the prediction log."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from fastapi import Request

from svmd.app.errors import ProblemError
from svmd.app.http.helpers import IN_HELPER
from svmd.app.learning.tasks.answers import Answers
from svmd.app.models.log.buffer import PredictionLog
from svmd.app.models.log.entries import one_row_chunk, to_chunks
from svmd.app.prediction.schemas import PredictRequest
from svmd.app.prediction.serving import ServedModel
from svmd.solver.matrices import Floats

INLINE_CELLS = 5000  # take about a millisecond to log, so more go to a thread


def check_ids(body: PredictRequest, X: Floats | None) -> None:
    n_ids, n_rows = len(body.ids or ()), len(body.X or body.records or ()) if X is None else len(X)
    if n_ids != n_rows:
        detail = f"There are {n_rows} rows, but ids has {n_ids} entries. Give one for each row."
        raise ProblemError("length_mismatch", detail, field="ids")


def logs_inline(body: PredictRequest, model: ServedModel) -> bool:
    n_rows = len(body.ids or ())
    return n_rows <= 1 or n_rows * (len(model.preparation.columns) + 20) <= INLINE_CELLS


def log_body(
    request: Request, model: ServedModel, body: PredictRequest, X: Floats | None, answers: Answers
) -> None:
    ids = body.ids or []
    rows: Iterable[Any] = body.records or body.X or () if X is None else (x.tolist() for x in X)
    if body.feature_names:
        rows = _named(rows, body.feature_names)
    elif not body.records:
        numbers, width = model.preparation.encoding.numbers, len((body.X or [[]])[0] if X is None else X[0])
        if numbers.vectors or width > len(numbers.names):  # a logged list has one number for each column
            rows = map(numbers.to_cells, rows)
    if len(ids) == 1 and IN_HELPER not in request.scope:  # the fast path
        (row,) = rows
        request.app.state.log.add([one_row_chunk(model.id, ids[0], row, answers, model.json_labels)], 1)
    else:
        log_rows(request, model, ids, rows, answers)


def log_rows(
    request: Request, model: ServedModel, ids: Sequence[str], rows: Iterable[Any], answers: Answers
) -> None:
    log: PredictionLog = request.app.state.log
    log.keep(request, to_chunks(model.id, ids, rows, answers, model.json_labels), len(ids))


def _named(rows: Iterable[list[float]], names: list[str]) -> Iterator[dict[str, float]]:
    return (dict(zip(names, row, strict=True)) for row in rows)
