"""Predicts the rows of a stored dataset."""

from dataclasses import replace
from typing import Any

from fastapi import Request

from svmd.app.data.tables.table import SparseTable, Table
from svmd.app.datasets import store as datasets
from svmd.app.errors import ProblemError, errors_under
from svmd.app.http.access.keys import Keyring
from svmd.app.http.access.levels import Level
from svmd.app.http.bodies import headers_of
from svmd.app.http.validation import refuse_given
from svmd.app.prediction.schemas import PredictRequest
from svmd.app.prediction.serving import ServedModel


def check_dataset_request(request: Request, body: PredictRequest) -> None:
    """Answers and warnings show what a dataset holds, so a key that may only predict cannot name one."""
    if (settings := request.app.state.settings).has_keys:
        try:
            Keyring(settings).check(headers_of(request).get(b"authorization", b""), Level.FULL)
        except ProblemError:
            detail = "This key may only predict rows that it sends. For a dataset, use one of SVMD_API_KEYS."
            raise ProblemError("predict_only_key", detail, field="dataset_id") from None
    refuse_given(body, ["feature_names"], "a dataset names its own columns")
    refuse_given(body, ["ids"], "only rows that come with the request are logged")


def reply_to_dataset(request: Request, model: ServedModel, body: PredictRequest) -> dict[str, Any]:
    """Like `ServedModel.reply_to`, but it reads the database, so call it in a thread."""
    table = _without_labels(datasets.read_table(request.app.state.engine, body.dataset_id or ""), model)
    if body.include_pairs:
        model.check_pairs(table.n_rows)
    with errors_under("dataset_id", instead_of="file"):
        X, warnings = model.preparation.from_table(table)
    del table  # it may be large, and the prediction takes memory too
    return model.reply_to_prepared(body, X, warnings)


def _without_labels(table: Table | SparseTable, model: ServedModel) -> Table | SparseTable:
    """A dataset that was made of X and y holds y as a column."""
    if isinstance(table, SparseTable) or table.label_column in (None, *model.summary.features):
        return table
    return replace(table, cells=table.cells[:, [name != table.label_column for name in table.cells.columns]])
